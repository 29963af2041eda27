"""Units of power and energy, and turning their readings into watts."""

import re
from dataclasses import dataclass

import numpy as np

from nilm_tf.data.resampling import SECOND, Times, Values, merge_repeats, usual_interval
from nilm_tf.errors import NilmError

LEAST_PEAK_WATTS = 30
"""Every home often draws more than this. In kilowatts, hardly any does."""
MOST_WATTS = 100_000
"""No home's supply carries more than this."""

_FULL_REGISTER = 65_535
_SUPPLY_VOLTS = ((105, 130), (205, 256))


@dataclass(frozen=True)
class Unit:
    """A unit, as a multiple of the watt or, for energy, of the watt-hour."""

    symbol: str
    scale: float = 1
    energy: bool = False
    apparent: bool = False


WATT = Unit("W")
WATT_HOUR = Unit("Wh", energy=True)

_UNITS = {
    spelling: unit
    for unit, spellings in {
        WATT: "w watt watts",
        Unit("kW", 1e3): "kw kwatt kwatts kilowatt kilowatts",
        Unit("mW", 1e-3): "mw milliwatt milliwatts",
        Unit("VA", apparent=True): "va",
        Unit("kVA", 1e3, apparent=True): "kva",
        WATT_HOUR: "wh whs whr watthour watthours",
        Unit("kWh", 1e3, energy=True): "kwh kwhs kwhr kilowatthour kilowatthours",
        Unit("MWh", 1e6, energy=True): "mwh",
    }.items()
    for spelling in spellings.split()
}


def unit_named(text: str) -> Unit | None:
    """The unit of power or energy with this spelling, in any letter case."""
    return _UNITS.get(re.sub("[-. ]", "", text.lower()))


def typical_peak(values: Values) -> float:
    """A size that only spikes exceed, among the values that are not zero. Zero if there are none."""
    sample = np.abs(values[:: max(len(values) // 100_000, 1)])
    sample = sample[np.isfinite(sample) & (sample > 0)]
    return float(np.quantile(sample, 0.99, method="higher")) if len(sample) else 0


def glitches(watts: Values) -> np.ndarray:
    """The places of error codes among usual values: a full 16-bit register, or more than a supply carries."""
    if max(np.fmax.reduce(watts, initial=0), -np.fmin.reduce(watts, initial=0)) < _FULL_REGISTER:
        return np.empty(0, np.int64)
    impossible = np.isfinite(watts) & ((np.abs(watts) > MOST_WATTS) | (watts == _FULL_REGISTER))
    return np.flatnonzero(impossible & (np.nanmedian(np.abs(watts)) < MOST_WATTS / 10))


def looks_like_volts(values: Values) -> bool:
    """Whether the values vary, and only as a supply's voltage does."""
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    return any(least <= low < high <= most for least, most in _SUPPLY_VOLTS)


def is_counter(times: Times, watt_hours: Values) -> bool:
    """Whether sorted energy readings are a running total, rather than each interval's own energy."""
    known = watt_hours[np.isfinite(watt_hours)]
    steps = np.diff(known)
    rises, falls = int((steps > 0).sum()), int((steps < 0).sum())
    if not len(steps):
        return False
    resets = int((known[1:] < known[:-1] / 2).sum())
    if np.quantile(known, 0.75) * 3600 / (usual_interval(times) or 1) > MOST_WATTS / 2:
        return falls <= max(1, len(steps) / 10)
    return rises >= 3 + 2 * falls and falls - resets <= rises / 20


def counter_to_watts(times: Times, watt_hours: Values) -> tuple[Times, Values]:
    """The mean power from each sorted reading of a running total to the next. Across a reset it is unknown."""
    times, totals = merge_repeats(times, watt_hours)
    steps = np.diff(totals)
    watts = steps * (3600 * SECOND) / np.diff(times)
    # A counter that drops out for a while comes back in one leap, which is no load.
    known = np.flatnonzero(np.isfinite(steps) & (steps != 0))
    falls, afters = known[:-1][steps[known[:-1]] < 0], known[1:][steps[known[:-1]] < 0]
    for fall, after in zip(falls, afters, strict=True):
        if totals[after + 1] >= totals[fall]:
            watts[fall : after + 1] = np.nan
    watts[(watts < 0) | (watts > MOST_WATTS)] = np.nan
    return times, np.append(watts, np.nan)


def energy_to_watts(times: Times, watt_hours: Values) -> Values:
    """The mean power of sorted readings that each give the energy of the interval they start."""
    interval = usual_interval(times)
    if interval is None:
        raise NilmError("One reading of energy gives no power. Export a longer span.")
    distinct, rows = np.unique(times, return_inverse=True)
    steps = np.diff(distinct) / SECOND
    # One long step is a missing row. Three equal steps running are the meter's new interval.
    seconds = np.full(len(distinct), interval)
    steady = np.flatnonzero((steps[:-2] == steps[1:-1]) & (steps[1:-1] == steps[2:]))
    for ahead in (3, 2, 1, 0):
        seconds[steady + ahead] = steps[steady]
    return watt_hours * 3600 / seconds[rows]
