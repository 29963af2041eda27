"""Energy and cycles, from a table of estimated watts. Unknown samples add no energy."""

import numpy as np
import pandas as pd

from nilm_tf.appliances import lookup
from nilm_tf.data.activations import find_activations
from nilm_tf.data.house import Watts
from nilm_tf.data.windows import Indices

JOULES_PER_KWH = 3.6e6


def usage(estimates: pd.DataFrame, period: float) -> pd.DataFrame:
    """Each appliance's `kwh`, its `share` of the total (0 to 1) and its number of `cycles`, indexed by appliance.

    A `mains` column is left out, and `other` has no cycles. A column with no known sample is missing throughout.
    """
    kwh, counts = {}, {}
    for name, watts in _loads(estimates).items():
        known = not np.isnan(watts).all()
        kwh[name] = np.nansum(watts, dtype=np.float64) * period / JOULES_PER_KWH if known else np.nan
        counts[name] = len(_activations(name, watts, period)) if known and name != "other" else None
    energy = pd.Series(kwh, dtype=float)
    table = pd.DataFrame({"kwh": energy, "share": energy / energy.sum(), "cycles": pd.Series(counts, dtype="Int64")})
    return table.rename_axis("appliance")


def cycle_table(estimates: pd.DataFrame, period: float) -> pd.DataFrame:
    """A row per cycle, in time order: `appliance`, `start`, `minutes`, `kwh` and `peak_watts`."""
    names, spans, sums, peaks = [], [np.empty((0, 2), np.int64)], [np.empty(0)], [np.empty(0)]
    for name, watts in _loads(estimates).items():
        if name == "other":
            continue
        found = _activations(name, watts, period)
        # The extra sample gives a cycle that runs to the very end a valid stop index.
        filled = np.append(np.where(np.isnan(watts), 0, watts), 0.0)
        names += [name] * len(found)
        spans.append(found)
        sums.append(np.add.reduceat(filled, found.ravel(), dtype=np.float64)[::2])
        peaks.append(np.maximum.reduceat(filled, found.ravel())[::2])
    starts, stops = np.concatenate(spans).T
    table = pd.DataFrame(
        {
            "appliance": pd.Series(names, dtype=str),
            "start": estimates.index[starts],
            "minutes": (stops - starts) * period / 60,
            "kwh": np.concatenate(sums) * period / JOULES_PER_KWH,
            "peak_watts": np.concatenate(peaks),
        }
    )
    return table.sort_values("start", kind="stable", ignore_index=True)


def daily_energy(estimates: pd.DataFrame, period: float) -> pd.DataFrame:
    """kWh per appliance for each date of the estimates' own clock; NaN where nothing of a date is known."""
    dates = estimates.index.tz_localize(None).normalize().rename("date")
    sums = pd.DataFrame(_loads(estimates), index=dates, copy=False).groupby("date").sum(min_count=1)
    return sums.astype(float) * period / JOULES_PER_KWH


def _loads(estimates: pd.DataFrame) -> dict[str, Watts]:
    return {name: estimates[name].to_numpy(np.float32) for name in estimates if name != "mains"}


def _activations(name: str, watts: Watts, period: float) -> Indices:
    return find_activations(watts, period, lookup(name))
