"""The one reader of tables, whoever wrote them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nilm_tf.data.detail import polling_interval
from nilm_tf.data.house import House
from nilm_tf.data.readers.account import Account
from nilm_tf.data.readers.cells import RawTable
from nilm_tf.data.readers.clock import find_clock
from nilm_tf.data.readers.columns import GENERATION
from nilm_tf.data.readers.grid import MAINS, ChangeLog, Grid, Readings
from nilm_tf.data.readers.layouts import Layout, recognise
from nilm_tf.data.readers.request import Request
from nilm_tf.data.readers.roles import choose_mains, has_readings
from nilm_tf.data.readers.series import Series, split_series, tidy_names
from nilm_tf.data.readers.submeters import choose_submeters, submeter_unit
from nilm_tf.data.readers.units import (
    LEAST_PEAK_WATTS,
    MOST_WATTS,
    WATT,
    Unit,
    counter_to_watts,
    energy_to_watts,
    is_counter,
    looks_like_volts,
    typical_peak,
)
from nilm_tf.data.readers.zones import HOUR
from nilm_tf.data.resampling import SECOND, usual_interval
from nilm_tf.errors import NilmError


def read_table(table: RawTable, name: str, number: int | None, request: Request, account: Account) -> House:
    """The house in a table.

    Args:
        table: Its cells.
        name: The house's name.
        number: The house's number in its data set, if the file's name gives one.
        request: What to read, and what the user says of the table.
        account: Filled in with what was understood.
    """
    table = replace(table, names=tidy_names(table))
    layout = recognise(table.names)
    account.format = f"{layout.name} ({table.format})" if layout.marks else f"{table.format} table"
    if layout.plugs and number not in layout.plugs:
        account.notices.append("the plugs have no names, since the file's name gives no house, as House_2.csv does.")
    clock = find_clock(table, layout)
    account.use(clock.name, "time")
    found, zone = split_series(table, layout, clock, number, request, account)
    if layout.hourly_statistics:
        found = [_without_statistics(series, account) for series in found]

    generates = any(use.detail == GENERATION for use in account.columns)
    mains = choose_mains(found, request.mains, energy=bool(request.unit and request.unit.energy), generates=generates)
    legs = [leg for leg, _ in mains]
    if not request.unit:
        _check_watts([leg for leg in legs if not leg.column.unit and has_readings(leg)])
    # What `convert` writes is read back whole, even a plug that is never known or never over a watt.
    written_here = list(table.names[:2]) == ["time", MAINS]
    others = [series for series in found if series not in legs]
    if not any(table.names):
        others = [replace(series, column=replace(series.column, not_power="has no name")) for series in others]
    submeters = choose_submeters(others, legs, request, account, trusted=written_here)

    grid = Grid(request, account, zone, layout.period, 1 + len(submeters))
    end = max(int(series.times[-1]) for series in found if len(series.times))
    counters = layout.counters
    for channel, series, sign in [(MAINS, *leg) for leg in mains] + [
        (one.column.appliance, one, 1) for one in submeters
    ]:
        column, numbers = series.column, series.numbers
        unit = column.unit or ((request.unit or WATT) if channel == MAINS else submeter_unit(series, request, account))
        counter = unit.energy and has_readings(series) and _is_counter(series, unit, layout, counters)
        counters = counters or counter
        readings = _in_watts(series, unit, sign, counter, clock.marks_ends) if has_readings(series) else None
        log = ChangeLog(polling_interval(series.times), end) if layout.change_only else None
        if readings and grid.add(channel, [readings].copy, log):
            detail = channel if channel != MAINS else "subtracted" if sign < 0 else "summed" if len(mains) > 1 else ""
            symbol = unit.symbol + (", running total" if counter else " a row" if unit.energy else "")
            account.use(column.name, MAINS if channel == MAINS else "appliance", detail, symbol)
        else:
            account.use(column.name, "ignored", "no readings")
        if numbers.unreadable and readings:
            account.notices.append(
                f"{numbers.unreadable:,} of the cells of {column.name!r} are unknown, since they are not numbers, "
                f"such as {numbers.example!r}."
            )
    empty = [one.column.appliance for one in submeters if written_here and not one.numbers.unreadable]
    return grid.house(name, empty)


def _check_watts(legs: Sequence[Series]) -> None:
    """Refuse a mains that states no unit, unless it is plausible as a home's watts."""
    if not legs:
        return
    leg = max(legs, key=lambda one: typical_peak(one.numbers.values))
    column, values = leg.column, leg.numbers.values
    peak = typical_peak(values)
    if column.energy:
        raise NilmError(f"{column.name!r} is energy in no stated unit. Give --unit Wh or --unit kWh.")
    if 0 < peak < LEAST_PEAK_WATTS or (peak > MOST_WATTS and np.nanmedian(values) > MOST_WATTS):
        raise NilmError(
            f"{column.name!r} states no unit, and values that reach {peak:,.6g} are implausible as a home's watts. "
            "Give --unit kW, or W, Wh or kWh."
        )
    if not column.says_power and len(values) >= 100 and looks_like_volts(values):
        raise NilmError(f"{column.name!r} states no unit, and looks like volts. If it is power, give --unit W.")
    known = values[np.isfinite(values)]
    steps = np.diff(known)
    if len(steps) and (steps >= 0).all():
        # A name that says power is overruled only by a long and uneven rise.
        uneven = len(np.unique(steps.round(2))) >= 20
        if uneven or (not column.says_power and (steps > 0).sum() >= 4 and known[-1] < 2 * known[0]):
            raise NilmError(
                f"{column.name!r} states no unit and only ever rises, as a meter's total does. "
                "Give --unit kWh, or Wh or W."
            )


def _is_counter(series: Series, unit: Unit, layout: Layout, others_are: bool | None) -> bool:
    if layout.counters is not None or layout.change_only:
        return layout.change_only or bool(layout.counters)
    values = series.numbers.values
    # A total that stands still, as an idle appliance's does, is known only by the company it keeps.
    never_falls = bool(others_are) and not (np.diff(values) < 0).any()
    return never_falls or is_counter(series.times, values * unit.scale)


def _in_watts(series: Series, unit: Unit, sign: int, counter: bool, marks_ends: bool) -> Readings:
    times, values = series.times, series.numbers.values
    if unit.scale != 1:
        values = values * unit.scale
    if counter:
        times, values = counter_to_watts(times, values)
    elif unit.energy:
        values = energy_to_watts(times, values)
    if marks_ends and not counter:
        times = times - round((usual_interval(times) or 0) * SECOND)
    return times, values if sign > 0 else -np.abs(values)


def _without_statistics(series: Series, account: Account) -> Series:
    """Drop the rows on the hour that lead a sensor's readings. With no readings after them, they are all there is."""
    times = series.times
    count = int((times % HOUR != 0).argmax()) if len(times) else 0
    if not (np.diff(times[:count]) == HOUR).any():
        return series
    if times[count] - times[count - 1] <= 60 * SECOND:
        count -= 1  # A reading that happens to fall on the hour.
    account.drop(count, "of hourly statistics, which are not readings")
    return replace(series, times=times[count:], numbers=replace(series.numbers, values=series.numbers.values[count:]))
