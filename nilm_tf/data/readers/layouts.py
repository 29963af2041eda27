"""Each maker's table, described as data for the one table reader."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Layout:
    """What sets a maker's table apart. Patterns match whole column names, in any letter case.

    Attributes:
        name: The format's name.
        marks: Patterns that each match some column of such a table.
        time: The time column, where there are several.
        plain_names: Rewrites a column's name as a plain table would have it. The first pattern that matches is used.
        ignored: Columns that are no readings. A rewritten column is never ignored.
        series: Columns that together say which sensor a row belongs to.
        day_first: The order of its dates.
        counters: Whether its energy is a running total, rather than each row's own.
        change_only: A row is written only when the value changes.
        hourly_statistics: A sensor's readings come after hourly means that look the same.
        period: The grid that suits it.
        plugs: By house number, the appliance on each numbered plug.
    """

    name: str
    marks: tuple[str, ...] = ()
    time: str | None = None
    plain_names: Mapping[str, str] = field(default_factory=dict)
    ignored: str | None = None
    series: str = r"(entity|sensor|device|channel|circuit|appliance|meter|house|feed|phase)([ _]?(id|name))?|name|id"
    day_first: bool | None = None
    counters: bool | None = None
    change_only: bool = False
    hourly_statistics: bool = False
    period: int | None = None
    plugs: Mapping[int, Mapping[int, str]] = field(default_factory=dict)

    def plain_name(self, name: str, house: int | None) -> str | None:
        """The name that a plain table would give this column, or None if it is ignored."""
        for pattern, template in self.plain_names.items():
            if match := re.fullmatch(pattern, name, re.IGNORECASE):
                appliance = self.plugs.get(house or 0, {}).get(int(match.groupdict().get("plug", 0)))
                return f"{appliance} (W)" if appliance else match.expand(template)
        return None if matches(self.ignored, name) else name


def matches(pattern: str | None, name: str) -> bool:
    """Whether one of a layout's patterns matches this column name."""
    return pattern is not None and bool(re.fullmatch(pattern, name, re.IGNORECASE))


# Plug numbers, from the readme of REFIT (Murray, Stankovic and Stankovic, 2017). A house's digits are its plugs.
_REFIT_HOUSES = "    1  2  3  4  5  6  7  8  9 10 11 12 13 15 16 17 18 19 20 21"
_REFIT_PLUGS = {
    "kettle": "      -  8  9  9  8  7  9  9  7  -  7  6  9  -  -  8  -  5  9  7",
    "microwave": "   -  5  8  8  7  6  -  8  6  8  6  5 78  7  -  7  9  4  8  -",
    "washer": "      5  2  6 45  3  2  5  4  3  5  3  -  3  3  5  4  5  2  4  3",
    "dishwasher": "  6  3  5  -  4  3  6  -  4  6  4  -  4  4  6  -  6  -  5  4",
    "fridge": "      1  1  2 13  1  -  1  1  1  4 12  1  -  1 12  2 13  1  1  1",
}
_REFIT = {
    int(house): {int(plug): name for name, row in _REFIT_PLUGS.items() for plug in row.split()[place].strip("-")}
    for place, house in enumerate(_REFIT_HOUSES.split())
}

PLAIN = Layout("table")

LAYOUTS = (
    Layout(
        "REFIT",
        marks=("unix", "aggregate", "appliance ?1"),
        time="unix",
        plain_names={"aggregate": "mains (W)", r"appliance ?(?P<plug>\d)": r"plug_\1 (W)"},
        ignored=".*",
        period=8,
        plugs=_REFIT,
    ),
    Layout(
        "Home Assistant history",
        marks=("entity[_ ]id", "state", "last[_ ](changed|updated)"),
        time="last[_ ]changed",
        plain_names={"state": "value"},
        ignored=".*",
        series="entity[_ ]id",
        change_only=True,
        hourly_statistics=True,
    ),
    Layout(
        "InfluxDB export of Home Assistant",
        marks=("_time", "_value", "entity_id"),
        time="_time",
        plain_names={"_value": "value"},
        ignored=".*",
        series="entity_id|_field|_measurement",
        change_only=True,
    ),
    Layout(
        "InfluxDB",
        marks=("_time", "_value"),
        time="_time",
        plain_names={"_value": "value"},
        ignored=".*",
        series="_field|_measurement|(?!result$|table$)[^_].*",
    ),
    Layout("InfluxDB", marks=("_time", "table"), time="_time", ignored="|result|table|_.*"),
    Layout(
        "Shelly Pro",
        marks=("([abc][_ ])?total[_ ]act[_ ]energy",),
        plain_names={
            "([abc][_ ])?total[_ ]act[_ ]energy": r"\1import (Wh)",
            "([abc][_ ])?total[_ ]act[_ ]ret[_ ]energy": r"\1export (Wh)",
        },
        ignored=".*",
        counters=False,
    ),
    Layout(
        "Shelly EM",
        marks=("date/time utc", "active energy wh.*"),
        plain_names={
            r"active energy wh(?: \(([abc])\))?": r"import \1 (Wh)",
            r"returned energy wh(?: \(([abc])\))?": r"export \1 (Wh)",
        },
        ignored=".*",
        counters=False,
    ),
    Layout(
        "Emporia Vue",
        marks=(r"time bucket ?\(.+\)",),
        plain_names={
            r".*mains[_ ]([abc]) ?(\(\w+\))": r"mains \1 \2",
            r".*(solar|generation).* ?(\(\w+\))": r"generation \2",
            r".*?-((?:washing-|dish-)?[^-]+?) ?(\(\w+\))": r"\1 \2",
        },
        day_first=False,
        counters=False,
    ),
    Layout(
        "HomeWizard P1",
        marks=(r"import t1 kwh",),
        plain_names={r"(import|export)( t\d)? kwh": r"\1\2 (kWh)"},
        ignored=".*",
        counters=True,
    ),
    Layout(
        "Green Button",
        marks=("type", "date", "start time", r"(usage|import).*"),
        series="type",
        day_first=False,
        counters=False,
    ),
)


def recognise(names: Sequence[str]) -> Layout:
    """The layout of a table with these column names."""
    fitting = (one for one in LAYOUTS if all(any(matches(mark, name) for name in names) for mark in one.marks))
    return next(fitting, PLAIN)
