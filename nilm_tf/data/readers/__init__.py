"""Reading meter data, recognised by its content, into houses."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from nilm_tf.appliances import canonical_name
from nilm_tf.data.house import House
from nilm_tf.data.resampling import in_order, natural_period, resample, usual_interval
from nilm_tf.errors import NilmError


def read(
    path,
    period=None,
    *,
    houses=None,
    appliances=None,
    mains=None,
    unit=None,
    timezone=None,
    day_first=None,
    start=None,
    end=None,
):  # type: ignore
    path = Path(path)
    if not path.exists():
        raise NilmError(f"{path} does not exist. Check the path.")
    files = sorted(p for p in path.iterdir() if p.suffix in (".csv", ".parquet")) if path.is_dir() else [path]
    found = {}
    for file in files:
        number = re.search(r"house[ _-]?(\d+)", file.stem, re.I)
        found[int(number[1]) if number else file.stem if path.is_dir() else 1] = file
    for key in houses or ():
        if key not in found:
            raise NilmError(f"{path} has no house {key}. Choose from {list(found)}.")
    result = {}
    for key in houses or found:
        file = found[key]
        frame = pd.read_parquet(file) if file.suffix == ".parquet" else pd.read_csv(file)
        frame.index = pd.DatetimeIndex(pd.to_datetime(frame.pop("time")))
        if appliances is not None:
            frame = frame[[c for c in frame if c == "mains" or c in appliances]]
        result[key] = read_pandas(frame, period, name=file.stem)
    return result


def read_pandas(data, period=None, *, name="house", mains=None, unit=None, timezone=None):  # type: ignore
    frame = data.to_frame("mains") if isinstance(data, pd.Series) else data
    times, columns = in_order(frame.index.as_unit("ns").asi8, [frame[c].to_numpy(np.float32) for c in frame])
    interval = usual_interval(times) or period or 1
    period = period or natural_period(interval)
    bins = {canonical_name(c): resample(times, v, period, interval) for c, v in zip(frame, columns, strict=True)}
    total = bins.pop("mains")
    start = pd.Timestamp(total.first * period, unit="s", tz=frame.index.tz)
    return House(start, period, total.watts, {k: b.watts for k, b in bins.items()}, name, interval)
