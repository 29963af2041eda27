"""Where solar generation hides the loads from the mains meter."""

import numpy as np
import numpy.typing as npt

from nilm_tf.data.house import House
from nilm_tf.data.windows import runs

EXPORT_WATTS = 10
"""Less export than this is a clamp's zero error."""
EXPORT_SECONDS = 120
"""An episode with less export than this in all, or with a single sample, is a glitch."""
CLOUD_SECONDS = 6 * 3600
"""Exports closer than this belong to one day. A night is longer."""
DAYLIGHT_MARGIN_SECONDS = 2 * 3600
"""Panels generate for about this long before they first outrun the loads, and after they last do."""


def hidden_by_generation(house: House) -> npt.NDArray[np.bool_]:
    """Whether each sample's mains is net of evident generation, so that it says little about the loads.

    Negative mains is export. Each day that exports is hidden from two hours before its first export until two hours
    after its last. A negative glitch hides only itself. Generation that never outruns the loads cannot be seen.
    """
    hidden = house.mains < -EXPORT_WATTS
    if not hidden.any():
        return hidden
    spans = runs(hidden)
    lengths = spans[:, 1] - spans[:, 0]
    days = np.flatnonzero((spans[1:, 0] - spans[:-1, 1]) * house.period > CLOUD_SECONDS) + 1
    margin = DAYLIGHT_MARGIN_SECONDS // house.period
    for day, samples in zip(np.split(spans, days), np.split(lengths, days), strict=True):
        # A finer grid repeats one reading, so a lone reading can fill several samples.
        sustained = samples * house.period > house.resolution + house.period / 2
        if samples[sustained].sum() * house.period >= EXPORT_SECONDS:
            hidden[max(day[0, 0] - margin, 0) : day[-1, 1] + margin] = True
    return hidden
