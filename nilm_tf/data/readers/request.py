"""What the caller asked a reader for."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, tzinfo

import pandas as pd

from nilm_tf.appliances import canonical_name
from nilm_tf.data.readers.units import Unit, unit_named
from nilm_tf.data.readers.zones import zone_named
from nilm_tf.data.resampling import check_period
from nilm_tf.errors import NilmError

Names = str | Iterable[str]
Moment = str | datetime


@dataclass(frozen=True)
class Request:
    """The arguments of `read`, checked."""

    period: int | None = None
    appliances: frozenset[str] | None = None
    mains: tuple[str, ...] = ()
    unit: Unit | None = None
    zone: tzinfo | None = None
    day_first: bool | None = None
    start: pd.Timestamp | None = None
    end: pd.Timestamp | None = None

    @classmethod
    def of(
        cls,
        period: int | None = None,
        *,
        appliances: Names | None = None,
        mains: Names | None = None,
        unit: str | None = None,
        timezone: str | tzinfo | None = None,
        day_first: bool | None = None,
        start: Moment | None = None,
        end: Moment | None = None,
    ) -> "Request":
        """Check the arguments as a user gives them."""
        if unit is not None and not unit_named(unit):
            raise NilmError(f"{unit!r} is not a unit of power or energy. Give --unit W, kW, Wh or kWh.")
        return cls(
            period=None if period is None else check_period(period),
            appliances=None if appliances is None else frozenset(map(canonical_name, _listed(appliances))),
            mains=_listed(mains or ()),
            unit=unit_named(unit) if unit else None,
            zone=zone_named(timezone) if isinstance(timezone, str) else timezone,
            day_first=day_first,
            start=_moment(start, "--start"),
            end=_moment(end, "--end"),
        )

    def wants(self, appliance: str) -> bool:
        """Whether this submeter is to be read."""
        return self.appliances is None or canonical_name(appliance) in self.appliances

    def window(self, zone: tzinfo | None) -> tuple[int | None, int | None]:
        """`start` and `end` in nanoseconds, for data in `zone`."""
        start, end = (_nanoseconds(moment, zone) for moment in (self.start, self.end))
        if start is not None and end is not None and start >= end:
            raise NilmError(f"--start {self.start} is not before --end {self.end}. Give an earlier start.")
        return start, end


def _listed(names: Names) -> tuple[str, ...]:
    items = names.split(",") if isinstance(names, str) else map(str, names)
    return tuple(dict.fromkeys(name.strip() for name in items if name.strip()))


def _moment(value: Moment | None, option: str) -> pd.Timestamp | None:
    if value is None:
        return None
    moment = pd.to_datetime(value, format="ISO8601", errors="coerce")
    if pd.isna(moment) or not 1700 < moment.year < 2200:
        raise NilmError(f"Cannot read {option} {value!r}. Write it year first: 2026-01-15, or 2026-01-15T18:30.")
    return moment


def _nanoseconds(moment: pd.Timestamp | None, zone: tzinfo | None) -> int | None:
    if moment is None:
        return None
    if moment.tz is None:
        return moment.tz_localize(zone, ambiguous=True, nonexistent="shift_forward").value
    if zone is None:
        raise NilmError(f"{moment} has a zone and the data's clock has none. Leave the zone out, or give --timezone.")
    return moment.value
