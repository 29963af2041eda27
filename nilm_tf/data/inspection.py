"""Saying what was understood of some data, and whether it can be disaggregated."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nilm_tf.appliances import APPLIANCES, lookup
from nilm_tf.data.activations import find_activations
from nilm_tf.data.detail import COARSEST_SECONDS
from nilm_tf.data.house import House, Watts
from nilm_tf.data.readers import read_source
from nilm_tf.data.readers.account import Account
from nilm_tf.data.readers.request import Request
from nilm_tf.data.readers.sources import Key, Source
from nilm_tf.data.solar import hidden_by_generation
from nilm_tf.data.windows import runs, stretches

LARGE_BYTES = 2**30
"""In a house with more data than this, only the submeters in `APPLIANCES` are read."""

Facts = dict[str, Any]


def inspect_house(key: Key, source: Source, request: Request) -> Facts:
    """Read one house and return the facts about it, as plain data."""
    if request.appliances is None and _size(source.path) > LARGE_BYTES:
        request = replace(request, appliances=frozenset(APPLIANCES))
    house, account = read_source(source, request)
    return {"house": key, "path": str(source.path), **_facts(house, account)}


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in (path.glob("*.dat") if path.is_dir() else [path]))


def _facts(house: House, account: Account) -> Facts:
    gaps = runs(np.isnan(house.mains))
    lengths = (gaps[:, 1] - gaps[:, 0]) * house.period
    return {
        "format": account.format,
        "columns": [asdict(use) for use in sorted(account.columns, key=lambda use: _ROLES.index(use.role))],
        "timezone": None if house.start.tz is None else str(house.start.tz),
        "period": house.period,
        "reading_interval": house.reading_interval,
        "start": house.start.isoformat(),
        "end": house.end.isoformat(),
        "samples": len(house),
        "readings": account.readings,
        "repeated_timestamps": account.repeats,
        "gaps": {"count": len(gaps), "seconds": int(lengths.sum()), "longest_seconds": int(lengths.max(initial=0))},
        "dropped": [{"rows": rows, "reason": reason} for reason, rows in account.dropped.items()],
        "hidden_by_generation_seconds": int(hidden_by_generation(house).sum()) * house.period,
        "mains": _channel(house, house.mains),
        "appliances": {
            name: {
                **_channel(house, watts),
                "activations": len(find_activations(watts, house.period, lookup(name))),
            }
            for name, watts in house.appliances.items()
        },
        "fine_enough": house.resolution <= COARSEST_SECONDS,
        "notices": account.notices,
    }


def _channel(house: House, watts: Watts) -> Facts:
    known = watts[~np.isnan(watts)]
    if not len(known):
        return {"known_share": 0.0, "start": None, "end": None, "mean_watts": None, "peak_watts": None, "kwh": None}
    spans = stretches(watts)
    span = house[spans[0, 0] : spans[-1, 1]]
    total = float(known.sum(dtype=np.float64))
    return {
        "known_share": round(len(known) / len(watts), 4),
        "start": span.start.isoformat(),
        "end": span.end.isoformat(),
        "mean_watts": round(total / len(known), 2),
        "peak_watts": round(float(known.max()), 2),
        "kwh": round(total * house.period / 3.6e6, 4),
    }


_ROLES = ("time", "mains", "appliance", "ignored")


def as_text(facts: Facts) -> str:
    """The facts of one house, for a person to read."""
    gaps, interval = facts["gaps"], facts["reading_interval"]
    seconds = facts["samples"] * facts["period"]
    detail = max(facts["period"], interval or 0)
    lines = {
        "Format": facts["format"],
        "Zone": facts["timezone"] or "none stated, so times keep the meter's own clock",
        "Span": f"{facts['start']} to {facts['end']} ({_duration(seconds)})",
        "Period": f"{facts['period']} s, {facts['samples']:,} samples",
        "Readings": f"{facts['readings']:,} of the mains"
        + (f", usually {interval:g} s apart" if interval else "")
        + (
            f"; {facts['repeated_timestamps']:,} repeat a time and are averaged" if facts["repeated_timestamps"] else ""
        ),
        "Gaps": f"{gaps['count']:,}, {_duration(gaps['seconds'])} in all, longest {_duration(gaps['longest_seconds'])}"
        if gaps["count"]
        else "none",
        "Rows dropped": "; ".join(f"{one['rows']:,} {one['reason']}" for one in facts["dropped"]) or "none",
    }
    if hidden := facts["hidden_by_generation_seconds"]:
        lines["Solar"] = f"the mains goes negative, so generation hides the loads for {_duration(hidden)}"
    lines["Disaggregation"] = (
        "fine enough"
        if facts["fine_enough"]
        else f"too coarse: one reading in {_duration(detail)}. It takes one at least every {COARSEST_SECONDS} s"
    )
    columns = [(use["column"], use["role"], use["unit"] or "", use["detail"]) for use in facts["columns"]]
    channels = [
        (
            name,
            f"{channel['known_share']:.1%}",
            *("" if pd.isna(channel[key]) else f"{channel[key]:,.1f}" for key in ("mean_watts", "peak_watts", "kwh")),
            str(channel.get("activations", "")),
        )
        for name, channel in {"mains": facts["mains"], **facts["appliances"]}.items()
    ]
    blocks = [
        [f"House {facts['house']}: {facts['path']}", *_aligned(list(lines.items()))],
        _aligned([("Column", "Use", "Unit", ""), *columns]),
        _aligned([("Channel", "Known", "Mean W", "Peak W", "kWh", "Activations"), *channels], str.rjust),
        [f"  Note: {notice}" for notice in facts["notices"]],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _aligned(rows: list[tuple[str, ...]], justify: Any = str.ljust) -> list[str]:
    # A column's name comes from the file, and must not steer the terminal.
    rows = [tuple("".join(filter(str.isprintable, cell)) for cell in row) for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join(["", row[0].ljust(first), *map(justify, row[1:], widths)]).rstrip() for row in rows]


def _duration(seconds: float) -> str:
    size, unit = next(one for one in ((86400, "days"), (3600, "h"), (60, "min"), (0, "s")) if seconds >= 2 * one[0])
    return f"{round(seconds / (size or 1), 1):,g} {unit}"
