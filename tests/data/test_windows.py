import numpy as np
import pytest

from nilm_tf.data.windows import bridged, cut, enclosing, joined, runs, stretches


def test_runs_include_those_at_either_end():
    assert runs(np.array([1, 1, 0, 1, 0, 0, 1], bool)).tolist() == [[0, 2], [3, 4], [6, 7]]
    assert runs(np.zeros(3, bool)).shape == runs(np.zeros(0, bool)).shape == (0, 2)


def test_each_known_position_finds_its_stretch():
    spans = stretches(np.array([np.nan, 0, 1, np.nan, 2], np.float32))
    assert enclosing(spans, np.array([1, 2, 4])).tolist() == [[1, 3], [1, 3], [4, 5]]


def test_no_stretch_spans_two_joined_series():
    assert stretches(joined([np.ones(2, np.float32), np.ones(3, np.float32)])).tolist() == [[0, 2], [3, 6]]


def test_only_short_inner_dropouts_are_bridged():
    nan = np.nan
    watts = np.array([nan, 1, nan, nan, 2, nan, nan, nan, 3, nan], np.float32)
    np.testing.assert_array_equal(bridged(watts, 60), [nan, 1, 1, 1, 2, nan, nan, nan, 3, nan])
    assert np.isnan(watts[2])


@pytest.mark.parametrize("fill", [None, -1.0])
@pytest.mark.parametrize("length", [1, 4, 7, 60])
def test_windows_equal_sample_by_sample_lookup_inside_the_stretch(length, fill):
    rng = np.random.default_rng(length)
    series = np.where(rng.random(50) < 0.1, np.nan, np.arange(50)).astype(np.float32)
    spans = stretches(series)
    starts, bounds = rng.integers(-70, 70, 400), spans[rng.integers(len(spans), size=400)]
    wanted = starts[:, None] + np.arange(length)
    nearest = np.clip(wanted, bounds[:, :1], bounds[:, 1:] - 1)
    expected = nearest if fill is None else np.where(wanted == nearest, wanted, fill)
    np.testing.assert_array_equal(cut(series, starts, length, bounds, fill), expected)


def test_windows_are_copies_and_none_may_be_asked_for():
    series = np.arange(5, dtype=np.float32)
    windows = cut(series, np.array([0, 2]), 3, np.array([[0, 5], [0, 5]]))
    assert windows.tolist() == [[0, 1, 2], [2, 3, 4]] and not np.shares_memory(windows, series)
    assert cut(series, np.empty(0, int), 9, np.empty((0, 2), int)).shape == (0, 9)
