"""How much detail readings really have, where their spacing misleads."""

import numpy as np

from nilm_tf.data.resampling import SECOND, Times, Values

COARSEST_SECONDS = 60
"""Beyond this, a kettle or a microwave falls between two readings."""


def held_interval(watts: Values, period: int) -> float | None:
    """The seconds between the readings of a coarse meter, if this grid only repeats them.

    Such values change on a steady beat, to many different levels. A flat series or a square wave does not count.
    """
    known = watts[: 2**20][~np.isnan(watts[: 2**20])]
    changes = np.flatnonzero(known[1:] != known[:-1])
    lengths = np.diff(changes)
    held = lengths[lengths > 1]
    # A reading that changes inside a bin gives that one bin a value of its own.
    blended = len(lengths) - len(held)
    if len(held) < 8 or blended > len(held) + 1 or len(np.unique(known[changes])) < 6:
        return None
    beat = int(np.quantile(held, 0.25, method="lower"))
    seconds = (beat + round(blended / len(held))) * period
    off_beat = np.abs(held - np.round(held / beat) * beat) > np.round(held / beat)
    steady = (np.abs(held - beat) <= 1).mean() >= 0.6 and off_beat.mean() <= 0.1
    return seconds if steady and seconds > COARSEST_SECONDS else None


def polling_interval(times: Times) -> float | None:
    """The seconds between a meter's looks at the value, from the sorted times at which it logged a change.

    The shortest silences show it. Long ones that keep no beat only mean that the load was steady.
    """
    silences = np.diff(times) / SECOND
    silences = silences[silences > 0]
    if not len(silences):
        return None
    shortest = float(np.quantile(silences, 0.1, method="lower"))
    on_beat = (silences <= 1.1 * shortest).sum()
    return shortest if shortest <= COARSEST_SECONDS or on_beat >= max(3, len(silences) / 2) else None
