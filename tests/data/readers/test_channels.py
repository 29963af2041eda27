"""REDD's and UK-DALE's folders."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from nilm_tf import NilmError, read
from nilm_tf.data.readers import channels, grid

T0 = 1771574400


def write_house(folder, labelled, step):
    """Twelve seconds of each channel, given as number: (label, watts)."""
    folder.mkdir(parents=True)
    (folder / "labels.dat").write_text("".join(f"{number} {label}\n" for number, (label, _) in labelled.items()))
    for number, (_, watts) in labelled.items():
        (folder / f"channel_{number}.dat").write_text(
            "".join(f"{T0 + second} {watts}\n" for second in range(0, 12, step))
        )
    return folder


def first_watts(house):
    return {name: watts[0] for name, watts in house.appliances.items()}


@pytest.fixture
def redd(tmp_path):
    labelled = {1: ("mains", 0), 2: ("mains", 500), 5: ("refrigerator", 150), 6: ("dishwaser", 20)}
    labelled |= {10: ("washer_dryer", 300), 19: ("washer_dryer", 1), 20: ("washer_dryer", 2000)}
    folder = write_house(tmp_path / "low_freq" / "house_1", labelled, 3)
    (folder / "channel_1.dat").write_text(
        "".join(f"{T0 + second} {3000 + 30 * second}\n" for second in (1, 0, 2, 5, 4, 3))
    )
    return folder


@pytest.fixture
def ukdale(tmp_path):
    labelled = {
        1: ("aggregate", 999),
        2: ("kettle_radio", 60),
        3: ("freezer", 70),
        4: ("washing_machine_microwave_breadmaker", 80),
    }
    folder = write_house(tmp_path / "house_4", labelled, 6)
    (folder / "channel_2_button_press.dat").write_text(f"{T0} 1\n")
    (folder / "mains.dat").write_text("".join(f"{T0 + second}.5 800.25 950.00 240.10\n" for second in range(6, 11)))
    return folder


def test_redd_sums_its_legs_where_both_are_known(redd):
    house = read(redd)[1]
    assert (house.start.isoformat(), house.period) == ("2026-02-20T03:00:00-05:00", 3)
    assert_array_equal(house.mains, [3530, 3620, np.nan, np.nan])
    assert first_watts(house) == {"fridge": 150, "dishwasher": 20, "washing_machine": 2300}


def test_a_data_set_is_found_from_the_folders_around_it(redd):
    assert read(redd.parent)[1].checksum() == read(redd.parent.parent)[1].checksum() == read(redd)[1].checksum()


def test_a_leg_with_no_reading_is_not_a_leg(redd):
    (redd / "channel_1.dat").write_text("")
    assert list(read(redd)[1].mains) == [500] * 4


def test_ukdale_takes_the_active_power_of_mains_dat_alone(ukdale):
    house = read(ukdale)[4]
    assert (house.period, str(house.start.tz)) == (6, "Europe/London")
    assert_array_equal(house.mains, [np.nan, 800.25])
    assert first_watts(house) == {"kettle": 60, "fridge": 70, "washing_machine_microwave_breadmaker": 80}
    assert list(read(ukdale / "mains.dat")[1].mains) == [800.25]


def test_ukdale_takes_channel_1_if_asked_or_alone(ukdale):
    assert list(read(ukdale, mains="1")[4].mains) == [999, 999]
    (ukdale / "mains.dat").unlink()
    assert list(read(ukdale)[4].mains) == [999, 999]


@pytest.mark.parametrize(("appliances", "opened"), [(["Refrigerator", "kettle"], [1, 2, 5]), ((), [1, 2])])
def test_only_the_channels_asked_for_are_read(redd, monkeypatch, appliances, opened):
    files, chunks = [], channels._chunks
    monkeypatch.setattr(channels, "_chunks", lambda file, damaged: files.append(file.name) or chunks(file, damaged))
    read(redd, appliances=appliances)
    assert files == [f"channel_{number}.dat" for number in opened]


def test_torn_and_uneven_lines_cost_only_themselves(redd, caplog):
    (redd / "channel_5.dat").write_text(f"{T0}  10\r\n\n{T0 + 3}\t20 1\n\0\0\0\n{T0 + 6} 30\n17715")
    assert_array_equal(read(redd)[1].appliances["fridge"], [10, 20, 30, np.nan])
    assert "dropped 2 rows of channel_5.dat" in caplog.text


@pytest.mark.parametrize(("missing", "cause"), [("labels.dat", "no labels.dat"), ("channel_2.dat", "holds the mains")])
def test_a_missing_file_is_named(redd, missing, cause):
    (redd / missing).unlink()
    with pytest.raises(NilmError, match=cause):
        read(redd)


@pytest.mark.parametrize("disorder", ["none", "local", "shuffled", "strays"])
@pytest.mark.parametrize("span", [{}, {"start": "2026-02-20 08:10", "end": "2026-02-20 08:30"}])
def test_block_size_and_row_order_change_nothing(ukdale, monkeypatch, disorder, span):
    random = np.random.default_rng(0)
    seconds = T0 + random.choice([0, 1, 2, 200], 3000, p=[0.05, 0.9, 0.048, 0.002]).cumsum()
    lines = np.array([f"{second} {random.integers(4000)} 0 0\n" for second in seconds])
    (ukdale / "mains.dat").write_text("".join(lines))
    whole = read(ukdale, appliances=())[4].to_frame()
    lines = list(
        lines[np.argsort(np.arange(3000) + random.uniform(0, {"local": 20, "shuffled": 1e6}.get(disorder, 0), 3000))]
    )
    if disorder == "strays":
        lines[1500:1500] = ["12 0 0 0\n", "4294967295 0 0 0\n"]
    (ukdale / "mains.dat").write_text("".join(lines))
    monkeypatch.setattr(channels, "_BLOCK_BYTES", 3000)
    monkeypatch.setattr(grid, "INTERVAL_READINGS", 100)
    expected = whole["2026-02-20 08:10":"2026-02-20 08:29:59"] if span else whole
    pd.testing.assert_frame_equal(read(ukdale, appliances=(), **span)[4].to_frame(), expected, check_exact=True)
