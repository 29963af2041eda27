import tracemalloc

import numpy as np
import pandas as pd
import pytest

from nilm_tf import House
from nilm_tf.data.batches import WindowBatches
from nilm_tf.data.scaling import Scaling
from nilm_tf.data.splitting import split

START = pd.Timestamp("2026-01-01")


def counting(first, samples, unknown=(), unmetered=()):
    """A house whose watts are each sample's number, so that a window shows where it came from."""
    mains = np.arange(first, first + samples, dtype=np.float32)
    fridge = mains.copy()
    mains[list(unknown)], fridge[list(unmetered)] = np.nan, np.nan
    return House(START, 60, mains, {"fridge": fridge})


def batches(houses, window=5, whole_window=False, seed=0):
    return WindowBatches(houses, "fridge", window, Scaling(), whole_window, seed)


@pytest.mark.parametrize("window", [5, 6])
def test_the_target_is_the_sample_that_prediction_labels(window):
    batch = batches([counting(0, 40)], window).batch(0, 40)
    np.testing.assert_array_equal(batch["mains"][:, window // 2], batch["target"])


def test_a_pass_takes_each_known_target_once_in_a_seeded_order():
    house = counting(0, 26, unknown=[3], unmetered=[7])

    def order(seed, steps):
        return np.concatenate([batches([house], seed=seed).batch(step, 8)["target"][:, 0] for step in steps]).tolist()

    assert sorted(order(0, range(3))) == sorted(order(0, range(3, 6))) == sorted(set(range(26)) - {3, 7})
    assert order(0, range(3)) == order(0, range(3)) != order(1, range(3))
    assert order(0, range(3)) != order(0, range(3, 6))


def test_no_window_joins_two_houses_or_crosses_a_gap():
    windows = batches([counting(0, 20, unknown=range(8, 12)), counting(100, 10)], 9, whole_window=True)
    batch = windows.batch(0, len(windows))
    for mains, target in zip(batch["mains"][..., 0], batch["target"], strict=True):
        assert any(low <= mains.min() and mains.max() <= high for low, high in [(0, 7), (12, 19), (100, 109)])
        assert target[~np.isnan(target)].tolist() == sorted(set(mains))


def test_the_active_share_is_drawn_where_the_appliance_runs():
    batch = batches([counting(0, 55)]).batch(0, 20, active_share=0.5)
    assert (batch["target"][10:] >= 50).all()


def test_an_even_sample_spans_the_data():
    targets = [batch["target"][:, 0].tolist() for batch in batches([counting(0, 80)]).even_sample(2, limit=4)]
    assert targets == [[0, 20], [40, 60]]


def test_a_million_samples_need_no_matrix_of_windows():
    house = counting(0, 1_000_000)
    tracemalloc.start()
    batch = batches([house], 599).batch(0, 1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert batch["mains"].shape == (1000, 599, 1)
    assert peak < 60e6


def test_validation_is_the_last_tenth_of_what_is_metered():
    unmetered = House(START, 60, np.ones(50))
    [training], [validation] = split([counting(0, 200, unmetered=range(100, 200)), unmetered], ["fridge"])
    assert training.mains.tolist() == list(range(90))
    assert validation.mains[0] == 90
    assert validation.start == training.end
