"""Gap-free stretches of a series, and windows cut from them on demand."""

from collections.abc import Iterable

import numpy as np
import numpy.typing as npt
from numpy.lib.stride_tricks import sliding_window_view

from nilm_tf.data.house import Watts

Indices = npt.NDArray[np.int64]


def runs(flags: npt.NDArray[np.bool_]) -> Indices:
    """The `[start, stop)` of each run of true values, as rows."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def stretches(watts: Watts) -> Indices:
    """The `[start, stop)` of each run of known values, as rows."""
    return runs(~np.isnan(watts))


def bridged(watts: Watts, period: float) -> Watts:
    """Hold the last value over unknown spells too short to be gaps, so that a dropout costs a model no context."""
    spells = runs(np.isnan(watts))
    lengths = spells[:, 1] - spells[:, 0]
    short = (spells[:, 0] > 0) & (spells[:, 1] < len(watts)) & (lengths <= longest_dropout(period))
    if not short.any():
        return watts
    filled = watts.copy()
    filled[np.flatnonzero(np.isnan(watts))[np.repeat(short, lengths)]] = np.repeat(
        watts[spells[short, 0] - 1], lengths[short]
    )
    return filled


def longest_dropout(period: float) -> int:
    """The most unknown samples in a row that are not a gap: the silence is at most 180 s or three periods."""
    return max(int(180 // period), 3) - 1


def joined(series: Iterable[Watts]) -> Watts:
    """Several series end to end, with an unknown sample after each so that no stretch joins two."""
    return np.concatenate([part for watts in series for part in (watts, np.full(1, np.nan, np.float32))])


def enclosing(spans: Indices, positions: Indices) -> Indices:
    """For each position, the row of `spans` that holds it."""
    return spans[np.searchsorted(spans[:, 0], positions, side="right") - 1]


def cut(series: Watts, starts: Indices, length: int, bounds: Indices, fill: float | None = None) -> Watts:
    """Windows of `series` that never reach past their own stretch.

    Args:
        series: The values.
        starts: Each window's first index. It may lie outside the stretch, or the series.
        length: Samples per window.
        bounds: Each window's stretch, as a `[start, stop)` row.
        fill: The value outside the stretch. By default the stretch's nearest value is held.
    """
    inside = (starts >= bounds[:, 0]) & (starts + length <= bounds[:, 1])
    if inside.size and inside.all():
        return sliding_window_view(series, length)[starts]
    windows = np.empty((len(starts), length), np.float32)
    if inside.any():
        windows[inside] = sliding_window_view(series, length)[starts[inside]]
    for row in np.flatnonzero(~inside):
        start, (low, high) = starts[row], bounds[row]
        first, last = min(max(low - start, 0), length), min(max(high - start, 0), length)
        windows[row, :first] = series[low] if fill is None else fill
        windows[row, first:last] = series[start + first : start + last]
        windows[row, last:] = series[high - 1] if fill is None else fill
    return windows
