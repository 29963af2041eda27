"""Choosing the appliances among the series that are not the mains."""

from collections.abc import Sequence

import numpy as np

from nilm_tf.appliances import APPLIANCES
from nilm_tf.data.readers.account import Account
from nilm_tf.data.readers.grid import MAINS
from nilm_tf.data.readers.request import Request
from nilm_tf.data.readers.series import Series
from nilm_tf.data.readers.units import LEAST_PEAK_WATTS, MOST_WATTS, WATT, Unit, looks_like_volts, typical_peak
from nilm_tf.errors import NilmError


def choose_submeters(
    others: Sequence[Series], mains: Sequence[Series], request: Request, account: Account, *, trusted: bool
) -> list[Series]:
    """The series that are appliances. The account says why each of the others is not.

    Args:
        others: The series that are not the mains.
        mains: Those that are.
        request: The appliances asked for, and the unit given.
        account: Where to record what is ignored.
        trusted: The table is laid out as this package writes, so values that look odd are still watts.
    """
    power = [series.column for series in others if not (series.column.energy or series.column.not_power)]
    in_watts = {column.appliance for column in power}
    active = {column.appliance for column in power if not column.apparent}
    scaled = any(leg.column.unit and (leg.column.unit.scale != 1 or leg.column.energy) for leg in mains)
    kept: dict[str, Series] = {}
    for series in others:
        column = series.column
        stated = column.unit or request.unit
        if column.not_power:
            reason: str | None = column.not_power
        elif column.rank is not None or column.appliance in ("time", MAINS, ""):
            reason = "another measure of the whole home"
        elif not request.wants(column.appliance):
            reason = "not asked for"
        elif (column.energy and column.appliance in in_watts) or (column.apparent and column.appliance in active):
            reason = "another measure of the same appliance"
        elif column.energy and not (stated and stated.energy):
            reason = "energy in no stated unit"
        elif series.numbers.unreadable and series.numbers.unreadable > np.isfinite(series.numbers.values).sum():
            reason = "text"
        elif column.unit:
            reason = None
        elif column.appliance.endswith("_a") and column.appliance.removesuffix("_a") in in_watts:
            reason = "amps"
        else:
            reason = None if trusted or column.says_power else _unlike_watts(series)
            if not reason and not stated and scaled:
                reason = _too_small(series)
        if reason:
            account.use(column.name, "ignored", reason)
        elif kept.setdefault(column.name.lower(), series) is not series:
            raise NilmError(f"Two columns are called {column.name!r}. Remove or rename one.")
    return list(kept.values())


def submeter_unit(series: Series, request: Request, account: Account) -> Unit:
    """The unit that the user gives, unless it can be only the mains': plugs often report watts beside it."""
    unit = request.unit or WATT
    too_large = not unit.energy and unit.scale > 1 and typical_peak(series.numbers.values) * unit.scale > MOST_WATTS
    if too_large or (unit.energy and series.column.says_power):
        account.notices.append(f"{series.column.name!r} is taken as watts, since it cannot be in {unit.symbol}.")
        return WATT
    return unit


def _unlike_watts(series: Series) -> str | None:
    """What a column that says nothing of power seems to hold instead, if anything."""
    values = series.numbers.values
    peak = typical_peak(values)
    if peak == 1 and ((values == 0) | (values == 1) | np.isnan(values)).all():
        return "a flag"
    if series.column.appliance in APPLIANCES:
        return None
    if looks_like_volts(values):
        return "states no unit, and looks like volts"
    return "states no unit, and is too large for watts" if peak > MOST_WATTS / 2 else None


def _too_small(series: Series) -> str | None:
    """Beside a mains in kilowatts, small values with no unit are unlikely to be watts."""
    if not 0 < typical_peak(series.numbers.values) < LEAST_PEAK_WATTS:
        return None
    if series.column.appliance in APPLIANCES:
        raise NilmError(f"{series.column.name!r} states no unit, and its values are small for watts. Give --unit.")
    return "states no unit, and is small for watts"
