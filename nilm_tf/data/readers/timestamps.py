"""Timestamps as people and meters write them."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC, date, tzinfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nilm_tf.data.readers.cells import Cells, distinct, is_text
from nilm_tf.data.readers.zones import HOUR, NO_TIME, fixed_offset, zone_named
from nilm_tf.data.resampling import SECOND, Times
from nilm_tf.errors import NilmError

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_DATE = (
    rf"(?:[a-z]{{3,9}},? )??(?P<date>\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{{4}}|\d\d)"
    rf"|{_DAY}[- /]?{_MONTH},?[- /]?(?:\d{{4}}|\d\d)|{_MONTH}[- /]{_DAY},?[- /]\d{{4}}|\d{{4}}[- /]{_MONTH}[- /]\d\d?)"
)
_TO_CLOCK = r"(?:[t ,_@-]+| at )"
_COMPACT = r"(20\d\d)(0[1-9]|1[0-2])([0-3]\d)[Tt _-]?([0-2]\d)([0-5]\d)([0-5]\d)?"
_BEFORE_COLON = re.compile(rf"{_DATE}(?:{_TO_CLOCK}(?P<hour>\d\d?))?", re.IGNORECASE)
_AFTER_COLON = (
    r"(?i)^(?P<minute>[0-5]\d)(?::(?P<second>(?:[0-5]\d|60)(?:[.,]\d+)?))?[\s\p{Zs}]*(?P<half>[ap]\.?m\b\.?)?\s*"
    r"(?P<zone>(?:[a-z]{1,5})?\s*(?:[+-][\d:]+)?)(?:\s*[(\[].*|\s[a-z]{3,5})?$"
)
_GROUPED = r"1(?:[,. ]\d{3}){3,4}"  # Unix time in a spreadsheet's number format.
_SPELLINGS = {
    "datetime": rf"{_DATE}{_TO_CLOCK}\d\d?[:.]\d\d(?:[:.]\d\d)?(?:[.,]\d+)?(?:\s?[a-z(\[+-][^,;|\t]*)?|{_COMPACT}Z?",
    "date": _DATE,
    "unix": r"(?:[12]\d{9}|[6-9]\d{8})(?:\d{3}){0,3}(?:[.,]\d+)?|1\.\d+e\+?(?:0?9|12|15|18)|" + _GROUPED,
    "serial": r"[3-5]\d{4}(?:[.,]\d+)?",
    "clock": r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]\.?m\.?)?(?: ?z| ?[+-][\d:]+)?",
}
_SPREADSHEET_DAYS_TO_1970 = 25569
_LATEST_SECONDS = 7e9


@dataclass(frozen=True)
class DateOrder:
    """Whether the day comes first in a date such as 01/04/2026.

    Attributes:
        stated: What the user says. A date that does not fit is refused.
        usual: What the format has, unless the dates show otherwise.
    """

    stated: bool | None = None
    usual: bool | None = None


def spelling(cell: str) -> str | None:
    """How a cell spells a time, if it does: `datetime`, `date`, `unix`, a spreadsheet's `serial`, or `clock`."""
    text = unicodedata.normalize("NFKC", cell).strip()
    matches = (kind for kind, pattern in _SPELLINGS.items() if re.fullmatch(pattern, text, re.IGNORECASE))
    return next(matches, None) if len(text) < 100 else None


def parse_times(cells: Cells, kind: str, order: DateOrder) -> tuple[Times, tzinfo | None]:
    """Each cell's time, or `NO_TIME`; and the zone to show them in, or None if they are a local clock's.

    Args:
        cells: Timestamps, numbers or text.
        kind: Their `spelling`.
        order: What is known of the order of day and month.
    """
    if pa.types.is_timestamp(cells.type):
        ticks = cells.cast(pa.int64()).fill_null(NO_TIME).to_numpy()
        scale = {"s": SECOND, "ms": 10**6, "us": 10**3, "ns": 1}[cells.type.unit]
        limit = int(_LATEST_SECONDS * SECOND) // scale
        if ticks.min(initial=0) < -limit or ticks.max(initial=0) > limit:
            ticks = np.where((ticks < -limit) | (ticks > limit), NO_TIME, ticks * scale)
        elif scale > 1:
            ticks = ticks * scale
        return ticks, zone_named(cells.type.tz) if cells.type.tz else None
    if kind == "serial":
        # A spreadsheet saves few enough digits to move a time by tens of milliseconds.
        return from_unix(np.round((_numbers(cells) - _SPREADSHEET_DAYS_TO_1970) * 86400, 1)), None
    if kind == "unix":
        numbers = _numbers(cells)
        for _ in ("milliseconds", "microseconds", "nanoseconds"):
            numbers = np.where(numbers > 1e11, numbers / 1000, numbers)
        return from_unix(numbers), UTC
    text = cells.cast(pa.string())
    for zone in ("UTC", None):
        try:
            text[:1].cast(pa.timestamp("ns", zone))  # Failing on every row is slow, so one row goes first.
            return parse_times(text.cast(pa.timestamp("ns", zone)), kind, order)
        except pa.ArrowInvalid:
            continue
    return _from_text(text.fill_null(""), order)


def from_unix(seconds: np.ndarray) -> Times:
    """Unix seconds as nanoseconds, to the microsecond that float64 holds."""
    with np.errstate(invalid="ignore", over="ignore"):
        microseconds = seconds * 1e6
        times = np.rint(microseconds, out=microseconds).astype(np.int64)
    times *= 1000
    if not -_LATEST_SECONDS < seconds.min(initial=0) <= seconds.max(initial=0) < _LATEST_SECONDS:
        times[~(np.abs(seconds) < _LATEST_SECONDS)] = NO_TIME
    return times


def _numbers(cells: Cells) -> np.ndarray:
    if is_text(cells):
        text = pc.utf8_normalize(cells, "NFKC")
        if pc.any(grouped := pc.match_substring_regex(text, f"^{_GROUPED}$")).as_py():
            text = pc.if_else(grouped, pc.replace_substring_regex(text, r"\D", ""), text)
        text = pc.replace_substring(text, ",", ".")
        cells = pc.if_else(pc.match_substring_regex(text, r"^\d+(\.\d*)?([eE]\+?\d+)?$"), text, None)
    return cells.cast(pa.float64(), safe=False).to_numpy()


def _from_text(text: Cells, order: DateOrder) -> tuple[Times, tzinfo | None]:
    """Cut at the first colon: a year has only thousands of distinct left parts, and of right parts."""
    if not pc.any(pc.match_substring(text, ":")).as_py():
        text = pc.replace_substring_regex(text, f"^{_COMPACT}", r"\1-\2-\3 \4.\5.\6")
        text = pc.replace_substring_regex(text, r"([Tt ]\d\d?)\.(\d\d)(?:\.(\d\d)|\.?)([^\d]|$)", r"\1:\2:\3\4")
        text = pc.replace_substring_regex(text, r":(\D|$)", r"\1")
    text = pc.if_else(pc.match_substring(text, ":"), text, pc.binary_join_element_wise(text, "00", ":"))
    halves = pc.split_pattern(text, ":", max_splits=1)
    (lefts, left), (rights, right) = (distinct(pc.list_element(halves, side)) for side in (0, 1))

    matches = [_BEFORE_COLON.fullmatch(part) for part in lefts.to_pylist()]
    dates = [match["date"].lower() if match else "" for match in matches]
    hours = np.array([int(match["hour"] or 0) if match else 99 for match in matches], np.int64)[left]
    parts = pc.extract_regex(rights, _AFTER_COLON)
    minute, second, half, zone = (part.fill_null("") for part in parts.flatten())
    seconds = np.nan_to_num(_numbers(pa.chunked_array([minute]))) * 60
    seconds += np.nan_to_num(_numbers(pa.chunked_array([second])))
    morning, evening = (pc.starts_with(half, letter, ignore_case=True).to_numpy(False)[right] for letter in "ap")
    readable = (hours <= 24) & parts.is_valid().to_numpy(False)[right]
    hours = np.where(morning | evening, hours % 12 + 12 * evening, hours)
    clock = hours * HOUR + from_unix(seconds)[right]

    def placed(day_first: bool) -> Times:
        midnights = {one: _midnight(one, day_first) for one in set(dates)}
        days = np.array([midnights[one] for one in dates], np.int64)[left]
        return np.where(readable & (days != NO_TIME), days + clock, NO_TIME)

    day_first = _day_first(set(dates), order)
    times = _continuous(placed(True), placed(False), dates) if day_first is None else placed(day_first)

    zones, which = distinct(pa.chunked_array([zone]))
    offsets = pd.to_timedelta([fixed_offset(name.strip()) for name in zones.to_pylist()]).as_unit("ns").asi8
    offsets, known = offsets[which][right], times != NO_TIME
    zoned = known & (offsets != NO_TIME)
    if not zoned.any():
        return times, None
    if (zoned != known).any():
        raise NilmError(
            f"Some times have a zone, such as {text[int(zoned.argmax())].as_py()!r}, and some have none, such as "
            f"{text[int((zoned != known).argmax())].as_py()!r}. Write them all one way."
        )
    return np.where(known, times - offsets, NO_TIME), UTC


def _short_dates(dates: set[str]) -> list[re.Match[str]]:
    """The dates whose day and month are both numbers that come before the year."""
    return [match for one in sorted(dates) if (match := re.fullmatch(r"(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d+)", one))]


def _day_first(dates: set[str], order: DateOrder) -> bool | None:
    """Whether the day comes first, or None if the dates alone do not tell."""
    short, day_first = _short_dates(dates), order.stated
    by_day = next((match[0] for match in short if int(match[1]) > 12 >= int(match[3])), None)
    by_month = next((match[0] for match in short if int(match[3]) > 12 >= int(match[1])), None)
    if by_day and by_month:
        raise NilmError(f"{by_day} has the day first and {by_month} the month first. Write every date one way.")
    if (by_day and day_first is False) or (by_month and day_first):
        right = "--day-first" if by_day else "--month-first"
        raise NilmError(f"The date {by_day or by_month} does not fit the order asked for. Give {right}.")
    if day_first is not None:
        return day_first
    if by_day and all(match[2] == "-" and len(match[4]) == 2 and int(match[4]) <= 31 for match in short):
        raise NilmError(f"{by_day} may start with the day or the year. Give --day-first, or write four-digit years.")
    if by_day or by_month:
        return bool(by_day)
    # No country writes the month first with dots.
    return True if all(match[2] == "." or int(match[1]) == int(match[3]) for match in short) else order.usual


def _continuous(by_day: Times, by_month: Times, dates: list[str]) -> Times:
    """The one reading of the dates under which the meter runs on through a midnight."""

    def crosses_midnight(times: Times) -> bool:
        hours = np.unique(times[times != NO_TIME] // HOUR)
        return bool(((np.diff(hours) == 1) & (hours[1:] % 24 == 0)).any())

    fitting = [times for times in (by_day, by_month) if crosses_midnight(times)]
    if len(fitting) == 1:
        return fitting[0]
    example = next(match[0] for match in _short_dates(set(dates)) if int(match[1]) != int(match[3]))
    raise NilmError(f"The date {example} can be read two ways. Give --day-first or --month-first.")


def _midnight(text: str, day_first: bool) -> int:
    numbers = re.findall(r"\d+", text)
    named = [number for number, month in enumerate(_MONTHS, 1) if month in text]
    if not numbers:
        return NO_TIME
    if len(numbers[0]) == 4:
        year, month, day = numbers[0], (named or numbers[1:])[0], numbers[-1]
    elif named:
        year, month, day = numbers[-1], named[0], numbers[0]
    else:
        year, month, day = numbers[2], numbers[day_first], numbers[not day_first]
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
    try:
        seconds = (date(century + int(year), int(month), int(day)) - date(1970, 1, 1)).days * 86400
    except ValueError:
        return NO_TIME
    return seconds * SECOND if abs(seconds) < _LATEST_SECONDS else NO_TIME
