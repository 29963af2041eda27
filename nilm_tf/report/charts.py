"""The geometry of the report's charts, whose size does not grow with the number of samples."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nilm_tf.data.house import House
from nilm_tf.data.windows import runs

HEIGHT = 200
_MOST_COLUMNS = 1100
_MOST_BARS = 100
_COLUMN_SECONDS = (30, 60, 120, 300, 600, 1800, 3600, 10800, 86400)


@dataclass(frozen=True)
class Lane:
    """One series as SVG paths in a box `width` by `HEIGHT`, whose upper edge stands for `top`."""

    name: str
    width: int
    top: float
    area: str
    truth: str
    unknown: str


@dataclass(frozen=True)
class Timeline:
    """Lanes on one time axis. Each tick is a percentage of the width, with its label."""

    lanes: list[Lane]
    ticks: list[tuple[float, str]]
    column_seconds: int


@dataclass(frozen=True)
class Bars:
    """Mean kWh per day in groups of `days`, as a row per bar that is indexed by its first date."""

    energy: pd.DataFrame
    days: int
    top: float


def timeline(house: House, estimates: Mapping[str, np.ndarray]) -> Timeline:
    """The mains and each estimate, as means over columns of a round duration."""
    needed = len(house) * house.period / _MOST_COLUMNS
    seconds = next((choice for choice in _COLUMN_SECONDS if choice >= needed), needed)
    block = math.ceil(seconds / house.period)
    lanes = [
        lane(name, watts, house.appliances.get(name), block)
        for name, watts in {"mains": house.mains, **estimates}.items()
    ]
    return Timeline(lanes, _ticks(house.start, lanes[0].width * block * house.period), block * house.period)


def lane(name: str, watts: np.ndarray, truth: np.ndarray | None = None, block: int = 1) -> Lane:
    """The means of each `block` of samples, with the submeter's on the same scale if there is one."""
    means = _block_means(watts, block)
    true = np.empty(0) if truth is None else _block_means(truth, block)
    top = round_up(np.nanmax(np.concatenate([means, true, [10]])))
    unknown = "".join(f"M{start} 0H{stop}V{HEIGHT}H{start}Z" for start, stop in runs(np.isnan(means)))
    return Lane(name, len(means), top, _steps(means / top, filled=True), _steps(true / top, filled=False), unknown)


def bars(daily_kwh: pd.DataFrame) -> Bars:
    """A bar per day, or per whole number of weeks where days would be too thin to see."""
    days = 1 if len(daily_kwh) <= _MOST_BARS else 7 * math.ceil(len(daily_kwh) / 7 / _MOST_BARS)
    energy = daily_kwh.groupby(np.arange(len(daily_kwh)) // days).mean().set_axis(daily_kwh.index[::days])
    return Bars(energy.fillna(0), days, round_up(max(energy.sum(axis=1).max(), 0.1)))


def round_up(value: float) -> float:
    """The next round number at or above `value`, for the top of an axis."""
    decade = 10.0 ** math.floor(math.log10(value))
    return next(step * decade for step in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 15) if step * decade >= value)


def _block_means(watts: np.ndarray, block: int) -> np.ndarray:
    firsts, known = np.arange(0, len(watts), block), np.isfinite(watts)
    sums = np.add.reduceat(np.where(known, watts, 0), firsts, dtype=np.float64)
    counts = np.add.reduceat(known, firsts, dtype=np.int64)
    return np.divide(sums, counts, out=np.full(len(firsts), np.nan), where=counts > 0)


def _steps(fractions: np.ndarray, *, filled: bool) -> str:
    """A staircase through each known stretch, with a vertex only where the level changes."""
    path = []
    for start, stop in runs(~np.isnan(fractions)):
        levels = (HEIGHT * (1 - fractions[start:stop].clip(0, 1))).round().astype(int)
        path.append(f"M{start} {HEIGHT}V{levels[0]}" if filled else f"M{start} {levels[0]}")
        path += [f"H{start + offset}V{levels[offset]}" for offset in np.flatnonzero(np.diff(levels)) + 1]
        path.append(f"H{stop}V{HEIGHT}Z" if filled else f"H{stop}")
    return "".join(path)


def _ticks(start: pd.Timestamp, seconds: int) -> list[tuple[float, str]]:
    """At most seven round times on the house's clock."""
    clock = start.tz_localize(None)
    end = (start + pd.Timedelta(seconds=seconds)).tz_localize(None)
    if seconds <= 42 * 3600:
        step = next(minutes for minutes in (1, 5, 15, 60, 120, 240, 360) if seconds <= 7 * 60 * minutes)
        times, form = pd.date_range(clock.ceil(f"{step}min"), end, freq=f"{step}min"), "%H:%M"
    elif seconds <= 120 * 86400:
        times, form = pd.date_range(clock.ceil("D"), end, freq=f"{math.ceil(seconds / 86400 / 7)}D"), "%d %b"
    else:
        times, form = pd.date_range(clock.ceil("D"), end, freq=f"{math.ceil(seconds / 86400 / 30 / 5)}MS"), "%b %Y"
    instants = times.tz_localize(start.tz, ambiguous="NaT", nonexistent="NaT").dropna()
    ticks = [(100 * (time - start).total_seconds() / seconds, time.strftime(form)) for time in instants]
    return [(round(percent, 2), label) for percent, label in ticks if percent < 92]
