"""From mains watts to every appliance's watts."""

import math
from collections.abc import Sequence

import numpy as np

from nilm_tf.data.house import Watts
from nilm_tf.data.windows import bridged, stretches
from nilm_tf.inference.packing import Reach
from nilm_tf.inference.sliding import SlidingNetwork
from nilm_tf.models.architecture import Architecture
from nilm_tf.models.scaled_network import ScaledNetwork
from nilm_tf.threads import side_by_side

# Small enough that the passes over a piece find it in the processor's cache.
_PIECE_SAMPLES = 1 << 15


class Estimator:
    """A trained model's networks, as one function of an array at the model's period.

    Attributes:
        reach: The mains samples that any estimate depends on.
    """

    def __init__(self, architecture: Architecture, networks: Sequence[ScaledNetwork], period: int) -> None:
        self.period = period
        self.networks = [SlidingNetwork(architecture, scaled) for scaled in networks]
        reaches = [network.reach for network in self.networks]
        self.reach = Reach(
            max(reach.before for reach in reaches),
            max(reach.after for reach in reaches),
            math.lcm(*(reach.stride for reach in reaches)),
        )

    def __call__(self, mains: Watts, every: int = 1, capped: bool = True) -> Watts:
        """Watts shaped `(appliances + 1, time)`; the last row is the rest of the mains. NaN where the mains is.

        Args:
            mains: Watts, none negative.
            every: Estimate only samples whose index is a multiple of this, and leave the others NaN.
            capped: Scale the estimates down wherever they would add up to more than the mains.
        """
        context = bridged(mains, self.period)
        spans = stretches(context)
        rows = np.cumsum([0, *(len(network.scaled.appliances) for network in self.networks)])
        watts = np.zeros((rows[-1] + 1, len(mains)), np.float32)
        if len(spans):
            for network, first, last in zip(self.networks, rows, rows[1:], strict=False):
                network.estimate(context, spans, watts[first:last], every)
        pieces = (slice(start, start + _PIECE_SAMPLES) for start in range(0, len(mains), _PIECE_SAMPLES))
        side_by_side(lambda piece: _share_out(mains[piece], watts[:, piece], capped), pieces)
        if every > 1:
            watts[:, np.arange(len(mains)) % every > 0] = np.nan
        return watts


def _share_out(mains: Watts, watts: Watts, capped: bool) -> None:
    appliances, other = watts[:-1], watts[-1]
    np.maximum(appliances, 0, out=appliances)
    if capped:
        # A millionth is left over, so that float32 rounding cannot lift the sum above the mains.
        room = mains * np.float32(1 - 1e-6)
        appliances *= room / np.maximum(appliances.sum(axis=0), np.maximum(room, np.float32(1e-30)))
    else:
        appliances[:, np.isnan(mains)] = np.nan
    np.subtract(mains, appliances.sum(axis=0), out=other)
