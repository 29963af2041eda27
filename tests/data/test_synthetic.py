"""Kelly's real and synthetic windows."""

import numpy as np
import pandas as pd
import pytest

from nilm_tf import House
from nilm_tf.data.scaling import Scaling
from nilm_tf.data.synthetic import Activations, MixedBatches

WINDOW = 32
RAMP = np.arange(101, 111, dtype=np.float32)


def series(shape, starts, samples=20_000):
    watts = np.zeros(samples, np.float32)
    for start in starts:
        watts[start : start + len(shape)] = shape
    return watts


def house(background=0.5, **submeters):
    return House(pd.Timestamp("2024-01-01"), 30, sum(submeters.values()) + background, submeters)


def test_only_complete_activations_count_and_none_joins_two_houses():
    first = series(RAMP, [0, 100, 200, 290], 300)  # Two touch an end.
    first[195:205] = np.nan
    second = series(RAMP, [0, 50], 300)
    second[54] = np.nan  # A dropout is no gap.
    activations = Activations([house(fridge=first), house(kettle=second), house(fridge=second)], "fridge")
    assert activations.spans.tolist() == [[100, 110], [351, 361]]


def test_a_cycle_is_one_whole_activation_at_any_position():
    fridge = series(RAMP, range(100, 400, 15)) + series([200] * 40, [1000])  # Close neighbours, and one too long.
    cycles = Activations([house(fridge=fridge)], "fridge").cycles(np.random.default_rng(0), 600, WINDOW)
    assert all(np.array_equal(np.trim_zeros(cycle), RAMP) for cycle in cycles)
    assert set((cycles > 0).argmax(axis=1)) == set(range(WINDOW - len(RAMP) + 1))


def test_cycles_are_cut_short_if_none_fits_and_empty_if_none_ran():
    rng = np.random.default_rng(0)
    cycles = Activations([house(fridge=series(RAMP, [100]))], "fridge").cycles(rng, 3, 4)
    assert cycles.tolist() == [[101, 102, 103, 104]] * 3
    assert not Activations([house(fridge=series(RAMP, []))], "fridge").cycles(rng, 3, 4).any()


def test_synthetic_aggregates_have_kellys_chances():
    home = house(fridge=series([100] * 10, [100]), kettle=series([2000] * 4, [500]), pump=series([70] * 9, [900]))
    lender = house(microwave=series([800] * 3, [100]))
    batch = MixedBatches([home, lender], "fridge", WINDOW, Scaling()).batch(0, 4000, synthetic_share=1)
    others = batch["mains"][..., 0] - batch["target"]
    assert set(np.unique(batch["target"])) == {0, 100}
    assert set(np.unique(others)) == {0, 800, 2000, 2800}
    kettle, microwave = (others >= 2000).any(axis=1), (others % 2000 > 0).any(axis=1)
    assert batch["target"].any(axis=1).mean() == pytest.approx(1 / 2, abs=0.03)
    assert [kettle.mean(), microwave.mean()] == pytest.approx([1 / 4, 1 / 4], abs=0.03)
    assert (kettle & microwave).mean() == pytest.approx(1 / 16, abs=0.015)
    # An activation of 10 overlaps 41 windows of 32, and covers each sample in 10 of them.
    np.testing.assert_allclose((batch["target"] > 0).mean(axis=0), 10 / 41 / 2, atol=0.02)


def test_half_of_a_batch_is_real_and_half_of_that_holds_an_activation():
    batch = MixedBatches([house(fridge=series(RAMP, [5000]))], "fridge", WINDOW, Scaling()).batch(3, 4000)
    background = batch["mains"][..., 0] - batch["target"]
    assert (np.nanmedian(background[:2000], axis=1) == 0.5).all() and not background[2000:].any()
    assert (batch["target"][:2000] > 0).any(axis=1).mean() == pytest.approx(0.5, abs=0.04)


def test_windows_are_centred_and_targets_divided():
    homes = [house(fridge=series(RAMP, [5000]))]
    plain, scaled = (
        MixedBatches(homes, "fridge", WINDOW, each).batch(0, 16) for each in (Scaling(), Scaling(None, 4, 0, 300))
    )
    centred = plain["mains"] - plain["mains"].mean(axis=1, keepdims=True)
    np.testing.assert_allclose(scaled["mains"], centred / 4, atol=1e-5)
    np.testing.assert_allclose(scaled["target"], plain["target"] / 300)


@pytest.mark.parametrize("size", [1, 7])
def test_a_batch_depends_only_on_the_step_and_seed_and_has_known_mains(size):
    home = house(fridge=series(RAMP, range(20, 300, 40), 300))
    home.mains[90:150] = np.nan

    def mains(seed, steps):
        batches = MixedBatches([home], "fridge", WINDOW, Scaling(), seed)
        return np.stack([batches.batch(step, size)["mains"] for step in steps])

    usual = mains(0, range(60))
    assert usual.shape == (60, size, WINDOW, 1) and usual.dtype == np.float32 and np.isfinite(usual).all()
    np.testing.assert_array_equal(mains(0, range(59, -1, -1)), usual[::-1])
    assert not np.array_equal(mains(1, range(60)), usual)
