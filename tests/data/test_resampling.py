import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nilm_tf import NilmError
from nilm_tf.data.resampling import MAX_BINS, SECOND, Resampler, check_period, join, resample, usual_interval

nan = np.nan


def bins_of(seconds, values, period, interval, **options):
    return resample((np.array(seconds) * SECOND).astype(np.int64), np.array(values, float), period, interval, **options)


def random_readings(seed):
    random = np.random.default_rng(seed)
    seconds = 1000 + random.choice([0, 1, 2, 5, 9, 170, 400], 300, p=[0.1, 0.3, 0.2, 0.2, 0.16, 0.02, 0.02]).cumsum()
    return seconds, np.where(random.random(300) < 0.05, nan, random.integers(0, 3000, 300))


def second_by_second(seconds, values, period, interval):
    """The rules, written out on a timeline of whole seconds."""
    moments = sorted(set(seconds))
    timeline = np.full(-(-(moments[-1] + interval) // period) * period, nan)
    for moment, following in zip(moments, [*moments[1:], np.inf], strict=True):
        known = [value for value in values[seconds == moment] if not np.isnan(value)]
        until = following if following - moment <= max(180, 3 * interval) else moment + interval
        timeline[moment:until] = np.mean(known) if known else nan
    rows = timeline.reshape(-1, period)[moments[0] // period :]
    return [nan if np.isnan(row).all() else np.nanmean(row) for row in rows]


def test_even_readings_give_the_plain_mean_in_bins_aligned_to_the_epoch():
    bins = bins_of(range(14, 20), [10, 20, 30, 40, 50, 60], 4, 1)
    assert bins.first == 3
    assert_array_equal(bins.watts, [15, 45])


def test_a_burst_of_readings_counts_for_its_time_not_its_number():
    assert bins_of([0, 45, 48, 51, 54, 57, 60], [100, 900, 900, 900, 900, 900, 0], 60, 3).watts[0] == 300


@pytest.mark.parametrize(
    ("silence", "interval", "gap"), [(180, 10, False), (190, 10, True), (300, 100, False), (310, 100, True)]
)
def test_a_gap_is_longer_than_both_180_seconds_and_three_intervals(silence, interval, gap):
    watts = bins_of([0, silence], [5, 7], 10, interval).watts
    assert np.isnan(watts).sum() == ((silence - interval) // 10 if gap else 0)


def test_silence_in_a_change_only_log_means_unchanged():
    assert_array_equal(bins_of([0, 3000, 4000], [5, nan, 7], 1000, 10, change_only=True).watts, [5, 5, 5, nan, 7])


@pytest.mark.parametrize("seconds", [[0, 10, 20], [0, 10, 21]])
def test_infinity_is_unknown(seconds):
    assert np.isnan(bins_of(seconds, [1, np.inf, 1], 10, 10).watts[1])


def test_a_spike_costs_later_bins_no_precision():
    assert bins_of([0, 1, 2, 3], [1e30, 1e30, 0.25, 0.75], 2, 1).watts[1] == 0.5


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("period", [1, 6, 60])
def test_bins_equal_the_rules_written_out(seed, period):
    seconds, values = random_readings(seed)
    assert_allclose(bins_of(seconds, values, period, 2).watts, second_by_second(seconds, values, period, 2), rtol=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_energy_is_conserved(seed):
    random = np.random.default_rng(seed)
    seconds = np.r_[0, np.unique(random.uniform(1, 4194, 2000).round(3)), 4195]
    values = random.uniform(0, 3000, len(seconds))
    joules = (values * np.diff(seconds, append=4200)).sum()
    for period in (1, 7, 60):
        assert bins_of(seconds, values, period, 5).watts.sum(dtype=float) * period == pytest.approx(joules, rel=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_chunking_changes_no_bit(seed):
    seconds, values = random_readings(seed)
    whole = bins_of(seconds, values, 6, 2)
    cuts = np.arange(300) if seed == 0 else np.sort(np.random.default_rng(seed).integers(0, 300, 20))
    resampler = Resampler(6, 2)
    chunks = zip(np.split(seconds * SECOND, cuts), np.split(values, cuts), strict=True)
    pieces = join([*(resampler.push(*chunk) for chunk in chunks), resampler.finish()])
    assert pieces.first == whole.first
    assert_array_equal(pieces.watts, whole.watts)


@pytest.mark.parametrize(("period", "repeats"), [(6, 1), (2, 3)])
def test_a_series_longer_than_a_block_keeps_every_value(period, repeats):
    values = np.arange(100_000.0)
    assert_array_equal(bins_of(np.arange(100_000) * 6, values, period, 6).watts, values.repeat(repeats))


def test_a_bin_is_given_out_once_no_later_reading_can_change_it():
    resampler = Resampler(10, 5)
    assert [
        list(resampler.push([second * SECOND], [watts]).watts) for second, watts in [(0, 1.0), (5, 3.0), (10, 9.0)]
    ] == [[], [], [2]]
    with pytest.raises(ValueError, match="time order"):
        resampler.push([SECOND], [1.0])


def test_a_grid_past_the_limit_is_refused():
    with pytest.raises(NilmError, match="--period"):
        bins_of([0, MAX_BINS + 10], [1, 1], 1, 1)


@pytest.mark.parametrize("period", [0, -6, 2.5, nan, "6", None])
def test_a_period_is_a_whole_number_of_seconds(period):
    with pytest.raises(NilmError, match="whole number"):
        check_period(period)


def test_the_usual_interval_ignores_repeats_and_gaps():
    assert usual_interval(np.array([0, 0, 0, 6, 12, 18, 900]) * SECOND) == 6
    assert usual_interval(np.array([4, 4])) is None
