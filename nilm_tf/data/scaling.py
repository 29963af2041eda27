"""Between watts and the numbers that a network sees."""

from dataclasses import dataclass
from typing import Any, Self

from nilm_tf.appliances import MAINS_MEAN_WATTS, MAINS_STD_WATTS, lookup


@dataclass(frozen=True)
class Scaling:
    """An offset and a spread for the mains and for the target. The defaults leave watts as they are.

    The methods take NumPy arrays, or any tensor with the same operators.

    Attributes:
        mains_mean: Subtracted from the mains; None subtracts each window's own mean.
    """

    mains_mean: float | None = 0.0
    mains_std: float = 1.0
    target_mean: float = 0.0
    target_std: float = 1.0

    @classmethod
    def published(cls, appliance: str) -> Self:
        """Table 1 of the attention paper."""
        target = lookup(appliance)
        return cls(MAINS_MEAN_WATTS, MAINS_STD_WATTS, target.mean_watts, target.std_watts)

    def scale_mains(self, windows: Any) -> Any:
        """Scale watts whose last axis is time."""
        centre = windows.mean(axis=-1, keepdims=True) if self.mains_mean is None else self.mains_mean
        return (windows - centre) / self.mains_std

    def scale_target(self, watts: Any) -> Any:
        return (watts - self.target_mean) / self.target_std

    def to_watts(self, outputs: Any) -> Any:
        return outputs * self.target_std + self.target_mean
