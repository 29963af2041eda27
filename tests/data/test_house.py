from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from nilm_tf import House, NilmError

START = pd.Timestamp("2026-02-20 08:00", tz="Europe/Paris")


@pytest.fixture
def house():
    return House(START, 10, [100, 300, np.nan, np.nan, 500, np.nan], {"kettle": [0, 200, 0, 0, 0, 0]})


def test_values_become_float32_and_infinity_unknown():
    mains = House(START, 6, [1, np.inf, 1e300]).mains
    assert mains.dtype == np.float32
    assert_array_equal(mains, [1, np.nan, np.nan])


@pytest.mark.parametrize(
    ("mains", "appliances", "cause"),
    [([1, 2], {"kettle": [1]}, "kettle has 1"), ([[1, 2]], {}, "shape"), ([1], {"mains": [1]}, "another name")],
)
def test_channels_that_do_not_fit_are_refused(mains, appliances, cause):
    with pytest.raises(NilmError, match=cause):
        House(START, 6, mains, appliances)


def test_a_slice_starts_later_and_cannot_skip_samples(house):
    assert house[2:].start == START + pd.Timedelta(seconds=20)
    with pytest.raises(TypeError):
        house[::2]


def test_resampling_takes_means_and_keeps_gaps_and_zone(house):
    coarse = house.resample(20)
    assert (coarse.start, str(coarse.start.tz)) == (START, "Europe/Paris")
    assert_array_equal(coarse.mains, [200, np.nan, 500])
    assert_array_equal(coarse.appliances["kettle"], [100, 0, 0])
    assert house.resample(10) is house


def test_a_finer_grid_adds_no_detail(house):
    assert house.resample(5).resolution == 10
    assert house.resample(60).resample(5).resolution == 60


def test_the_checksum_follows_the_values_and_not_the_name(house):
    assert (
        replace(house, name="other", mains=np.where(np.isnan(house.mains), -np.nan, house.mains)).checksum()
        == house.checksum()
    )
    changes = [{"mains": house.mains + 1}, {"period": 5}, {"appliances": {"fridge": house.appliances["kettle"]}}]
    assert house.checksum() not in [replace(house, **change).checksum() for change in changes]


def test_names_stay_text_in_a_notebook(house):
    page = replace(house, name="<script>", appliances={"<b>": house.mains})._repr_html_()
    assert "<script>" not in page and "<b>" not in page and "&lt;b&gt;" in page
    assert "6 samples at 10 s" in repr(house)


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize("name", [None, "kettle", 3])
def test_a_series_may_be_irregular_and_unsorted(unit, name):
    index = (START + pd.to_timedelta([15, 0, 10, 20], unit="s")).as_unit(unit)
    house = House.from_pandas(pd.Series([600, 100, 200, 50], index, name=name), 10)
    assert (house.start, str(house.start.tz)) == (START, "Europe/Paris")
    assert_array_equal(house.mains, [100, 400, 50])


def test_a_frame_reads_back_equal(house):
    assert House.from_pandas(house.to_frame()).checksum() == house.checksum()
    assert House.from_pandas(house.to_frame().astype("Float64").reset_index()).checksum() == house.checksum()


def test_a_series_in_kilowatts_needs_its_unit(house):
    kilowatts = house.to_frame()["mains"] / 1000
    with pytest.raises(NilmError, match="unit"):
        House.from_pandas(kilowatts)
    assert House.from_pandas(kilowatts, unit="kW").mains[1] == pytest.approx(300)


@pytest.mark.parametrize("data", [pd.Series([300.0, 400.0]), pd.Series([], dtype=float), np.ones(3)])
def test_values_without_times_are_refused(data):
    with pytest.raises(NilmError):
        House.from_pandas(data)


def test_editing_a_frame_leaves_the_house_alone():
    house = House(pd.Timestamp("2026-01-15"), 6, [100, 200], {"kettle": [0, 50]})
    frame = house.to_frame()
    frame.iloc[1] = np.nan
    assert (house.mains.tolist(), house.appliances["kettle"].tolist()) == ([100, 200], [0, 50])
