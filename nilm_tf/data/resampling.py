"""Turning timed readings into bins of a regular grid. Times are int64 nanoseconds since the Unix epoch."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import numpy.typing as npt

from nilm_tf.errors import NilmError

Times = npt.NDArray[np.int64]
Values = npt.NDArray[np.floating]

SECOND = 10**9
GAP_SECONDS = 180
GAP_INTERVALS = 3
MAX_BINS = 250_000_000
"""The longest grid: nearly eight years at 1 s, and a gigabyte a column."""
MAX_VALUES = 2_000_000_000
"""The most values in a house. UK-DALE's largest, with every channel, has 1.2 billion."""
INTERVAL_READINGS = 2**18
"""How many of the earliest readings set the usual interval, so that a long file can be read in one pass."""

_BLOCK = 2**15  # Temporaries of this many rows stay in the processor's cache.


@dataclass(frozen=True, eq=False)
class Bins:
    """Consecutive bins. Bin number `n` covers `[n * period, (n + 1) * period)` seconds since the epoch."""

    first: int
    watts: npt.NDArray[np.float32]

    @property
    def stop(self) -> int:
        """The number of the bin after the last."""
        return self.first + len(self.watts)

    def spanning(self, first: int, stop: int) -> npt.NDArray[np.float32]:
        """The watts of bins `first` to `stop`, unknown wherever these bins do not reach."""
        if (first, stop) == (self.first, self.stop):
            return self.watts
        watts = np.full(stop - first, np.nan, np.float32)
        low, high = max(first, self.first), min(stop, self.stop)
        if low < high:
            watts[low - first : high - first] = self.watts[low - self.first : high - self.first]
        return watts


class Resampler:
    """Time-weighted means of readings that arrive in time order, in chunks of any size.

    Each reading holds until the next, and NaN is unknown until the next. Readings with one timestamp are averaged.
    A silence longer than both 180 s and three intervals is a gap: the reading before it holds for one interval.
    A bin is the mean over the part of it that is known.

    Args:
        period: Seconds per bin.
        interval: Usual seconds between readings; see `usual_interval`.
        change_only: Silence means unchanged, however long it lasts.
    """

    def __init__(self, period: int, interval: float, *, change_only: bool = False) -> None:
        self.period = check_period(period)
        self._width = self.period * SECOND
        self._interval = round(interval * SECOND)
        self._longest = math.inf if change_only else max(GAP_SECONDS * SECOND, GAP_INTERVALS * self._interval)
        self._times: Times = np.empty(0, np.int64)
        self._values: Values = np.empty(0, np.float32)
        self._next = 0

    def push(self, times: Times, values: Values) -> Bins:
        """Take more readings, none earlier than the last, and return the bins that no later reading can change."""
        times, values = np.asarray(times, np.int64), np.asarray(values)
        if not len(times):
            return self._nothing()
        if not len(self._times):
            self._next = int(times[0]) // self._width
        check_grid(int(times[-1]) // self._width - self._next, self.period)
        blocks = range(0, len(times), _BLOCK)
        return join([self._advance(times[row : row + _BLOCK], values[row : row + _BLOCK]) for row in blocks])

    def finish(self) -> Bins:
        """Return the remaining bins, the last reading holding for one interval, and start afresh."""
        if not len(self._times):
            return self._nothing()
        stop = -(-(int(self._times[-1]) + self._interval) // self._width)
        check_grid(stop - self._next, self.period)
        bins = self._emit(self._times, self._values, stop)
        self._times, self._values = self._times[:0], self._values[:0]
        return bins

    def _nothing(self) -> Bins:
        return Bins(self._next, np.empty(0, np.float32))

    def _advance(self, times: Times, values: Values) -> Bins:
        times, values = np.concatenate([self._times, times]), np.concatenate([self._values, values])
        stop = int(times[-1]) // self._width
        bins = self._emit(times, values, stop)
        # The open bin needs its own readings, and the one that holds across its left edge.
        held = max(int(np.searchsorted(times, stop * self._width)) - 1, 0)
        keep = np.searchsorted(times, times[held])
        self._times, self._values = times[keep:], values[keep:]
        return bins

    def _emit(self, times: Times, values: Values, stop: int) -> Bins:
        steps = np.diff(times)
        shortest = steps.min(initial=self._width)
        if shortest < 0:
            raise ValueError("Readings must be pushed in time order.")
        if shortest == 0:
            times, values = merge_repeats(times, values)
            steps = np.diff(times)
        first, self._next = self._next, stop
        if self._interval == self._width and times[0] % self._width == 0 and (steps == self._width).all():
            skip = first - int(times[0]) // self._width
            watts = values[skip : skip + stop - first].astype(np.float32)
            watts[np.isinf(watts)] = np.nan
            return Bins(first, watts)
        holds = np.empty(len(times))
        holds[:-1], holds[-1] = steps, self._interval
        holds[holds > self._longest] = self._interval
        known = np.isfinite(values)
        if not known.all():
            holds[~known], values = 0, np.where(known, values, 0)
        watts = np.empty(stop - first, np.float32)
        for bin_ in range(first, stop, _BLOCK):
            edges = np.arange(bin_, min(bin_ + _BLOCK, stop) + 1) * self._width
            watts[bin_ - first :][:_BLOCK] = _means(times, holds, values, edges)
        return Bins(first, watts)


def _means(times: Times, holds: Values, values: Values, edges: Times) -> Values:
    """The mean between successive edges, of values that each last from `times` for `holds`.

    Each bin is summed by itself, so that a spike costs no other bin its precision and chunking changes no bit.
    """
    firsts = np.searchsorted(times, edges)
    before = np.maximum(firsts - 1, 0)
    lead = edges - times[before]
    over = np.where(firsts > 0, np.maximum(holds[before] - lead, 0), 0)
    known = np.minimum(over[:-1], edges[1] - edges[0])
    energy = known * values[before[:-1]]
    filled = np.flatnonzero(firsts[1:] > firsts[:-1])
    if len(filled):
        rows = slice(firsts[0], firsts[-1])
        inside = holds[rows].copy()
        inside[before[filled + 1] - rows.start] -= over[filled + 1]
        starts = firsts[filled] - rows.start
        known[filled] += np.add.reduceat(inside, starts)
        energy[filled] += np.add.reduceat(inside * values[rows], starts)
    with np.errstate(invalid="ignore"):
        return energy / known


def resample(times: Times, values: Values, period: int, interval: float, *, change_only: bool = False) -> Bins:
    """The bins of a whole series of readings in time order, by the rules of `Resampler`."""
    resampler = Resampler(period, interval, change_only=change_only)
    return join([resampler.push(times, values), resampler.finish()])


def join(pieces: Sequence[Bins]) -> Bins:
    """Successive results of one `Resampler`, as one."""
    filled = [piece for piece in pieces if len(piece.watts)] or pieces[:1]
    return filled[0] if len(filled) == 1 else Bins(filled[0].first, np.concatenate([piece.watts for piece in filled]))


def in_order(times: Times, columns: Iterable[Values]) -> tuple[Times, list[Values]]:
    """The same readings, sorted by time."""
    if (times[1:] >= times[:-1]).all():
        return times, list(columns)
    order = np.argsort(times, kind="stable")
    return times[order], [values[order] for values in columns]


def merge_repeats(times: Times, values: Values) -> tuple[Times, Values]:
    """Sorted readings with each timestamp once, at the mean of its known values."""
    firsts = np.flatnonzero(np.r_[True, times[1:] != times[:-1]])
    known = np.isfinite(values)
    totals = np.add.reduceat(np.where(known, values, 0), firsts, dtype=np.float64)
    with np.errstate(invalid="ignore"):
        return times[firsts], totals / np.add.reduceat(known, firsts, dtype=np.int64)


def usual_interval(times: Times) -> float | None:
    """The median seconds between sorted readings, or None if they all have one timestamp."""
    steps = np.diff(times[:INTERVAL_READINGS])
    steps = steps[steps > 0]
    return float(np.quantile(steps, 0.5, method="lower")) / SECOND if len(steps) else None


def natural_period(interval: float) -> int:
    """The period that suits readings which come every `interval` seconds."""
    return max(round(interval), 1)


def check_period(period: float) -> int:
    """`period` as a whole number of seconds, or a refusal."""
    if not isinstance(period, Real) or not 1 <= period <= 366 * 86400 or period != int(period):
        raise NilmError(f"The period must be a whole number of seconds, from 1 up to a year, not {period!r}.")
    return int(period)


def check_grid(bins: int, period: int, columns: int = 1) -> None:
    """Refuse a grid past `MAX_BINS` or `MAX_VALUES`, before it is allocated."""
    if bins > MAX_BINS:
        raise NilmError(
            f"The readings span {bins * period / 86400 / 365.25:,.1f} years, which is {bins:,} samples at {period} s; "
            f"the limit is {MAX_BINS:,}. Check the timestamps, or give a longer --period, or --start and --end."
        )
    if bins * columns > MAX_VALUES:
        raise NilmError(
            f"{columns:,} columns of {bins:,} samples at {period} s are over the limit of {MAX_VALUES:,} values. "
            "Read fewer appliances, or give a longer --period, or --start and --end."
        )
