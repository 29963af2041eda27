"""Choosing the mains among a table's series."""

import re
from collections.abc import Sequence

import numpy as np

from nilm_tf.appliances import APPLIANCES
from nilm_tf.data.readers.series import Series
from nilm_tf.errors import NilmError


def has_readings(series: Series) -> bool:
    """Whether any value is known."""
    return bool(np.isfinite(series.numbers.values).any())


def choose_mains(
    found: Sequence[Series], asked: Sequence[str], *, energy: bool, generates: bool
) -> list[tuple[Series, int]]:
    """The series that sum to the mains, each with its sign. Refuses rather than guess between equals.

    Args:
        found: The table's series.
        asked: The names that the user gives, if any.
        energy: Prefer energy to power, since the user gives a unit of energy.
        generates: The table has a column of generation, beside which `consumption` is the loads' own.
    """
    if asked:
        legs = list(dict.fromkeys(_named(found, name) for name in asked))
        return [(leg, -1 if leg.column.direction < 0 else 1) for leg in legs]
    power = [series for series in found if not series.column.not_power]
    live = [series for series in power if has_readings(series)]
    ranked = [series for series in live if series.column.rank is not None and series.column.direction >= 0]
    if not ranked:
        return [(_only(power, live, energy), 1)]

    def preference(series: Series) -> tuple[bool, bool, int | None]:
        return series.column.energy != energy, series.column.apparent, series.column.rank

    best = min(map(preference, ranked))
    legs = [series for series in ranked if preference(series) == best]
    groups = {leg.column.group for leg in legs}
    if len(legs) > 1 and (None in groups or len(groups) > 1 or len({leg.column.name for leg in legs}) < len(legs)):
        raise NilmError(f"The mains could be any of {_listed(legs)}. Name it, or the phases to sum, with --mains.")
    exports = [series for series in live if series.column.direction < 0 and series.column.rank is not None]
    billed = not generates and re.search("consum|usage", legs[0].column.name, re.IGNORECASE)
    if not exports or not (legs[0].column.direction > 0 or billed):
        return [(leg, 1) for leg in legs]
    # A meter may give its export both in total and by phase, and as power and as energy.
    nearest = min((series.column.energy != legs[0].column.energy, series.column.rank) for series in exports)
    exports = [
        series for series in exports if (series.column.energy != legs[0].column.energy, series.column.rank) == nearest
    ]
    return [(leg, 1) for leg in legs] + [(series, -1) for series in exports]


def _named(found: Sequence[Series], name: str) -> Series:
    exact = [series for series in found if series.column.name.lower() == name.lower()]
    fitting = exact or [series for series in found if name.lower() in series.names]
    if len(fitting) != 1:
        count = "More than one" if fitting else "No"
        raise NilmError(f"{count} column is called {name!r}. Give --mains one of {_listed(found)}, or its number.")
    column = fitting[0].column
    if column.not_power in ("volts", "amps") or (column.not_power or "").startswith("in "):
        raise NilmError(f"{column.name!r} is {column.not_power}, not power. Give --mains a column of power or energy.")
    return fitting[0]


def _only(power: Sequence[Series], live: Sequence[Series], energy: bool) -> Series:
    """The mains of a table in which no name says so."""
    for series in power:
        if series.column.rank is not None and series.column.direction >= 0:
            example = f", only text such as {series.numbers.example!r}" if series.numbers.example else ""
            raise NilmError(f"{series.column.name!r} has no readings{example}. Export it again, or give --mains.")
    if not live:
        raise NilmError(
            "No column has readings of power or energy. Export the meter's power, or name its column with --mains."
        )
    if len({series.column.appliance for series in live}) == 1:  # One meter, with both its power and its energy.
        live = [series for series in live if series.column.energy == energy] or live
    if len(live) > 1 or live[0].column.appliance in APPLIANCES or live[0].column.direction < 0:
        raise NilmError(
            f"Cannot tell which of {_listed(live)} is the mains. Name it, or the phases to sum, with --mains."
        )
    return live[0]


def _listed(found: Sequence[Series]) -> str:
    return ", ".join(repr(series.column.name) for series in found[:12]) + (" and others" if len(found) > 12 else "")
