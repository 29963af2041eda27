"""Kelly and Knottenbelt's training data: measured activations, placed in windows or added up into aggregates."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from nilm_tf.appliances import APPLIANCES, lookup
from nilm_tf.data.activations import find_activations
from nilm_tf.data.batches import Batch, WindowBatches
from nilm_tf.data.house import House, Watts
from nilm_tf.data.scaling import Scaling
from nilm_tf.data.windows import Indices, bridged, cut, joined

TARGET_CHANCE = 0.5
DISTRACTOR_CHANCE = 0.25
_FEWEST_WHOLE = 5


class Activations:
    """One appliance's complete activations in some houses.

    Attributes:
        watts: The houses' submeters, end to end.
        spans: The `[start, stop)` of each activation in `watts`, as rows.
    """

    def __init__(self, houses: Sequence[House], appliance: str) -> None:
        metered = [house for house in houses if appliance in house.appliances]
        self.watts = joined(bridged(house.appliances[appliance], house.period) for house in metered)
        self.spans = find_activations(self.watts, metered[0].period, lookup(appliance), complete=True)

    def __len__(self) -> int:
        return len(self.spans)

    def overlapping(self, rng: Generator, count: int, window: int) -> tuple[Indices, Indices]:
        """Random activations' spans, and for each the start of a window that holds at least one of its samples."""
        spans = self.spans[rng.integers(len(self), size=count)]
        return spans, rng.integers(spans[:, 0] - window + 1, spans[:, 1])

    def scattered(self, rng: Generator, count: int, window: int, chance: float) -> Watts:
        """Windows of zeros, each with this chance of holding all or part of one activation."""
        windows, held = np.zeros((count, window), np.float32), rng.random(count) < chance
        if len(self):
            spans, starts = self.overlapping(rng, held.sum(), window)
            windows[held] = cut(self.watts, starts, window, spans, 0.0)
        return windows

    def cycles(self, rng: Generator, count: int, window: int) -> Watts:
        """Windows of zeros that each hold one whole activation, anywhere.

        Activations longer than the window are left out; if that leaves too few, they are cut short instead.
        """
        if not len(self):
            return np.zeros((count, window), np.float32)
        fitting = self.spans[self.spans[:, 1] - self.spans[:, 0] <= window]
        spans = rng.choice(fitting if len(fitting) >= min(_FEWEST_WHOLE, len(self)) else self.spans, count)
        starts = rng.integers(np.minimum(spans[:, 1] - window, spans[:, 0]), spans[:, 0], endpoint=True)
        return cut(self.watts, starts, window, spans, 0.0)


class MixedBatches:
    """Batches of real and synthetic windows for one appliance, shaped and scaled like those of `WindowBatches`.

    Half of the real windows overlap an activation, and the rest lie anywhere. A synthetic aggregate is a sum of
    activations: the appliance's with a chance of a half, and each other usual appliance's with a chance of a quarter.

    Args:
        houses: Houses at one period. Those without the appliance lend their others to the synthetic aggregates.
        appliance: The target's name.
        window: Samples per window.
        scaling: Applied to the mains and the target.
        seed: Fixes the batches.
    """

    def __init__(self, houses: Sequence[House], appliance: str, window: int, scaling: Scaling, seed: int = 0) -> None:
        metered = [house for house in houses if appliance in house.appliances]
        self.real = WindowBatches(metered, appliance, window, scaling, whole_window=True)
        self.activations = Activations(metered, appliance)
        others = [name for name in APPLIANCES if any(name in house.appliances for house in houses)]
        self.distractors = [Activations(houses, name) for name in others if name != appliance]
        self.window = window
        self.scaling = scaling
        self.seed = seed

    def batch(self, step: int, size: int, synthetic_share: float = 0.5) -> Batch:
        """The batch for a training step, real windows first. It depends on nothing but its arguments and the seed."""
        rng, synthetic = np.random.default_rng([self.seed, step]), round(size * synthetic_share)
        parts = self._real(rng, size - synthetic), self._synthetic(rng, synthetic)
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _real(self, rng: Generator, count: int) -> Batch:
        usable = self.real.midpoints
        midpoints, held = rng.choice(usable, count), rng.random(count) < TARGET_CHANCE
        if len(self.activations):
            wanted = self.activations.overlapping(rng, held.sum(), self.window)[1] + self.window // 2
            midpoints[held] = usable.take(np.searchsorted(usable, wanted), mode="clip")
        return self.real.around(midpoints)

    def _synthetic(self, rng: Generator, count: int) -> Batch:
        target = self.activations.scattered(rng, count, self.window, TARGET_CHANCE)
        mains = sum((other.scattered(rng, count, self.window, DISTRACTOR_CHANCE) for other in self.distractors), target)
        return {"mains": self.scaling.scale_mains(mains)[..., None], "target": self.scaling.scale_target(target)}
