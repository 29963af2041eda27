"""A home's power on a regular time grid."""

import hashlib
import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import numpy.typing as npt
import pandas as pd

from nilm_tf.data.resampling import SECOND, check_grid, check_period, resample
from nilm_tf.errors import NilmError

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

    def __post_init__(self) -> None:
        mains = _as_watts(self.mains, "mains")
        appliances = {name: _as_watts(watts, name) for name, watts in self.appliances.items()}
        for name, watts in appliances.items():
            if name in ("time", "mains"):
                raise NilmError(f"An appliance cannot be called {name!r}. Give it another name.")
            if len(watts) != len(mains):
                raise NilmError(
                    f"{name} has {len(watts):,} samples and the mains has {len(mains):,}. "
                    "Put them on one grid, with NaN where a value is unknown."
                )
        object.__setattr__(self, "start", pd.Timestamp(self.start))
        object.__setattr__(self, "period", check_period(self.period))
        object.__setattr__(self, "mains", mains)
        object.__setattr__(self, "appliances", appliances)

    @classmethod
    def from_pandas(
        cls,
        data: pd.Series | pd.DataFrame,
        period: int | None = None,
        *,
        name: str = "house",
        mains: str | Sequence[str] | None = None,
        unit: str | None = None,
        timezone: str | None = None,
    ) -> "House":
        """Resample timed readings, which may be irregular and in any order, by the rules for a file.

        Args:
            data: The mains as a Series indexed by time, or a DataFrame of the mains and any submeters.
            period: Seconds per bin. By default, the usual interval between readings.
            name: What messages call this house.
            mains: The column, or the columns to sum, where their names do not say.
            unit: The unit of columns that state none, if it is not watts.
            timezone: The zone of timestamps that have none.
        """
        from nilm_tf.data.readers import read_pandas  # The readers build on this module.

        return read_pandas(data, period, name=name, mains=mains, unit=unit, timezone=timezone)

    def __len__(self) -> int:
        return len(self.mains)

    def __getitem__(self, samples: slice) -> "House":
        """A span of consecutive samples, sharing this house's memory."""
        if not isinstance(samples, slice) or samples.step not in (None, 1):
            raise TypeError("A House takes a span of samples, as in house[:100]. For a submeter, use house.appliances.")
        first, _, _ = samples.indices(len(self))
        return replace(
            self,
            start=self.start + pd.Timedelta(seconds=first * self.period),
            mains=self.mains[samples],
            appliances={name: watts[samples] for name, watts in self.appliances.items()},
        )

    @property
    def end(self) -> pd.Timestamp:
        """When the last bin ends."""
        return self.start + pd.Timedelta(seconds=len(self) * self.period)

    @property
    def index(self) -> pd.DatetimeIndex:
        """Each bin's label."""
        return pd.date_range(self.start, periods=len(self), freq=f"{self.period}s", name="time")

    @property
    def resolution(self) -> float:
        """The seconds of detail that the mains really has."""
        return max(self.period, self.reading_interval or 0)

    def to_frame(self, *, copy: bool = True) -> pd.DataFrame:
        """A column for the mains and each appliance, indexed by time. Without `copy`, editing it edits the house."""
        return pd.DataFrame({"mains": self.mains, **self.appliances}, index=self.index, copy=copy)

    def resample(self, period: int) -> "House":
        """This house on a grid of `period` seconds. A finer grid repeats values, and keeps the `resolution`."""
        if check_period(period) == self.period:
            return self
        if not len(self):
            return replace(self, period=period)
        check_grid(len(self) * self.period // period, period, 1 + len(self.appliances))
        times = self.start.value + np.arange(len(self), dtype=np.int64) * (self.period * SECOND)
        mains = resample(times, self.mains, period, self.period)
        return replace(
            self,
            start=pd.Timestamp(mains.first * period, unit="s", tz=self.start.tz),
            period=period,
            mains=mains.watts,
            appliances={
                name: resample(times, watts, period, self.period).watts for name, watts in self.appliances.items()
            },
            reading_interval=self.resolution,
        )

    def checksum(self) -> str:
        """The SHA-256 of the grid and its values, whatever file, name or column order they came with."""
        digest = hashlib.sha256(f"{self.start.value} {self.period} {len(self)}".encode())
        for name, watts in [("mains", self.mains), *sorted(self.appliances.items())]:
            digest.update(repr(name).encode())
            # NaN has many bit patterns and zero has two.
            digest.update(np.where(np.isnan(watts), np.nan, watts + 0).astype("<f4").tobytes())
        return digest.hexdigest()

    def __repr__(self) -> str:
        return f"<House {self._headline()}; {', '.join(['mains', *self.appliances])}>"

    def _repr_html_(self) -> str:
        columns = {"mains": self.mains, **self.appliances}
        table = pd.DataFrame(
            [(watts.mean(), watts.max(), 100 * watts.notna().mean()) for watts in map(pd.Series, columns.values())],
            index=list(columns),
            columns=["mean (W)", "peak (W)", "known (%)"],
        )
        return f"<p>{html.escape(self._headline())}</p>{table.to_html(float_format='{:,.1f}'.format, na_rep='')}"

    def _headline(self) -> str:
        return f"{self.name}: {len(self):,} samples at {self.period} s, from {self.start} to {self.end}"


def _as_watts(values: npt.ArrayLike, name: str) -> Watts:
    with np.errstate(over="ignore"):
        watts = np.asarray(values, np.float32)
    if watts.ndim != 1:
        raise NilmError(f"{name} has shape {watts.shape}. Give one value a sample.")
    infinite = np.isinf(watts)
    return np.where(infinite, np.float32(np.nan), watts) if infinite.any() else watts
