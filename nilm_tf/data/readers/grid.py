"""Gathering a house's channels onto one grid. Every reader ends here."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo

import numpy as np
import pandas as pd

from nilm_tf.data.detail import held_interval
from nilm_tf.data.house import House, Watts
from nilm_tf.data.readers.account import Account
from nilm_tf.data.readers.request import Request
from nilm_tf.data.readers.units import glitches
from nilm_tf.data.resampling import (
    GAP_INTERVALS,
    GAP_SECONDS,
    INTERVAL_READINGS,
    SECOND,
    Bins,
    Resampler,
    Times,
    Values,
    check_grid,
    in_order,
    join,
    natural_period,
    usual_interval,
)
from nilm_tf.errors import NilmError

Readings = tuple[Times, Values]
MAINS = "mains"
STRAY = "dated years from the rest, as a clock that is not yet set gives"

_YEAR = 365 * 86400 * SECOND
_CLOCK_SET = 10 * _YEAR
_FEW_READINGS = 8


class _OutOfOrder(Exception):
    """A row belongs before others that have already been resampled."""


@dataclass(frozen=True)
class ChangeLog:
    """What is known of readings that are logged only when they change.

    Attributes:
        interval: The seconds between the meter's looks at the value, if the log shows it.
        end: The time of the whole log's last row, until which every value holds.
    """

    interval: float | None
    end: int


@dataclass(frozen=True)
class _Channel:
    bins: Bins
    interval: float | None
    span: tuple[int, int]
    readings: int
    repeats: int
    strays: int
    glitches: int


class Grid:
    """Resamples channels as they are added, mains first, and sums those with one name.

    Args:
        request: The period and the span.
        account: Where to record what is left out.
        zone: The zone to show times in, or None for a local clock.
        period: The period that suits the format, if the request has none.
        columns: How many columns the house will have, so that too large a one is refused before any is filled.
    """

    def __init__(
        self, request: Request, account: Account, zone: tzinfo | None, period: int | None, columns: int
    ) -> None:
        self._columns = columns
        self.account, self.zone, self.period = account, zone, request.period or period
        self._start, self._end = request.window(zone)
        self._channels: dict[str, list[_Channel]] = {}

    def add(self, name: str, chunks: Callable[[], Iterable[Readings]], log: ChangeLog | None = None) -> bool:
        """Add a channel, or a leg of one, and return whether it has any reading. One with none is no leg.

        Args:
            name: `MAINS`, or an appliance.
            chunks: Yields the readings in watts. It is called again if they prove to be far out of order.
            log: Given for a change-only log.
        """
        try:
            channel = self._resample(_ordered(chunks()), log)
        except _OutOfOrder:
            channel = self._resample(iter([_sorted(list(chunks()))]), log)
        if channel:
            self._channels.setdefault(name, []).append(channel)
            self.account.drop(channel.strays, STRAY)
            self.account.drop(channel.glitches, f"of {name} with a power that no home can draw")
        return channel is not None

    def house(self, name: str, empty: Iterable[str] = ()) -> House:
        """The house of all that was added, with the `empty` appliances unknown throughout."""
        mains = self._channels.get(MAINS)
        if not mains or not self.period:
            raise NilmError("The mains has no readings. Export a span in which the meter was running.")
        filled = [leg.bins for legs in self._channels.values() for leg in legs if len(leg.bins.watts)]
        if not any(len(leg.bins.watts) for leg in mains):
            raise NilmError(
                f"The mains has no readings in that span, only {self._span(mains)}. Change --start or --end."
            )
        first, stop = min(bins.first for bins in filled), max(bins.stop for bins in filled)
        del filled
        check_grid(stop - first, self.period, self._columns)
        self.account.readings = max(leg.readings for leg in mains)
        self.account.repeats = max(leg.repeats for leg in mains)
        interval = max(leg.interval or 0 for leg in mains)
        columns = {channel: self._sum(channel, first, stop) for channel in list(self._channels)}
        for appliance in empty:
            columns.setdefault(appliance, np.full(stop - first, np.nan, np.float32))
        total = columns.pop(MAINS)
        interval = max(interval, held_interval(total, self.period) or 0)
        start = pd.Timestamp(first * self.period, unit="s", tz=self.zone)
        return House(start, self.period, total, columns, name, interval or None)

    def _sum(self, name: str, first: int, stop: int) -> Watts:
        legs = self._channels.pop(name)
        watts = legs[0].bins.spanning(first, stop)
        for leg in legs[1:]:
            watts = watts + leg.bins.spanning(first, stop)
        if np.isnan(watts).all():
            spans = " and ".join(dict.fromkeys(self._span([leg]) for leg in legs))
            if name == MAINS:
                raise NilmError(f"The mains is never known; it has readings {spans}. Check --mains, --start and --end.")
            self.account.notices.append(f"{name} is unknown throughout this span; it has readings {spans}.")
        return watts

    def _span(self, legs: list[_Channel]) -> str:
        ends = min(leg.span[0] for leg in legs), max(leg.span[1] for leg in legs)
        return "from {} to {}".format(*(pd.Timestamp(end // SECOND, unit="s", tz=self.zone) for end in ends))

    def _resample(self, chunks: Iterator[tuple[Times, Values, int]], log: ChangeLog | None) -> _Channel | None:
        resampler, earliest, pieces, known = None, None, [], []
        counts: Counter[str] = Counter()
        for times, values, strays in chunks:
            if (impossible := glitches(values)).size:
                values = values.copy()
                values[impossible] = np.nan
            finite = np.isfinite(values)
            if resampler is None:
                detail = interval = log.interval if log else usual_interval(times)
                if not log and _FEW_READINGS < finite.sum() < len(times) / 2:
                    # Empty rows between a slow meter's readings add no detail.
                    detail = usual_interval(times[finite])
                period = self.period or natural_period(interval or (10 if log else 1))
                resampler = Resampler(period, interval or period, change_only=bool(log))
            if finite.any():
                known += [int(times[finite.argmax()]), int(times[-1 - finite[::-1].argmax()])]
            counts.update(strays=strays, readings=len(times), repeats=int((times[1:] == times[:-1]).sum()))
            counts.update(glitches=impossible.size)
            reach = round((max(GAP_SECONDS, GAP_INTERVALS * (interval or period)) + period) * SECOND)
            times, values = self._near_window(times, values, reach, log)
            if len(times):
                earliest = int(times[0]) if earliest is None else earliest
                check_grid((int(times[-1]) - earliest) // (period * SECOND), period, self._columns)
                pieces.append(resampler.push(times, values))
        if resampler is None or not known:
            return None
        self.period = period
        bins = join([*pieces, resampler.finish()])
        first = bins.first if self._start is None else max(bins.first, -(-self._start // (period * SECOND)))
        stop = bins.stop if self._end is None else min(bins.stop, -(-self._end // (period * SECOND)))
        bins = Bins(first, bins.spanning(first, max(first, stop)))
        return _Channel(bins, detail, (known[0], known[-1]), **counts)

    def _near_window(self, times: Times, values: Values, reach: int, log: ChangeLog | None) -> Readings:
        """The readings that bear on the span asked for. Any further off lie beyond a gap, or in a log still hold."""
        if log and log.end > times[-1]:
            times, values = np.append(times, log.end), np.append(values, values[-1])
        low = times[0] if self._start is None else self._start - reach
        high = times[-1] if self._end is None else self._end + reach
        first, stop = int(np.searchsorted(times, low)), int(np.searchsorted(times, high, side="right"))
        if not log or stop == 0 or first == len(times):
            return times[first:stop], values[first:stop]
        rows = slice(max(first - 1, 0), stop + 1)
        return np.clip(times[rows], low - 1, high + 1), values[rows]


def without_strays(times: Times) -> slice:
    """The rows of sorted times that are not a few readings dated years before or after the rest."""
    if not len(times) or times[-1] - times[0] < 5 * _YEAR:
        return slice(0, len(times))
    first = int(np.searchsorted(times, _CLOCK_SET)) if times[-1] > _CLOCK_SET else 0
    edges = np.r_[first, first + 1 + np.flatnonzero(np.diff(times[first:]) > 5 * _YEAR), len(times)]
    sizes = np.diff(edges)
    kept = np.flatnonzero(sizes > sizes.max() / 3)
    return slice(int(edges[kept[0]]), int(edges[kept[-1] + 1]))


def _ordered(chunks: Iterable[Readings]) -> Iterator[tuple[Times, Values, int]]:
    """Sorted chunks with their count of strays. One is always held back, for rows that come a little late."""
    chunks = (chunk for chunk in chunks if len(chunk[0]))
    opening: list[Readings] = []
    while sum(len(times) for times, _ in opening) < 2 * INTERVAL_READINGS and (chunk := next(chunks, None)):
        opening.append(chunk)
    if not opening:
        return
    held, done = _sorted(opening), None
    for chunk in chunks:
        latest = _sorted([chunk])
        if latest[0][0] < held[0][-1]:
            times, values, strays = _sorted([held[:2], chunk])
            if len(times) < 2 or (done is not None and times[0] < done):
                raise _OutOfOrder
            cut = len(times) // 2
            held, latest = (times[:cut], values[:cut], strays + held[2]), (times[cut:], values[cut:], 0)
        if latest[0][0] - held[0][-1] > 5 * _YEAR:
            raise _OutOfOrder
        yield held
        held, done = latest, held[0][-1]
    yield held


def _sorted(chunks: Sequence[Readings]) -> tuple[Times, Values, int]:
    times, values = chunks[0] if len(chunks) == 1 else map(np.concatenate, zip(*chunks, strict=True))
    times, (values,) = in_order(times, [values])
    rows = without_strays(times)
    return times[rows], values[rows], len(times) - (rows.stop - rows.start)
