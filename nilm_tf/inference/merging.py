"""Averaging overlapping windows. This knows no model."""

from collections.abc import Iterable

import numpy as np

from nilm_tf.data.house import Watts
from nilm_tf.data.windows import Indices


def covering_windows(spans: Indices, window: int, stride: int) -> tuple[Indices, Indices]:
    """The starts and bounds of all windows that touch a stretch, on a grid aligned to its first sample."""
    lead = (window - 1) // stride * stride
    starts = [np.arange(low - lead, high, stride) for low, high in spans]
    return np.concatenate(starts), np.repeat(spans, [len(each) for each in starts], axis=0)


def average_overlaps(windows: Iterable[Watts], starts: Indices, bounds: Indices, samples: int) -> Watts:
    """Each sample's mean over the windows that cover it within their bounds; NaN where none does."""
    totals, count_changes = np.zeros(samples), np.zeros(samples + 1, np.int32)
    for values, start, (low, high) in zip(windows, starts, bounds, strict=True):
        first, last = max(start, low), min(start + len(values), high)
        totals[first:last] += values[first - start : last - start]
        count_changes[first] += 1
        count_changes[last] -= 1
    counts = np.cumsum(count_changes[:-1])
    return np.divide(totals, counts, out=np.full(samples, np.nan), where=counts > 0).astype(np.float32)
