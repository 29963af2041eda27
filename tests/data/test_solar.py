import numpy as np
from numpy.testing import assert_array_equal

from nilm_tf import House
from nilm_tf.data.solar import hidden_by_generation
from nilm_tf.data.windows import runs


def two_days(*spans, watts=-800):
    """Minutes at 300 W, but for these spans."""
    mains = np.full(2 * 1440, 300.0)
    for first, stop in spans:
        mains[first:stop] = watts
    return House("2026-06-01", 60, mains)


def test_each_day_is_hidden_through_its_clouds_and_around_its_exports_but_not_at_night():
    house = two_days((600, 660), (840, 900), (1440 + 700, 1440 + 720))
    assert_array_equal(runs(hidden_by_generation(house)), [[480, 1020], [1440 + 580, 1440 + 840]])


def test_glitches_hide_only_themselves_on_any_grid():
    house = two_days((600, 601), (700, 701), (800, 801))
    assert hidden_by_generation(house).sum() == 3
    assert hidden_by_generation(house.resample(6)).sum() == 30


def test_a_zero_error_or_a_gap_hides_nothing():
    assert not hidden_by_generation(two_days((600, 900), watts=-3)).any()
    assert not hidden_by_generation(two_days((600, 900), watts=np.nan)).any()
