"""Figures of a home's power and energy."""

from collections.abc import Mapping
from datetime import datetime, tzinfo

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, DayLocator, date2num
from matplotlib.figure import Figure

from nilm_tf.data.house import House
from nilm_tf.data.usage import daily_energy
from nilm_tf.errors import NilmError
from nilm_tf.plots.style import GREY, INK, colour, legend, literal, panels, title

Moment = str | datetime | None

_MOST_COLUMNS = 1500


def plot_estimates(
    house: House, estimates: pd.DataFrame | Mapping[str, pd.DataFrame], start: Moment = None, end: Moment = None
) -> Figure:
    """The mains, then a panel per appliance with its estimate over its submeter, if it has one.

    A long span is thinned to each column's lowest and highest value, so no peak is lost.

    Args:
        house: The mains and any submeters.
        estimates: Watts by appliance, indexed by time; or several such tables by name, to compare them.
        start: The first time shown. Without a zone, it is on the house's clock.
        end: The time at which to stop.
    """
    named = {"estimate": estimates} if isinstance(estimates, pd.DataFrame) else estimates
    measured = _between(house.to_frame(), start, end)
    if measured.empty:
        raise NilmError(f"{house.name} has no samples there. Choose times from {house.start} to {house.end}.")
    names = dict.fromkeys(name for table in named.values() for name in table if name not in ("mains", "other"))
    figure, grid = panels(1 + len(names), row_inches=1.15, sharex=True)
    for axes, name in zip(grid.flat, ["mains", *names], strict=True):
        title(axes, name)
        axes.set_ylabel("W")
        if name == "mains":
            axes.plot(*_thinned(measured[name]), color=INK, linewidth=0.7, drawstyle="steps-post")
            continue
        if name in measured:
            axes.fill_between(*_thinned(measured[name]), step="post", color=GREY, linewidth=0.7, label="submeter")
        for position, (label, table) in enumerate(named.items()):
            if name in table:
                line = _thinned(_between(table[name], start, end))
                axes.plot(*line, color=colour(position), linewidth=0.8, drawstyle="steps-post", label=literal(label))
        # Lifting zero off the axis line lets "off" be told from "unknown".
        top = max(axes.get_ylim()[1], 10)
        axes.set_ylim(-0.04 * top, top)
    _date_axis(grid[-1, 0], AutoDateLocator(tz=house.start.tz), house.start.tz)
    figure.align_ylabels()
    legend(figure, grid.flat)
    return figure


def plot_daily_energy(estimates: pd.DataFrame, period: float) -> Figure:
    """Each day's kWh, stacked by appliance."""
    energy = daily_energy(estimates, period).fillna(0)
    figure, grid = panels(1, row_inches=2.8)
    axes, floor, days = grid[0, 0], np.zeros(len(energy)), date2num(energy.index)
    for position, (name, kwh) in enumerate(energy.items()):
        style = {"color": GREY if name == "other" else colour(position), "label": literal(name)}
        if len(energy) <= 60:
            axes.bar(days, kwh, bottom=floor, **style)
        else:
            axes.stairs(floor + kwh, np.append(days, days[-1] + 1) - 0.5, baseline=floor, fill=True, **style)
        floor = floor + kwh.to_numpy()
    axes.set_ylabel("Energy (kWh per day)")
    _date_axis(axes, DayLocator() if len(energy) <= 14 else AutoDateLocator(), None)
    legend(figure, [axes])
    return figure


def _between(table: pd.DataFrame | pd.Series, start: Moment, end: Moment) -> pd.DataFrame | pd.Series:
    if start is not None:
        table = table[_not_before(table.index, start)]
    return table if end is None else table[~_not_before(table.index, end)]


def _not_before(index: pd.DatetimeIndex, moment: str | datetime) -> np.ndarray:
    try:
        time = pd.Timestamp(moment)
    except ValueError as error:
        raise NilmError(f"Cannot read {moment!r} as a time. Write it like 2024-01-31 18:00.") from error
    if time.tz is None or index.tz is None:
        return index.tz_localize(None) >= time.tz_localize(None)
    return index >= time


def _thinned(watts: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Matplotlib's dates, and the values to draw at them."""
    times, values = watts.index.to_numpy("datetime64[ms]"), watts.to_numpy(float)
    if len(values) <= 2 * _MOST_COLUMNS:
        return date2num(times), values
    firsts = np.linspace(0, len(values), _MOST_COLUMNS, endpoint=False).astype(int)
    extremes = np.column_stack([np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)])
    middles = (firsts + np.append(firsts[1:], len(values))) // 2
    return date2num(times[np.column_stack([firsts, middles]).ravel()]), extremes.ravel()


def _date_axis(axes: Axes, locator: AutoDateLocator | DayLocator, zone: tzinfo | None) -> None:
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, tz=zone))
    axes.xaxis.get_offset_text().set_fontsize(9)
