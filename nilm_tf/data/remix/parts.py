"""Taking a measured house apart: a track for each appliance, and the background that is left."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from nilm_tf.appliances import lookup
from nilm_tf.data.house import House, Watts
from nilm_tf.data.remix.tracks import Track
from nilm_tf.data.splitting import usable
from nilm_tf.data.windows import Indices, bridged, runs, stretches

# Submeters and the mains disagree about when a switch happened by up to this long.
_SKEW_SECONDS = 12
# Motors draw less than this, and have a poor power factor; heaters draw more, and have none to speak of.
_MOTOR_WATTS = 500.0
_SWITCH_WATTS = 40.0


@dataclass(frozen=True)
class Parts:
    """A house whose mains is `background` plus each track's `on_mains`.

    Attributes:
        tracks: By appliance, for those with a submeter.
        truths: Their watts above standby, NaN where unknown.
        standby: Their usual watts while off.
        stretches: The gap-free spans of the mains.
        positions: The samples with a known mains and at least one known appliance.
    """

    background: Watts
    tracks: dict[str, Track]
    truths: dict[str, Watts]
    standby: dict[str, float]
    stretches: Indices
    positions: Indices

    @classmethod
    def of(cls, house: House, appliances: Sequence[str]) -> Self:
        mains = bridged(house.mains, house.period)
        names = [name for name in appliances if usable(house, [name]).any()]
        standby = {name: standby_watts(house.appliances[name]) for name in names}
        truths = {name: np.maximum(bridged(house.appliances[name], house.period) - standby[name], 0) for name in names}
        shares = _shares_of_mains(mains, [np.nan_to_num(truths[name]) for name in names], house.period)
        tracks = {
            name: Track.of(truths[name], share, house.period, lookup(name))
            for name, share in zip(names, shares, strict=True)
        }
        positions = np.flatnonzero(usable(house, appliances))
        return cls(mains - sum(shares), tracks, truths, standby, stretches(mains), positions)


def standby_watts(watts: Watts) -> float:
    """What a device draws while off: the median of its quietest fifth."""
    return max(float(np.nanpercentile(watts, 10)), 0.0)


def _shares_of_mains(mains: Watts, metered: list[Watts], period: int) -> list[Watts]:
    """What each appliance adds to the mains, which is not quite what its submeter shows.

    The mains may be apparent power, it catches inrush, and its clock differs. Subtracting the submeter would leave
    those differences in the background, as a ghost of the appliance that is labelled as something else.
    """
    from scipy import ndimage  # Slow to import, and only training needs it.

    skew = -(-_SKEW_SECONDS // period)
    shares = [_scaled_to_mains(mains, watts, skew) for watts in metered]
    rest = mains - sum(shares)
    known_rest = np.nan_to_num(rest)
    transients = known_rest - ndimage.median_filter(known_rest, 4 * skew + 1)
    switches = [ndimage.maximum_filter1d(np.abs(np.diff(watts, prepend=watts[0])), 2 * skew + 1) for watts in metered]
    largest = np.maximum(np.max(switches, axis=0), _SWITCH_WATTS)
    for share, switch in zip(shares, switches, strict=True):
        share += np.where((switch >= largest) & ~np.isnan(rest), transients, 0)
    return shares


def _scaled_to_mains(mains: Watts, metered: Watts, skew: int) -> Watts:
    """Scale a submeter by the usual ratio of the mains' steps to its own, for motor and for heater levels."""
    edges = runs(metered >= _SWITCH_WATTS).ravel()
    before, after = (np.clip(edges + offset, 0, len(mains) - 1) for offset in (-skew - 1, skew))
    levels, steps = np.abs(metered[after] - metered[before]), np.abs(mains[after] - mains[before])
    metered_levels, mains_levels = [0.0], [0.0]
    for low, high in ((_SWITCH_WATTS, _MOTOR_WATTS), (_MOTOR_WATTS, np.inf)):
        chosen = (levels >= low) & (levels < high) & ~np.isnan(steps)
        if chosen.sum() >= 5:
            metered_levels.append(float(np.median(levels[chosen])))
            mains_levels.append(
                metered_levels[-1] * float(np.clip(np.median(steps[chosen] / levels[chosen]), 0.8, 1.8))
            )
    excess = np.interp(metered, metered_levels, np.subtract(mains_levels, metered_levels))
    return metered + excess.astype(np.float32)
