"""Shuffled batches of windows for one appliance, cut on demand."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from nilm_tf.appliances import lookup
from nilm_tf.data.house import House
from nilm_tf.data.scaling import Scaling
from nilm_tf.data.windows import bridged, cut, enclosing, joined, stretches

Batch = dict[str, np.ndarray]


class WindowBatches:
    """A window around every sample at which the mains and the appliance are known.

    A batch has `mains`, shaped `(batch, window, 1)`, and `target`, which is NaN where unknown. Both are scaled.

    Args:
        houses: Houses at one period, each with the appliance.
        appliance: The target's name.
        window: Samples per window.
        scaling: Applied to both.
        whole_window: Whether the target is the whole window, rather than its midpoint.
        seed: Fixes the order.
    """

    def __init__(
        self, houses: Sequence[House], appliance: str, window: int, scaling: Scaling, whole_window: bool, seed: int = 0
    ) -> None:
        self.window = window
        self.scaling = scaling
        self.whole_window = whole_window
        self.seed = seed
        self.mains = joined(bridged(house.mains, house.period) for house in houses)
        self.target = joined(house.appliances[appliance] for house in houses)
        self.target[np.isnan(joined(house.mains for house in houses))] = np.nan
        self.stretches = stretches(self.mains)
        self.midpoints = np.flatnonzero(~np.isnan(self.target)).astype(np.int32)  # Half the memory, over years.
        self.active = np.flatnonzero(self.target >= lookup(appliance).running_watts)
        self._order = lru_cache(maxsize=1)(self._shuffled)

    def __len__(self) -> int:
        return len(self.midpoints)

    def _shuffled(self, repetition: int) -> np.ndarray:
        return np.random.default_rng([self.seed, 0, repetition]).permutation(self.midpoints)

    def around(self, midpoints: np.ndarray) -> Batch:
        """The windows centred on these samples."""
        starts, bounds = midpoints - self.window // 2, enclosing(self.stretches, midpoints)
        mains = cut(self.mains, starts, self.window, bounds)
        whole = self.whole_window
        target = cut(self.target, starts, self.window, bounds, np.nan) if whole else self.target[midpoints, None]
        return {"mains": self.scaling.scale_mains(mains)[..., None], "target": self.scaling.scale_target(target)}

    def batch(self, step: int, size: int, active_share: float = 0.0) -> Batch:
        """The batch for a training step. It depends on nothing but its arguments and the seed."""
        active = round(size * active_share) if len(self.active) else 0
        repetition, offset = divmod(step * (size - active), len(self))
        in_order = self._order(repetition).take(np.arange(offset, offset + size - active), mode="wrap")
        oversampled = np.random.default_rng([self.seed, 1, step]).choice(self.active, active)
        return self.around(np.concatenate([in_order, oversampled]))

    def even_sample(self, size: int, limit: int | None = None) -> Iterator[Batch]:
        """Full batches of evenly spaced windows: about `limit` of them, or all."""
        count = -(-min(limit or len(self), len(self)) // size) * size
        for indices in (np.arange(count) * len(self) // count).reshape(-1, size):
            yield self.around(self.midpoints[indices])
