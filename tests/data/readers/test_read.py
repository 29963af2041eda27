"""Choosing houses, appliances and a span."""

import numpy as np
import pandas as pd
import pytest

from nilm_tf import House, NilmError, read
from nilm_tf.data.writing import write_table

HOUSE = House(
    pd.Timestamp("2026-02-20", tz="UTC"),
    60,
    100 + np.arange(120),
    {"kettle": [5] * 30 + [np.nan] * 90, "fridge": [80] * 120},
)


@pytest.fixture
def folder(tmp_path):
    for name in ("house_10.parquet", "house_2.csv", "cabin.csv"):
        write_table(HOUSE.to_frame(), tmp_path / name)
    (tmp_path / "README.txt").write_text("Three homes.")
    (tmp_path / "._house_2.csv").write_bytes(b"\0\5")
    return tmp_path


def test_houses_go_by_number_or_else_by_name(folder):
    assert list(read(folder)) == [2, 10, "cabin"]
    assert list(read(folder, houses=["cabin", "10", "house_2"])) == ["cabin", 10, 2]
    assert (list(read(folder / "house_2.csv")), list(read(folder / "cabin.csv"))) == ([2], [1])
    assert read(folder, houses=2)[2].name == "house_2"


@pytest.mark.parametrize(
    ("appliances", "names"), [(None, ["kettle", "fridge"]), (["Refrigerator", "toaster"], ["fridge"]), ((), [])]
)
def test_only_the_appliances_asked_for_are_read(folder, appliances, names):
    assert all(list(house.appliances) == names for house in read(folder, appliances=appliances).values())


def test_two_spans_that_meet_share_no_sample(folder):
    early, late = (read(folder / "cabin.csv", **{side: "2026-02-20T00:10:30"})[1] for side in ("end", "start"))
    assert (len(early), early.end) == (11, late.start)
    assert np.array_equal(np.r_[early.mains, late.mains], HOUSE.mains)


def test_a_span_is_in_the_datas_zone(folder):
    assert read(folder / "cabin.csv", timezone="Europe/Paris", start="2026-02-20 02:00")[1].mains[0] == 160


def test_a_plug_with_no_data_in_the_span_is_named_with_its_own(folder, caplog):
    assert np.isnan(read(folder / "cabin.csv", start="2026-02-20 01:00")[1].appliances["kettle"]).all()
    assert (
        "kettle is unknown throughout this span; it has readings from 2026-02-20 00:00:00+00:00 to 2026-02-20 00:29"
        in caplog.text
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"houses": [7]}, "no house 7. Choose from 2, 10, cabin"),
        ({"start": "2027-01-01"}, "no readings in that span, only from 2026-02-20"),
        ({"start": "2026-03-01", "end": "2026-02-01"}, "not before"),
        ({"end": "01/03/2026"}, "year first"),
        ({"unit": "volts"}, "--unit W"),
        ({"period": 0}, "whole number"),
    ],
)
def test_a_wrong_option_is_refused(folder, options, cause):
    with pytest.raises(NilmError, match=cause):
        read(folder, **options)


def test_a_missing_path_or_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(NilmError, match="nowhere: No such file"):
        read(tmp_path / "nowhere")
    with pytest.raises(NilmError, match="no meter data"):
        read(tmp_path)


def test_a_grid_past_the_limit_is_refused_but_a_span_of_it_reads(read_text):
    text = "time,mains\n" + "".join(
        f"{year}-01-01 00:00:0{second},300\n" for year in (2014, 2018, 2022, 2026) for second in range(3)
    )
    with pytest.raises(NilmError, match="the limit is 250,000,000"):
        read_text(text)
    assert len(read_text(text, start="2026-01-01")) == 3


def test_too_many_values_are_refused_before_any_column_is_filled(read_text):
    header = "time,mains," + ",".join(f"plug_{number}" for number in range(40))
    rows = [f"{year}-01-01 00:00:0{second}{',300' * 41}" for year in (2022, 2026) for second in range(3)]
    with pytest.raises(NilmError, match="41 columns"):
        read_text("\n".join([header, *rows]))
