"""Estimating a sample before all the mains that it depends on has arrived."""

import numpy as np

from nilm_tf.data.house import Watts
from nilm_tf.data.windows import Indices, bridged, cut, enclosing, longest_dropout, stretches
from nilm_tf.inference.estimator import Estimator

_BLOCK_SAMPLES = 1 << 19


def estimate_early(estimator: Estimator, mains: Watts, positions: Indices, lookahead: int) -> Watts:
    """For each position, what `estimator` gives there if the mains ends `lookahead` samples later.

    Returns:
        Watts shaped `(appliances + 1, positions)`.
    """
    reach, context = estimator.reach, bridged(mains, estimator.period)
    lookahead = min(lookahead, reach.after)
    columns = np.flatnonzero(~np.isnan(mains[positions]))
    points = positions[columns]
    low, high = enclosing(stretches(context), points).T
    low = low + np.maximum(points - reach.before - low, 0) // reach.stride * reach.stride
    bounds = np.stack([low, np.minimum(high, points + lookahead + 1)], axis=1)

    # Each point gets its own copy of what it may see, with a gap after it. The points fall `pitch` apart, so one call
    # serves many, and a window-to-point model runs only their windows.
    lead = reach.before + reach.stride
    pitch = lead + lookahead + longest_dropout(estimator.period) + 2
    outputs = sum(len(network.scaled.appliances) for network in estimator.networks) + 1
    watts = np.full((outputs, len(positions)), np.nan, np.float32)
    count = max(_BLOCK_SAMPLES // pitch, 1)
    for first in range(0, len(points), count):
        rows = slice(first, first + count)
        copies = cut(context, points[rows] - lead, pitch, bounds[rows], fill=np.nan)
        series = np.pad(copies.ravel(), (pitch - lead, 0), constant_values=np.nan)
        watts[:, columns[rows]] = estimator(series, every=pitch)[:, pitch::pitch]
    return watts
