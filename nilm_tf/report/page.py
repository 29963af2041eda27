"""Gathering what the report says, and writing it."""

import math
from collections.abc import Sequence
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from nilm_tf.data.house import House
from nilm_tf.data.usage import cycle_table, daily_energy, usage
from nilm_tf.data.windows import runs
from nilm_tf.errors import NilmError
from nilm_tf.files import PathLike, written_whole
from nilm_tf.metrics import score_cells, score_warnings
from nilm_tf.report import charts
from nilm_tf.version import __version__

_LISTED_CYCLES = 50
_LISTED_GAPS = 5
_CYCLE_COLUMNS = 200
_PALETTE_SIZE = 8


def write_report(
    path: PathLike,
    house: House,
    estimates: pd.DataFrame,
    *,
    model_name: str,
    known_error: pd.DataFrame | None = None,
    known_error_source: str = "",
    scores: pd.DataFrame | None = None,
    notes: Sequence[str] = (),
    simulated: bool = False,
) -> None:
    """Write one HTML page that needs no network and runs no script.

    Args:
        path: The file to write.
        house: The mains and any submeters, at the estimates' period.
        estimates: Watts on `house.index`: a column per appliance, and `other`.
        model_name: What the page calls the model.
        known_error: The model's score table on other data.
        known_error_source: What that data was, such as "UK-DALE house 2, which the model never saw".
        scores: The score table on this house's own submeters.
        notes: Sentences to show at the top.
        simulated: Whether to say that the home is simulated.
    """
    if not len(house) or not estimates.index.equals(house.index):
        raise NilmError(
            f"The estimates are not on the time grid of {house.name}, or it is empty. "
            "Read the house at the model's period, and give the estimates made from it."
        )
    estimates = estimates.drop(columns="mains", errors="ignore")
    columns = {name: estimates[name].to_numpy() for name in estimates}
    totals, cycles = usage(estimates, house.period), cycle_table(estimates, house.period)
    daily = daily_energy(estimates, house.period)
    day = _busiest_day(estimates.index, daily)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("nilm_tf.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=_number, duration=_duration, label=_label, score_cells=score_cells, score_warnings=score_warnings
    )
    page = environment.get_template("page.html").render(
        house=house,
        model_name=model_name,
        known_error=known_error,
        known_error_source=known_error_source,
        scores=scores,
        notes=notes,
        simulated=simulated,
        version=__version__,
        height=charts.HEIGHT,
        tones={"mains": "mains"} | {name: n % _PALETTE_SIZE for n, name in enumerate(columns)} | {"other": "other"},
        totals=totals.sort_values("kwh", ascending=False),
        bars=charts.bars(daily),
        overview=charts.timeline(house, columns),
        day_start=house[day].start,
        day=charts.timeline(house[day], {name: columns[name][day] for name in columns}) if len(daily) > 1 else None,
        appliances=[_cycles(house, estimates[name], cycles) for name in columns if name != "other"],
        quality=_quality(house, estimates),
    )
    with written_whole(path) as draft:
        # A name from a file system may hold bytes that are not text.
        draft.write_text(page, "utf-8", errors="replace")


def _busiest_day(index: pd.DatetimeIndex, daily: pd.DataFrame) -> slice:
    date = daily.drop(columns="other", errors="ignore").sum(axis=1).idxmax()
    samples = np.flatnonzero(index.tz_localize(None).normalize() == date)
    return slice(samples[0], samples[-1] + 1)


def _cycles(house: House, watts: pd.Series, cycles: pd.DataFrame) -> dict[str, Any]:
    own = cycles[cycles["appliance"] == watts.name]
    summary = {"name": watts.name, "count": len(own)}
    if own.empty:
        return summary
    typical = own.sort_values("kwh").iloc[len(own) // 2]
    first, length = watts.index.get_loc(typical["start"]), round(typical["minutes"] * 60 / house.period)
    margin = length // 8 + 2
    span = slice(max(first - margin, 0), first + length + margin)
    shown, truth = watts.to_numpy()[span], house[span].appliances.get(watts.name)
    by_hour = np.bincount(own["start"].dt.hour, minlength=24)
    return summary | {
        "median": own[["minutes", "kwh", "peak_watts"]].median(),
        "typical": charts.lane(watts.name, shown, truth, math.ceil(len(shown) / _CYCLE_COLUMNS)),
        "typical_start": typical["start"],
        "typical_seconds": len(shown) * house.period,
        "by_hour": by_hour.tolist(),
        "latest": list(own.tail(_LISTED_CYCLES)[::-1].itertuples()),
    }


def _quality(house: House, estimates: pd.DataFrame) -> dict[str, Any]:
    unknown = np.isnan(house.mains)
    known, gaps = house.mains[~unknown], runs(unknown)
    estimated = estimates.notna().any(axis=1).to_numpy()
    longest = gaps[np.argsort(gaps[:, 0] - gaps[:, 1], kind="stable")[:_LISTED_GAPS]]
    return {
        "known_share": len(known) / len(house),
        "estimated_days": estimated.sum() * house.period / 86400,
        "unestimated_seconds": (~unknown & ~estimated).sum() * house.period,
        "negative_seconds": (known < 0).sum() * house.period,
        "base_watts": np.percentile(known, 5) if len(known) else math.nan,
        "peak_watts": known.max() if len(known) else math.nan,
        "gap_count": len(gaps),
        "gap_seconds": unknown.sum() * house.period,
        "longest_gaps": [(estimates.index[start], (stop - start) * house.period) for start, stop in longest],
        "submeters": {name: np.isfinite(watts).mean() for name, watts in house.appliances.items() if name in estimates},
    }


def _number(value: float, spec: str) -> str:
    return "unknown" if pd.isna(value) else format(value, spec)


def _duration(seconds: float) -> str:
    for unit, size, limit in (("s", 1, 120), ("min", 60, 120), ("h", 3600, 72)):
        if seconds < size * limit:
            return f"{round(seconds / size, 1):g} {unit}"
    return f"{round(seconds / 86400, 1):g} days"


def _label(name: object) -> str:
    words = str(name).replace("_", " ")
    return words[:1].upper() + words[1:]
