import csv

import numpy as np
import pandas as pd
import pytest

from nilm_tf import House, NilmError, read
from nilm_tf.data.writing import write_table


def test_csv_has_iso_times_with_their_offsets_and_empty_unknowns(tmp_path):
    index = pd.date_range("2025-10-26 00:30", periods=2, freq="h", tz="UTC").tz_convert("Europe/London")
    write_table(pd.DataFrame({"mains": np.float32([0.1, np.nan])}, index), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "time,mains\n2025-10-26T01:30:00+01:00,0.1\n2025-10-26T01:30:00Z,\n"


@pytest.mark.parametrize("rows", [1, 3, 7])
def test_pieces_written_side_by_side_stay_in_order(tmp_path, monkeypatch, rows):
    monkeypatch.setattr("nilm_tf.data.writing._ROWS", rows)
    write_table(House("2026-02-20 08:00", 60, np.arange(60)).to_frame(), tmp_path / "out.csv")
    lines = [f"2026-02-20T08:{minute:02}:00,{minute}" for minute in range(60)]
    assert (tmp_path / "out.csv").read_text().splitlines() == ["time,mains", *lines]


def test_a_clock_without_a_zone_gains_none(tmp_path):
    write_table(House("2026-02-20 08:00", 6, [300]).to_frame(), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "time,mains\n2026-02-20T08:00:00,300\n"


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("zone", [None, "UTC", "America/New_York"])
@pytest.mark.parametrize("seed", range(3))
def test_a_table_reads_back_equal(tmp_path, suffix, zone, seed):
    random = np.random.default_rng(seed)
    mains, kettle, other = np.where(random.random((3, 400)) < 0.2, np.nan, random.lognormal(5, 2, (3, 400)))
    appliances = {"kettle": kettle, "other": other, "fridge": np.full(400, np.nan), "gas_boiler": np.arange(400) % 2}
    house = House(pd.Timestamp("2025-11-02 00:30", tz=zone), (6, 30, 900)[seed], mains, appliances)
    write_table(house.to_frame(), tmp_path / f"out{suffix}")
    assert read(tmp_path / f"out{suffix}")[1].checksum() == house.checksum()


def test_formulas_stay_text_and_read_back_equal(tmp_path):
    names = ["=SUM(A1,B1)", "+1", "-x", "@cmd"]
    house = House("2026-02-20", 6, [300, 400], dict.fromkeys(names, (50, 60)))
    write_table(house.to_frame(), tmp_path / "out.csv")
    header = next(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert header[2:] == [f"'{name}" for name in names]
    assert list(read(tmp_path / "out.csv")[1].appliances) == names


def test_an_unknown_suffix_is_refused_and_leaves_nothing(tmp_path):
    with pytest.raises(NilmError, match=r"\.csv or \.parquet"):
        write_table(House("2026-02-20", 6, [300]).to_frame(), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())
