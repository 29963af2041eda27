import numpy as np
import pandas as pd
import pytest

from nilm_tf.appliances import APPLIANCES
from nilm_tf.data.activations import find_activations
from nilm_tf.data.simulator import OTHER_KINDS, TARGET_KINDS, Device, draw_device, simulate
from nilm_tf.data.simulator.device import MORNING, Habit, Thermostat
from nilm_tf.data.windows import runs
from nilm_tf.errors import NilmError


def population(kind, region, period=6, size=30):
    rng = np.random.default_rng(0)
    return [draw_device(kind, rng, region).cycle(rng, period) for _ in range(size)]


def test_the_simulator_has_every_appliance_of_the_table():
    assert set(TARGET_KINDS) == set(APPLIANCES)


@pytest.mark.parametrize("region", ["uk", "us"])
@pytest.mark.parametrize("period", [1, 60])
def test_every_cycle_is_physical(region, period):
    for kind in TARGET_KINDS + OTHER_KINDS:
        for cycle in population(kind, region, period, size=8):
            assert cycle.dtype == np.float32
            assert cycle.min() >= 0 and 0 < cycle.max() < 20_000, kind


@pytest.mark.parametrize(
    ("kind", "region", "kwh", "minutes"),
    [
        ("kettle", "uk", (0.05, 0.16), (1, 4)),
        ("microwave", "us", (0.01, 0.08), (0.7, 4)),
        ("fridge", "uk", (0.015, 0.08), (10, 50)),
        ("dishwasher", "uk", (0.8, 1.7), (60, 160)),
        ("dishwasher", "us", (0.5, 1.4), (50, 140)),
        ("washing_machine", "uk", (0.4, 1.1), (60, 150)),
        ("washing_machine", "us", (0.1, 0.4), (30, 100)),
    ],
)
def test_the_median_cycle_is_what_an_energy_label_would_state(kind, region, kwh, minutes):
    cycles = population(kind, region)
    assert kwh[0] < np.median([cycle.sum() * 6 / 3.6e6 for cycle in cycles]) < kwh[1]
    assert minutes[0] < np.median([len(cycle) / 10 for cycle in cycles]) < minutes[1]


def test_uses_of_one_machine_are_more_alike_than_machines():
    rng = np.random.default_rng(0)
    kettles = [draw_device("kettle", rng) for _ in range(10)]
    peaks = np.array([[kettle.cycle(rng, 3).max() for _ in range(10)] for kettle in kettles])
    assert peaks.std(axis=1).mean() < peaks.mean(axis=1).std() / 3


@pytest.mark.parametrize("period", [1, 7, 60])
def test_binning_keeps_a_cycles_energy(period):
    device = Device(lambda rng: np.full(100, 1000.0), Habit(1, MORNING))
    fine, coarse = (device.cycle(np.random.default_rng(0), seconds) for seconds in (1, period))
    assert coarse.sum() * period == pytest.approx(fine.sum(), rel=1e-5)
    assert fine.sum() == pytest.approx(100_000, rel=0.05)


def test_spot_readings_are_held():
    rng = np.random.default_rng(0)
    readings = draw_device("washing_machine", rng).cycle(rng, 1, reading_interval=8).reshape(-1, 8)
    assert (readings == readings[:, :1]).all() and readings.std() > 0


def test_a_thermostat_keeps_its_duty_and_leaves_standby_out():
    device = Device(lambda rng: np.full(600, 100.0), Thermostat(1800, 0.1), standby_watts=5)
    watts = device.series(np.random.default_rng(0), 2 * 2880, 30)
    assert watts.min() == 0
    assert watts.mean() == pytest.approx(25, rel=0.05)


def test_a_habit_keeps_its_rate_and_hours():
    device = Device(lambda rng: np.full(60, 100.0), Habit(2, ((18, 0.5),)))
    watts = device.series(np.random.default_rng(0), 100 * 1440, 60)
    assert watts.sum() / 100 == pytest.approx(200, rel=0.1)
    assert (abs(np.flatnonzero(watts) % 1440 / 60 - 18) < 2.5).all()


@pytest.mark.parametrize(("region", "zone"), [("uk", "Europe/London"), ("us", "America/New_York")])
def test_homes_add_up_and_use_every_appliance(region, zone):
    homes = simulate(3, 1, 30, region=region, gaps_per_day=0)
    assert list(homes) == [1, 2, 3]
    for home in homes.values():
        assert (len(home), home.period, home.start) == (2880, 30, pd.Timestamp("2024-01-08", tz=zone))
        assert (home.mains > sum(home.appliances.values())).all()
        for name, watts in home.appliances.items():
            assert (watts >= APPLIANCES[name].running_watts).any(), name


def test_simulated_cycles_are_activations_by_the_tables_rule():
    for name in ("dishwasher", "washing_machine"):
        assert all(len(find_activations(cycle, 6, APPLIANCES[name])) == 1 for cycle in population(name, "uk"))


def test_a_seed_fixes_each_home_whatever_else_is_asked():
    alone, among, reseeded = simulate(1, 1, 30)[1], simulate(2, 1, 30), simulate(1, 1, 30, seed=1)[1]
    pd.testing.assert_frame_equal(alone.to_frame(), among[1].to_frame())
    assert not np.allclose(alone.mains, among[2].mains, equal_nan=True)
    assert not np.allclose(alone.mains, reseeded.mains, equal_nan=True)


def test_a_home_is_the_same_at_any_period():
    fine, coarse = (simulate(1, 1, period, gaps_per_day=0)[1] for period in (6, 30))
    for name, watts in coarse.appliances.items():
        np.testing.assert_allclose(fine.appliances[name].reshape(-1, 5).mean(axis=1), watts, rtol=1e-4, atol=1e-3)


def test_an_appliance_left_out_leaves_the_mains_too():
    full, bare = (simulate(2, 1, 30, gaps_per_day=0, without=without) for without in (None, {2: ["dishwasher"]}))
    assert "dishwasher" in bare[1].appliances and "dishwasher" not in bare[2].appliances
    np.testing.assert_allclose(full[2].mains - bare[2].mains, full[2].appliances["dishwasher"], atol=0.01)


def test_gaps_are_long_enough_to_be_gaps_and_silence_every_meter():
    home = simulate(1, 2, 6, gaps_per_day=3)[1]
    gaps = runs(np.isnan(home.mains))
    assert len(gaps) and (np.diff(gaps) * 6 > 180).all()
    assert all(np.isnan(watts[np.isnan(home.mains)]).all() for watts in home.appliances.values())


def test_the_grid_is_aligned_to_the_epoch():
    assert simulate(1, 0.01, 7)[1].start.timestamp() % 7 == 0


@pytest.mark.parametrize(
    "arguments",
    [
        {"houses": 0},
        {"days": 0},
        {"period": 2.5},
        {"seed": -1},
        {"region": "fr"},
        {"without": {9: ["fridge"]}},
        {"without": {1: "fridge"}},
    ],
)
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(NilmError):
        simulate(**arguments)


def test_an_unknown_kind_lists_the_known_ones():
    with pytest.raises(NilmError, match="toaster"):
        draw_device("sauna", np.random.default_rng(0))
