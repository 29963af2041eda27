from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nilm_tf import House, simulate
from nilm_tf.appliances import lookup
from nilm_tf.data.remix.parts import Parts
from nilm_tf.data.remix.remixer import Mix, Remixer
from nilm_tf.data.remix.simulated import likeliest_region
from nilm_tf.data.remix.tracks import Rhythm, Track

START = pd.Timestamp("2026-01-15")
MEASURED_ONLY = Mix(simulated_share=0, coarsening=1)


def pulses(watts, length, every, samples=6000, offset=50):
    return (watts * ((np.arange(samples) - offset) % every < length)).astype(np.float32)


def home(**extra):
    fridge, kettle = pulses(100, 100, 300), pulses(2000, 20, 1000, offset=180)
    mains = 70 + fridge + kettle + sum(extra.values())
    return House(START, 6, mains, {"fridge": fridge + 4, "kettle": kettle, **extra})


def test_parts_separate_standby_tracks_and_background():
    parts = Parts.of(home(), ["fridge", "kettle"])
    assert parts.standby == {"fridge": 4, "kettle": 0}
    np.testing.assert_allclose(parts.background, 70, atol=1e-3)
    np.testing.assert_array_equal(parts.truths["fridge"], pulses(100, 100, 300))


def test_apparent_power_inrush_and_clock_skew_leave_no_ghost_in_the_background():
    fridge = pulses(100, 100, 300)
    on_mains = np.roll(1.5 * fridge + pulses(400, 1, 300), 1)
    parts = Parts.of(House(START, 6, 70 + on_mains, {"fridge": fridge}), ["fridge"])
    np.testing.assert_allclose(parts.background, 70, atol=1e-3)
    np.testing.assert_allclose(parts.tracks["fridge"].on_mains, on_mains, atol=1e-3)


@pytest.mark.parametrize(
    ("watts", "rhythm"),
    [
        (pulses(100, 100, 300), Rhythm.CONTINUOUS),
        (pulses(2000, 20, 1000), Rhythm.BRIEF),
        (pulses(2000, 400, 3000), Rhythm.LONG),
    ],
)
def test_rhythm(watts, rhythm):
    assert Track.of(watts, watts, 6, lookup("anything")).rhythm is rhythm


def test_a_batch_depends_only_on_seed_and_step():
    def batch(seed, step):
        return Remixer([home()], ["fridge", "kettle"], 256, MEASURED_ONLY, seed).batch(step, 8)["mains"]

    np.testing.assert_array_equal(batch(0, 3), batch(0, 3))
    assert not np.array_equal(batch(0, 3), batch(0, 4))
    assert not np.array_equal(batch(0, 3), batch(1, 3))


def test_remixed_mains_is_the_targets_plus_a_background():
    batch = Remixer([home()], ["fridge", "kettle"], 256, MEASURED_ONLY, 0).batch(0, 200)
    rest = np.nanmedian(batch["mains"][..., 0] - batch["target"].sum(axis=-1), axis=1)
    spread = MEASURED_ONLY.power_spread
    assert 70 / spread - 0.1 <= rest.min() < 60
    assert 80 < rest.max() <= 70 * spread + 0.1
    assert np.isfinite(batch["mains"]).all()


def test_an_appliance_without_a_submeter_is_unknown_rather_than_off():
    unmetered = House(START, 6, np.full(6000, 5000), {"fridge": np.zeros(6000)})
    batch = Remixer([home(), unmetered], ["fridge", "kettle"], 256, MEASURED_ONLY, 0).batch(0, 100)
    theirs = np.median(batch["mains"], axis=(1, 2)) > 3500
    assert 20 < theirs.sum() < 80
    assert np.isnan(batch["target"][theirs, :, 1]).all()
    assert np.isfinite(batch["target"][~theirs, :, 1]).any(axis=1).all()


def test_a_circuit_that_may_hide_an_unmetered_appliance_is_no_distractor():
    other = home(outlets=pulses(120, 90, 280), heater=pulses(1500, 400, 3000))
    other = replace(other, appliances={name: watts for name, watts in other.appliances.items() if name != "fridge"})
    remixer = Remixer([home(), other], ["fridge", "kettle"], 256, MEASURED_ONLY, 0)
    assert [track.metered.max() for track in remixer.distractors.tracks] == [1500]


def test_no_window_joins_the_two_sides_of_a_gap():
    mains = np.r_[np.full(300, 100), np.full(60, np.nan), np.full(300, 9000)]
    house = House(START, 6, mains, {"kettle": np.zeros(660)})
    windows = Remixer([house], ["kettle"], 512, MEASURED_ONLY, 0).batch(0, 50)["mains"]
    assert np.ptp(windows, axis=1).max() < 1


@pytest.mark.parametrize("region", ["uk", "us"])
def test_simulated_devices_come_from_the_region_of_the_measured_ones(region):
    names = ["kettle", "dishwasher", "fridge"]
    homes = [Parts.of(house, names) for house in simulate(3, days=2, period=30, seed=5, region=region).values()]
    measured = {name: [parts.tracks[name] for parts in homes if parts.tracks[name].weight] for name in names}
    assert likeliest_region(measured, 30, np.random.default_rng(0)) == region


def test_one_odd_device_does_not_change_the_region():
    def track(name, watts):
        series = pulses(watts, 100, 300)
        return Track.of(series, series, 30, lookup(name))

    american = {"fridge": [track("fridge", 170)], "dishwasher": [track("dishwasher", 1000)]}
    washer_with_dryer = {"washing_machine": [track("washing_machine", 5000)]}
    assert likeliest_region(american | washer_with_dryer, 30, np.random.default_rng(0)) == "us"
