"""A file as people really save it gives the clean file's result."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nilm_tf import NilmError
from nilm_tf.data.readers import delimited

HEADER = "time,mains (W),kettle (W)\n"
ROWS = ["2026-02-20 08:00:00,410.5,0\n", "2026-02-20 08:00:05,2410.25,2000\n", "2026-02-20 08:00:10,-380,0\n"]
BODY = "".join(ROWS)
CLEAN = HEADER + BODY
SEMICOLONS = CLEAN.replace(",", ";")


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


SAVED = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "trailing commas in rows only": HEADER + BODY.replace("\n", ",\n"),
    "notes left off": "time,mains (W),kettle (W),notes\n" + ROWS[0] + ROWS[1].replace("\n", ",tea\n") + ROWS[2],
    "upper case": CLEAN.upper(),
    "title rows": 'Meter export\nExported,2026-02-21 09:00\nAccount,1234567890\n5" screen\n\n' + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "commented header": "# " + CLEAN,
    "units row": "time,mains,kettle\n,W,W\n" + BODY,
    "empty rows": HEADER + "\n" + ROWS[0] + "  \n" + ROWS[1] + ",,\n" + ROWS[2] + "\n\n",
    "totals row": CLEAN + "Total,2440.75,2000\n",
    "header repeated": HEADER + ROWS[0] + HEADER + ROWS[1] + ROWS[2],
    "newest first": HEADER + "".join(reversed(ROWS)),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": CLEAN.replace("410.5", '"410,5"').replace("2410.25", '"2410,25"'),
    "thousands commas": CLEAN.replace("2410.25", '"2,410.25"').replace("2000", '"2,000"'),
    "thousands points": SEMICOLONS.replace(".", ",").replace("2410", "2.410").replace("2000", "2.000"),
    "thousands spaces": SEMICOLONS.replace("2410", "2\u00a0410").replace("2000", "2 000").encode("cp1252"),
    "typographic minus": CLEAN.replace("-380", "\u2212380"),
    "accountant's minus": CLEAN.replace("-380", "(380)"),
    "units in cells": "time,mains,kettle\n"
    + BODY.replace("410.5", "410.5 W").replace("2410.25", "2.41025 kW").replace("-380", "-380 W"),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": ("Z\u00e4hler \u20ac\n" + CLEAN).encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped({"export/meter.csv": CLEAN, "__MACOSX/._meter.csv": ""}),
}


@pytest.mark.parametrize("how", SAVED)
def test_the_result_is_the_clean_files(read_text, caplog, how):
    house = read_text(SAVED[how])
    assert (house.start, house.period, list(house.appliances)) == (pd.Timestamp("2026-02-20 08:00"), 5, ["kettle"])
    assert_allclose(house.mains, [410.5, 2410.25, -380])
    assert_array_equal(house.appliances["kettle"], [0, 2000, 0])
    assert not caplog.records


@pytest.mark.parametrize(
    ("header", "cells", "watts"),
    [
        ("mains", ["950", "1.250"], [950, 1250]),
        ("mains (W)", ["1,250", "2,500"], [1250, 2500]),
        ("mains (kW)", ["1,250", "2,500"], [1250, 2500]),
        ("mains (kW)", ["1.250", "2"], [1250, 2000]),
        ("mains (W)", ["310,125", "480,500"], [310.125, 480.5]),
        ("mains (W)", ["1,250", "950,5"], [1.25, 950.5]),
    ],
)
def test_three_digits_after_a_mark_are_read_as_a_home_can_draw(read_text, header, cells, watts):
    assert_allclose(read_text(f"time;{header}\n1771574400;{cells[0]}\n1771574405;{cells[1]}\n").mains, watts)


@pytest.mark.parametrize("cell", ["", "null", "NULL", "unavailable", "Unknown", "n/a", "NaN", "inf"])
def test_a_word_for_unknown_is_unknown_and_never_off(read_text, caplog, cell):
    assert_array_equal(read_text(CLEAN.replace("2410.25", cell)).mains, [410.5, np.nan, -380])
    assert not caplog.records


def test_other_text_is_unknown_with_a_notice(read_text, caplog):
    assert np.isnan(read_text(CLEAN.replace("2410.25", "about 2400")).mains[1])
    assert "'about 2400'" in caplog.text


def test_a_last_line_cut_short_is_dropped_with_a_notice(read_text, caplog):
    assert len(read_text(CLEAN + "2026-02-20 08:00:15,4")) == 3
    assert "1 row cut short" in caplog.text


def test_trouble_far_below_the_header_is_handled_too(read_text):
    rows = [f"{1771574400 + second},300\n" for second in range(20_000)]
    rows[15_000:15_002] = ['1771589400,"1,500.5"\n', "1771589401,9,1771589402,9\n"]
    assert_array_equal(read_text("time,mains\n" + "".join(rows)).mains[14_999:15_003], [300, 1500.5, 1500.5, 300])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no readings"),
        (HEADER, "no readings"),
        ("mains\n300\n400\n", "dates with times"),
        (bytes(range(256)) * 9, "dates with times"),
        (CLEAN.replace(".", ",").replace("-380", "-380,0"), "semicolons"),
        (CLEAN + "time,kettle (W),mains (W)\n2026-02-20 08:00:15,0,300\n", "second header"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged"),
        (b"PAR1 and no more", "damaged"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "2 files"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "Save it as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_what_cannot_be_read_is_refused_by_name(read_text, content, cause):
    with pytest.raises(NilmError, match=f"meter.csv: .*{cause}"):
        read_text(content)


def test_an_archive_that_unpacks_past_the_limit_is_refused(read_text, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_UNPACKED_BYTES", 50)
    with pytest.raises(NilmError, match="Unpack it first"):
        read_text(SAVED["gzip"])
