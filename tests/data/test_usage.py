import numpy as np
import pandas as pd
import pytest

from nilm_tf.data.usage import cycle_table, daily_energy, usage


@pytest.fixture
def estimates():
    columns = {
        "mains": [9999] * 6,
        "kettle": [0, 3000, 1800, 0, np.nan, 2400],
        "fridge": [60, 60, 0, 0, np.nan, 0],
        "other": [600, 600, 600, 480, np.nan, 2400],
    }
    return pd.DataFrame(columns, index=pd.date_range("2024-01-01 23:57", periods=6, freq="60s", tz="Asia/Tokyo"))


def test_energy_shares_and_cycles(estimates):
    table = usage(estimates, 60)
    assert table["kwh"].to_dict() == pytest.approx({"kettle": 0.12, "fridge": 0.002, "other": 0.078})
    assert list(table["share"]) == pytest.approx([0.6, 0.01, 0.39])
    assert list(table["cycles"].dropna().items()) == [("kettle", 2), ("fridge", 1)]


def test_a_column_that_is_never_known_is_not_reported_as_off(estimates):
    assert usage(estimates.assign(fridge=np.nan), 60).loc["fridge"].isna().all()


def test_cycles_come_in_time_order_including_one_that_runs_to_the_end(estimates):
    table = cycle_table(estimates, 60)
    assert list(table["appliance"]) == ["fridge", "kettle", "kettle"]
    assert list(table["start"]) == list(estimates.index[[0, 1, 5]])
    np.testing.assert_allclose(
        table[["minutes", "kwh", "peak_watts"]], [[2, 0.002, 60], [2, 0.08, 3000], [1, 0.04, 2400]]
    )


def test_no_cycles_give_an_empty_table(estimates):
    table = cycle_table(estimates * 0, 60)
    assert table.empty and list(table) == ["appliance", "start", "minutes", "kwh", "peak_watts"]


def test_days_follow_the_local_clock_through_a_clock_change():
    index = pd.date_range("2024-10-26", periods=73, freq="3600s", tz="Europe/London")
    watts = pd.DataFrame({"heater": [1000.0] * 49 + [np.nan] * 24}, index=index)
    np.testing.assert_array_equal(daily_energy(watts, 3600)["heater"], [24, 25, np.nan])
