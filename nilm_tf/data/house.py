"""A home's power on a regular time grid."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import numpy.typing as npt
import pandas as pd

Watts = npt.NDArray[np.float32]


@dataclass(frozen=True, eq=False, repr=False)
class House:
    """Mains and any submeters as float32 watts on one grid. NaN means unknown, never off.

    Attributes:
        start: The label of the first bin. Without a zone, it is the meter's own clock.
        period: Seconds per bin. Bin `i` covers `[start + i * period, start + (i + 1) * period)`.
        mains: The whole home's power.
        appliances: Each submeter's power, by name.
        name: What messages call this house.
        reading_interval: Usual seconds between the meter's own readings, if known. A finer grid adds no detail.
    """

    start: pd.Timestamp
    period: int
    mains: Watts
    appliances: Mapping[str, Watts] = field(default_factory=dict)
    name: str = "house"
    reading_interval: float | None = None

    def __len__(self) -> int:
        return len(self.mains)

    def __getitem__(self, samples: slice) -> "House":
        """A span of consecutive samples, sharing this house's memory."""
        first, _, _ = samples.indices(len(self))
        return replace(
            self,
            start=self.start + pd.Timedelta(seconds=first * self.period),
            mains=self.mains[samples],
            appliances={name: watts[samples] for name, watts in self.appliances.items()},
        )

    @property
    def index(self) -> pd.DatetimeIndex:
        """Each bin's label."""
        return pd.date_range(self.start, periods=len(self), freq=f"{self.period}s", name="time")

    @property
    def resolution(self) -> float:
        """The seconds of detail that the mains really has."""
        return max(self.period, self.reading_interval or 0)

    def to_frame(self) -> pd.DataFrame:
        """A column for the mains and for each appliance, indexed by time."""
        return pd.DataFrame({"mains": self.mains, **self.appliances}, index=self.index, copy=False)
