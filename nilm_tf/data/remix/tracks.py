"""One device's power, ready to be added to another home."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

import numpy as np
from numpy.random import Generator

from nilm_tf.appliances import Appliance
from nilm_tf.data.activations import find_activations
from nilm_tf.data.house import Watts
from nilm_tf.data.windows import Indices

# A device that runs for more of the time than this, such as a fridge, is in every window of its home.
_CONTINUOUS_DUTY = 0.15
_BRIEF_SECONDS = 600
# More activations of one device add little variety, so its weight stops growing here.
_ENOUGH_ACTIVATIONS = 25


class Rhythm(Enum):
    """How a device is used: all day like a fridge, for minutes like a kettle, or in long cycles like a washer."""

    CONTINUOUS = auto()
    BRIEF = auto()
    LONG = auto()


@dataclass(frozen=True)
class Track:
    """A device's power above standby, with 0 where it is unknown.

    Attributes:
        metered: What its submeter shows.
        on_mains: What it adds to the mains.
        activations: The spans in which it runs.
        headroom: How many times stronger a device of its kind could be.
    """

    metered: Watts
    on_mains: Watts
    activations: Indices
    rhythm: Rhythm
    headroom: float

    @classmethod
    def of(cls, metered: Watts, on_mains: Watts, period: int, appliance: Appliance) -> Self:
        activations = find_activations(metered, period, appliance)
        lengths = activations[:, 1] - activations[:, 0]
        if len(lengths) >= 5 and lengths.sum() > _CONTINUOUS_DUTY * np.isfinite(metered).sum():
            rhythm = Rhythm.CONTINUOUS
        else:
            rhythm = Rhythm.BRIEF if 2 * (lengths * period < _BRIEF_SECONDS).sum() > len(lengths) else Rhythm.LONG
        level = np.percentile(metered[metered >= appliance.running_watts], 80) if len(lengths) else np.inf
        headroom = max(appliance.max_watts / float(level), 1)
        known = np.nan_to_num(metered)
        return cls(known, known if on_mains is metered else np.nan_to_num(on_mains), activations, rhythm, headroom)

    @property
    def weight(self) -> float:
        """How often to draw on this track, relative to others."""
        return min(len(self.activations), _ENOUGH_ACTIVATIONS) ** 0.5

    def excerpt(self, rng: Generator, length: int, time_spread: float, at: float) -> Indices:
        """Positions of a window whose sample `at` is the middle of an activation, played faster or slower."""
        speed = time_spread ** rng.uniform(-1, 1)
        start, stop = self.activations[rng.integers(len(self.activations))]
        first = (start + stop) / 2 - at * speed
        return (first + np.arange(length) * speed).astype(np.int64)
