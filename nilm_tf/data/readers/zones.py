"""Time zones, and the hour that a local clock repeats."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import numpy.typing as npt
import pandas as pd

from nilm_tf.data.resampling import GAP_INTERVALS, GAP_SECONDS, SECOND, Times, usual_interval
from nilm_tf.errors import NilmError

NO_TIME = np.iinfo(np.int64).min
"""Stands for a timestamp that is missing or cannot be placed. It is NumPy's NaT."""
HOUR = 3600 * SECOND

_QUARTER = HOUR // 4  # Every zone changes its offset on a quarter hour.
_OFFSET = re.compile(r"(?:UTC|GMT|Z)?\s*(?:([+-])([01]?\d)(?::?([0-5]\d))?)?", re.IGNORECASE)


def fixed_offset(text: str) -> timedelta | None:
    """The offset that `Z`, `UTC`, `+01:00` or `GMT-5` stands for."""
    match = _OFFSET.fullmatch(text) if text else None
    if not match:
        return None
    return timedelta(hours=int(match[2] or 0), minutes=int(match[3] or 0)) * (-1 if match[1] == "-" else 1)


def zone_named(name: str) -> tzinfo:
    """The zone with this name, in any letter case, or this fixed offset."""
    offset = fixed_offset(name.strip())
    if offset is not None:
        return timezone(offset) if offset else UTC
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        for known in available_timezones():
            if known.lower() == name.strip().lower():
                return ZoneInfo(known)
    raise NilmError(f"{name!r} is not a time zone. Give --timezone a name such as Europe/London, or UTC.")


def zone_in(header: str) -> tzinfo | None:
    """The zone that a time column's name states, as in `Time (America/New_York)` or `utc_time`."""
    place = r"(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Canada|Etc|Europe|Indian|Pacific|US)/[\w/+-]+"
    header = re.sub(r"(?<=\()[^()]*/[^()]*", lambda name: name[0].strip().replace(" ", "_"), header)
    match = re.search(rf"{place}|(?<![a-z])(?:UTC|GMT)(?![a-z])(?: ?[+-][\d:]+)?", header, re.IGNORECASE)
    return zone_named(match[0]) if match else None


def to_utc(clock: Times, zone: tzinfo) -> Times:
    """The instants of local times, given in the file's order, which tells the two passes of a repeated hour apart.

    A time that cannot be placed becomes `NO_TIME`.
    """
    rows, quarters = pd.factorize(clock // _QUARTER)
    local = pd.DatetimeIndex((quarters * _QUARTER).view("M8[ns]"))
    early, late = (
        local.tz_localize(zone, ambiguous=np.full(len(local), summer), nonexistent="NaT").asi8
        for summer in (True, False)
    )
    early, late = np.minimum(early, late), np.maximum(early, late)
    instants = clock + np.where(early == NO_TIME, 0, early - local.asi8)[rows]
    skipped = (early == NO_TIME)[rows]
    if skipped.sum() > HOUR // _QUARTER:  # A bill may list the skipped hour's rows. A meter cannot have read then.
        raise NilmError(
            f"{pd.Timestamp(clock[skipped][0])} never happened in {zone}, where the clocks went forward. "
            "If the meter's clock ignores summer time, give --timezone a fixed offset, such as UTC or UTC+1."
        )
    instants[skipped] = NO_TIME
    twice = np.flatnonzero((early != late)[rows])
    if len(twice) and not _runs_forward(clock):
        twice = twice[::-1]
    days = clock[twice] // (24 * HOUR)
    for day in np.unique(days):
        hour = twice[days == day]
        second = _second_pass(clock[hour])
        instants[hour] = NO_TIME if second is None else instants[hour] + second * (late - early)[rows[hour]]
    return instants


def _second_pass(clock: Times) -> npt.NDArray[np.bool_] | None:
    """Which readings of a repeated hour came after the clocks went back, if their order tells."""
    steps = np.diff(clock)
    backs = np.flatnonzero(steps < -60 * SECOND)
    if len(backs) > 1:
        return None
    if len(backs):
        return np.arange(len(clock)) > backs[0]
    again = np.r_[False, steps == 0]
    return again if 2 * again.sum() == len(clock) else np.zeros(len(clock), bool)


def _runs_forward(clock: Times) -> bool:
    return bool((clock[1:] > clock[:-1]).sum() >= (clock[1:] < clock[:-1]).sum())


def check_no_repeated_hour(clock: Times) -> None:
    """Refuse local times, in the file's order, that pass through one night hour twice."""
    if (clock[1:] > clock[:-1]).all():
        return
    clock = clock if _runs_forward(clock) else clock[::-1]
    ordered = np.sort(clock)
    slack = max(GAP_SECONDS, GAP_INTERVALS * (usual_interval(ordered) or 0)) * SECOND
    steps, hours = np.diff(clock), clock // HOUR
    backs = np.flatnonzero(steps < -60 * SECOND)
    suspects = []
    if len(backs) <= 1 + len(clock) / 100:  # In a shuffled file a step back says nothing.
        backs = backs[hours[backs] == hours[backs + 1]]
        whole = (steps[backs] + HOUR <= slack) & np.isin(hours[backs] % 24, (23, 0, 1, 2, 3))
        suspects += list(hours[backs][whole | _clocks_may_change(hours[backs])])
    # Once a file is sorted, the hour shows only as timestamps that come in pairs there and not around it.
    paired, pairs = np.unique(ordered[1:][np.diff(ordered) == 0] // HOUR, return_counts=True)
    rows = np.searchsorted(ordered, (paired + 1) * HOUR) - np.searchsorted(ordered, paired * HOUR)
    doubled = paired[pairs >= 0.4 * rows]
    alone = ~np.isin(doubled - 1, doubled) & ~np.isin(doubled + 1, doubled)
    suspects += list(doubled[alone & _clocks_may_change(doubled)])
    if suspects:
        raise NilmError(
            f"The clock passes twice through the hour from {pd.Timestamp(suspects[0] * HOUR)}, as it does when summer "
            "time ends. Give its zone, such as --timezone Europe/London."
        )


def _clocks_may_change(hours: Times) -> npt.NDArray[np.bool_]:
    """Whether each hour is in a Sunday's small hours, in the autumn of either hemisphere."""
    when = pd.DatetimeIndex((hours * HOUR).view("M8[ns]"))
    return np.asarray((when.day_of_week == 6) & (when.hour < 4) & when.month.isin((3, 4, 9, 10, 11)))
