"""Finding the spans in which an appliance runs."""

import numpy as np

from nilm_tf.appliances import Appliance
from nilm_tf.data.house import Watts
from nilm_tf.data.windows import Indices, runs


def find_activations(watts: Watts, period: float, appliance: Appliance, *, complete: bool = False) -> Indices:
    """The `[start, stop)` of each activation, as rows, by the rule of Kelly and Knottenbelt (2015).

    Power at or above the threshold is on. Pauses under the minimum are bridged, then runs under the minimum dropped.

    Args:
        watts: The appliance's power.
        period: Seconds per sample.
        appliance: The threshold and the minimum durations.
        complete: Keep only activations that are known throughout, and seen to start and to end.
    """
    spans = runs(watts >= appliance.running_watts)
    if not len(spans):
        return spans
    apart = (spans[1:, 0] - spans[:-1, 1]) * period >= appliance.min_off_seconds
    spans = np.column_stack([spans[np.r_[True, apart], 0], spans[np.r_[apart, True], 1]])
    spans = spans[(spans[:, 1] - spans[:, 0]) * period >= appliance.min_on_seconds]
    if not complete:
        return spans
    seen = [
        start > 0 and stop < len(watts) and not np.isnan(watts[start - 1 : stop + 1]).any() for start, stop in spans
    ]
    return spans[np.array(seen, bool)]
