"""Cutting a table into one series of readings for each sensor."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo

import numpy as np
import pyarrow as pa

from nilm_tf.data.readers.account import Account
from nilm_tf.data.readers.cells import (
    HEAD_ROWS,
    Cells,
    Numbers,
    RawTable,
    decimal_mark,
    is_number,
    is_unknown,
    parse_numbers,
)
from nilm_tf.data.readers.clock import Clock
from nilm_tf.data.readers.columns import GENERIC_RANK, Column, describe
from nilm_tf.data.readers.grid import STRAY, without_strays
from nilm_tf.data.readers.layouts import Layout, matches
from nilm_tf.data.readers.request import Request
from nilm_tf.data.readers.sensors import Rows, split_sensors
from nilm_tf.data.readers.timestamps import DateOrder
from nilm_tf.data.readers.zones import HOUR, NO_TIME, check_no_repeated_hour, to_utc, zone_in
from nilm_tf.data.resampling import Times
from nilm_tf.data.writing import from_text
from nilm_tf.errors import NilmError


@dataclass(frozen=True, eq=False)
class Series:
    """One sensor's readings, in time order and in their own unit.

    Attributes:
        column: What its name says.
        names: The names that `--mains` may call it by.
        times: When it was read.
        numbers: What was read.
    """

    column: Column
    names: frozenset[str]
    times: Times
    numbers: Numbers


def tidy_names(table: RawTable) -> list[str]:
    """The column names, without the marks that a spreadsheet or a keyboard leaves."""
    return [" ".join(unicodedata.normalize("NFKC", from_text(name)).split()) for name in table.names]


def split_series(
    table: RawTable, layout: Layout, clock: Clock, house: int | None, request: Request, account: Account
) -> tuple[list[Series], tzinfo | None]:
    """Load the columns that may matter, and return their series with the zone of their times."""
    free = [place for place in range(len(table.names)) if place not in clock.positions]
    units = [place for place in free if re.fullmatch(r"units?|uom|unit.of.measure\w*", table.names[place].lower())][:1]
    keys = [place for place in free if place not in clock.spare and _is_key(table, layout, clock, place)]
    keys = [place for place in keys if place not in units]
    for place in keys + units:
        account.use(table.names[place], "ignored", "names each row's sensor" if place in keys else "gives the unit")
    rest = [place for place in free if place not in keys + units]
    columns = _value_columns(table, layout, clock, rest, house, request, account, by_row=bool(keys))

    places = [*clock.positions, *keys, *units, *columns]
    cells = dict(zip(places, table.load(places), strict=True))
    date_order = DateOrder(request.day_first, layout.day_first)
    times, zone = clock.read([cells[place] for place in clock.positions], date_order, account)
    _check_repeated_headers(table, cells, times, clock)
    local = zone is None
    zone = zone or zone_in(clock.name) or request.zone
    decimal = decimal_mark(cells[place] for place in columns) or table.decimal

    # A key that never changes names the sensor only if the one column of values does not.
    nameless = len(columns) == 1 and all(column.rank == GENERIC_RANK for column in columns.values())
    found = []
    for sensor in split_sensors(
        [(table.names[place], cells[place]) for place in keys],
        cells[units[0]] if units else None,
        times != NO_TIME,
        nameless=nameless,
    ):
        own_times, order = _place(times[sensor.rows], zone if local else None, local, account)
        for place, plain in columns.items():
            column = sensor.column(layout.plain_name(table.names[place], house) or "", plain, nameless=nameless)
            names = {column.name, column.appliance, sensor.name, plain.name, str(place + 1)}
            own = cells[place] if isinstance(sensor.rows, slice) else cells[place].take(sensor.rows)
            in_cells = _has_units(table, place) and not column.unit
            numbers = parse_numbers(own, decimal, None if in_cells else column.unit or request.unit)
            numbers = replace(numbers, values=numbers.values[order])
            column = column.in_unit(numbers.unit) if in_cells else column
            found.append(Series(column, frozenset(map(str.lower, names)), own_times, numbers))
    return found, request.zone or zone


def _has_units(table: RawTable, place: int) -> bool:
    return any(re.search(r"\d\s?[km]?(w|wh|va|watts?)$", cell, re.IGNORECASE) for cell in table.head[place])


def _is_text(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if not is_unknown(cell)]
    return bool(filled) and sum(map(is_number, filled)) < len(filled) / 4


def _is_key(table: RawTable, layout: Layout, clock: Clock, place: int) -> bool:
    """Whether a column says which sensor each row belongs to: by its name, or by telling apart rows with one time."""
    name, cells = table.names[place], table.head[place]
    if layout.marks:
        return matches(layout.series, name)
    times = list(zip(*(table.head[position] for position in clock.positions), strict=True))
    few = len(set(cells)) <= len(cells) / 2
    if matches(layout.series, name) and few and (_is_text(cells) or re.search("id$", name, re.IGNORECASE)):
        return True
    telling = len(set(times)) <= 0.6 * len(times) and len(set(zip(times, cells, strict=True))) >= 0.9 * len(times)
    return few and telling and (_is_text(cells) or matches(layout.series, name))


def _value_columns(
    table: RawTable,
    layout: Layout,
    clock: Clock,
    places: Sequence[int],
    house: int | None,
    request: Request,
    account: Account,
    *,
    by_row: bool,
) -> dict[int, Column]:
    """The columns worth loading. The account says why each of the others is not."""
    asked = {name.lower() for name in request.mains}
    headless = not any(table.names)
    columns = {}
    for place in places:
        name = table.names[place] or f"column {place + 1}"
        plain = layout.plain_name(table.names[place], house)
        column = replace(describe(name if plain is None else plain), name=name)
        if not table.names[place]:
            column = Column(name, f"column_{place + 1}", not_power=None if headless else "has no name")
        if asked & {name.lower(), column.appliance, str(place + 1)}:
            reason = None
        elif place in clock.spare:
            reason = "another time"
        elif _is_text(table.head[place]) and not (column.says_power or layout.change_only or (by_row and layout.marks)):
            reason = "text"
        else:
            reason = column.not_power or ("not a reading of power" if plain is None else None)
        if reason is None:
            columns[place] = column
        elif table.names[place] or any(table.head[place]):
            account.use(name, "ignored", reason)
    if not by_row and (asked or any(column.rank is not None for column in columns.values())):
        for place, column in list(columns.items()):
            named = asked & {column.name.lower(), column.appliance, str(place + 1)}
            if column.rank is None and not named and not request.wants(column.appliance):
                account.use(columns.pop(place).name, "ignored", "not asked for")
    return columns


def _check_repeated_headers(table: RawTable, cells: dict[int, Cells], times: Times, clock: Clock) -> None:
    """Refuse files that were joined end to end, if their columns differ."""
    rows = np.flatnonzero(times == NO_TIME)[:1000]
    if not len(rows):
        return
    texts = {place: column.take(rows).cast(pa.string()).to_pylist() for place, column in cells.items()}
    name = table.names[clock.positions[0]].lower()
    for row, cell in enumerate(texts[clock.positions[0]]):
        if name and (cell or "").lower() == name:
            for place, column in texts.items():
                if from_text(column[row] or "").lower() != table.names[place].lower():
                    raise NilmError(
                        f"A second header has {column[row]!r} where the first has {table.names[place]!r}. "
                        "Give each table a file of its own."
                    )


def _place(times: Times, zone: tzinfo | None, local: bool, account: Account) -> tuple[Times, Rows]:
    """Sorted times, as instants if `zone` is their clock's, and the rows that they came from."""
    opening = times[:HEAD_ROWS]
    if not (opening % (24 * HOUR)).any() and len(np.unique(opening)) <= len(opening) / 2 > 0:
        raise NilmError("Its rows have dates but no times of day. Write each in one cell, like 2026-01-15 12:00:00.")
    if len(times) > 3 and times[0] == times[-1] and (times == times[0]).all():
        raise NilmError("Every row has the same time, as when a spreadsheet rounds it. Export the file again.")
    if zone:
        times = to_utc(times, zone)
    elif local:
        check_no_repeated_hour(times)
    order = None if (times[1:] >= times[:-1]).all() else np.argsort(times, kind="stable")
    times = times if order is None else times[order]
    unplaced = int(np.searchsorted(times, NO_TIME, side="right"))
    account.drop(unplaced, "that cannot be placed around a change of the clocks")
    kept = without_strays(times[unplaced:])
    account.drop(len(times) - unplaced - (kept.stop - kept.start), STRAY)
    kept = slice(unplaced + kept.start, unplaced + kept.stop)
    return times[kept], kept if order is None else order[kept]
