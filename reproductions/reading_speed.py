"""Time and peak memory of reading a UK-DALE `mains.dat`, against `pandas.read_csv` with `resample`."""

import json
import logging
import os
import platform
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import typer

import nilm_tf
from nilm_tf import read
from nilm_tf.cli.app import talking_to_user
from nilm_tf.files import check_output, written_whole
from reproductions.isolation import in_new_process, peak_bytes

logger = logging.getLogger("reproductions.reading_speed")

PERIOD = 6
_FIRST_SECOND = 1363547563
_BLOCK_ROWS = 2**20
# 1363547563.1 0337.88 0431.04 240.15, with leading zeros taken out afterwards.
_LINE = "##########.# ####.## ####.## ###.##\n"


def write_house(folder: Path, rows: int, seed: int = 0) -> None:
    """A UK-DALE house whose `mains.dat` has jittered times about 1 s apart, a few repeats and an outage a block."""
    folder.mkdir(parents=True)
    (folder / "labels.dat").write_text("1 aggregate\n")
    random = np.random.default_rng(seed)
    tenths = _FIRST_SECOND * 10
    with (folder / "mains.dat").open("wb") as file:
        for first in range(0, rows, _BLOCK_ROWS):
            count = min(_BLOCK_ROWS, rows - first)
            steps = random.choice([0, 9, 10, 11], count, p=[0.0001, 0.05, 0.8999, 0.05])
            steps[count // 2] = 6000
            times = tenths + steps.cumsum()
            tenths = int(times[-1])
            levels = np.repeat(random.lognormal(5.7, 0.8, count // 300 + 1), 300)[:count]
            active = (100 * np.clip(levels + random.normal(0, 2, count), 50, 8000)).astype(np.int64)
            file.write(_lines([times, active, active * 6 // 5, random.integers(23500, 24500, count)]))
        file.flush()
        os.fsync(file)  # Or the first reader competes with the writing.


def _lines(columns: list[np.ndarray]) -> bytes:
    """Whole numbers as the digits of `_LINE`. Formatting each in Python would take longer than the benchmark."""
    text = np.tile(np.frombuffer(_LINE.encode(), np.uint8), (len(columns[0]), 1))
    start = 0
    for field, numbers in zip(_LINE.split(), columns, strict=True):
        for place in reversed([start + offset for offset, mark in enumerate(field) if mark == "#"]):
            text[:, place] = np.where(numbers > 0, ord("0") + numbers % 10, 0)
            numbers = numbers // 10
        start += len(field) + 1
    return text[text > 0].tobytes()


def _with_nilm_tf(folder: Path) -> np.ndarray:
    return read(folder, PERIOD)[1].mains


def _with_pandas(folder: Path) -> np.ndarray:
    frame = pd.read_csv(folder / "mains.dat", sep=" ", names=["time", "active", "apparent", "volts"])
    frame.index = pd.to_datetime(frame["time"], unit="s", utc=True)
    return frame["active"].resample(f"{PERIOD}s").mean().to_numpy()


def _with_tuned_pandas(folder: Path) -> np.ndarray:
    """Only the two columns needed, and whole milliseconds, which pandas converts much faster than fractions."""
    frame = pd.read_csv(folder / "mains.dat", sep=" ", header=None, usecols=[0, 1], dtype={0: "f8", 1: "f4"})
    index = pd.to_datetime((frame[0].to_numpy() * 1000).round().astype(np.int64), unit="ms", utc=True)
    return frame[1].set_axis(index).resample(f"{PERIOD}s").mean().to_numpy()


_READERS = {
    "nilm_tf.read": _with_nilm_tf,
    "pandas.read_csv + resample": _with_pandas,
    "the same, with usecols and integer times": _with_tuned_pandas,
}


def _measure(reader: Callable[[Path], np.ndarray], folder: Path) -> dict[str, float]:
    with (folder / "mains.dat").open("rb") as file:  # Each reader starts with the file in the system's cache.
        while file.read(2**24):
            pass
    wall, cpu = time.perf_counter(), time.process_time()
    watts = reader(folder)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return {
        "seconds": wall,
        "cpu_seconds": cpu,
        "peak_bytes": peak_bytes(),
        "mean_watts": float(np.nanmean(watts, dtype=np.float64)),
    }


def run(rows: int) -> dict[str, Any]:
    """Generate the file in a temporary folder, and read it each way in a process of its own."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "house_1")
        logger.info("Writing %s rows to %s", f"{rows:,}", folder)
        in_new_process(write_house, folder, rows)  # A child starts with its parent's peak, so keep that low.
        size = (folder / "mains.dat").stat().st_size
        readers = {}
        for name, reader in _READERS.items():
            logger.info("Reading with %s", name)
            readers[name] = in_new_process(_measure, reader, folder)
    ours, plain, tuned = (one["seconds"] for one in readers.values())
    return {
        "data": "generated",
        "rows": rows,
        "file_bytes": size,
        "period": PERIOD,
        "readers": readers,
        "time_ratio": ours / plain,
        "time_ratio_to_tuned": ours / tuned,
        "hardware": f"{os.cpu_count()} {platform.machine()} cores, {platform.system()}",
        "versions": {module.__name__: module.__version__ for module in (nilm_tf, np, pd, pa)},
    }


def as_markdown(result: dict[str, Any]) -> str:
    """The result as a table."""
    rows = [
        f"| {name} | {one['seconds']:.1f} | {one['cpu_seconds']:.1f} | {one['peak_bytes'] / 1e9:.2f} "
        f"| {one['mean_watts']:.2f} |"
        for name, one in result["readers"].items()
    ]
    return "\n".join(
        [
            f"Reading a generated `mains.dat` of {result['rows']:,} rows ({result['file_bytes'] / 1e9:.2f} GB) "
            f"to {result['period']} s, on {result['hardware']}.",
            "",
            "| Reader | Seconds | CPU seconds | Peak memory (GB) | Mean watts |",
            "|---|--:|--:|--:|--:|",
            *rows,
            "",
            f"`nilm_tf.read` takes {result['time_ratio']:.2f} of the time of the first pandas form, "
            f"and {result['time_ratio_to_tuned']:.2f} of the second's.\n",
        ]
    )


def main(
    rows: Annotated[int, typer.Option(min=1000, help="Rows to generate, at about 34 bytes each.")] = 105_000_000,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the result.")] = Path("results"),
) -> None:
    """Time and peak memory of reading a UK-DALE mains.dat, against pandas."""
    with talking_to_user("reproductions"):
        check_output(out / "reading_speed.json")
        result = run(rows)
        for suffix, text in {"json": json.dumps(result, indent=2) + "\n", "md": as_markdown(result)}.items():
            with written_whole(out / f"reading_speed.{suffix}") as draft:
                draft.write_text(text)
        typer.echo(as_markdown(result))


if __name__ == "__main__":
    typer.run(main)
