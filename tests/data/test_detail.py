import numpy as np
import pytest

from nilm_tf.data.detail import held_interval, polling_interval
from nilm_tf.data.resampling import SECOND, resample

LEVELS = np.random.default_rng(0).integers(10, 60, 96) * 10.0


@pytest.mark.parametrize("late", [0, 7])
def test_quarter_hours_on_a_fine_grid_are_found_out(late):
    watts = resample((np.arange(96) * 900 + late) * SECOND, LEVELS, 30, 900).watts
    assert held_interval(watts, 30) == 900


@pytest.mark.parametrize(
    "watts",
    [
        LEVELS,
        np.full(1000, 300.0),
        np.tile([100.0, 200.0], 20).repeat(30),
        LEVELS.repeat(np.random.default_rng(1).integers(2, 200, 96)),
    ],
    ids=["noisy", "flat", "square wave", "steps at any time"],
)
def test_steady_loads_are_not_mistaken_for_a_coarse_meter(watts):
    assert held_interval(watts, 30) is None


@pytest.mark.parametrize(
    ("silences", "interval"),
    [([10, 4000, 900, 10, 2000, 3000], 10), ([900, 900, 1800, 900, 900], 900), ([7200, 180, 5000], None), ([], None)],
)
def test_a_log_of_changes_has_the_detail_of_its_shortest_silences(silences, interval):
    assert polling_interval(np.cumsum([0, *silences]) * SECOND) == interval
