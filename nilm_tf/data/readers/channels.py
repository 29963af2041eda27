"""A house folder of REDD or UK-DALE: `labels.dat`, and a file of `unix watts` lines for each channel."""

import io
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from nilm_tf.appliances import canonical_name
from nilm_tf.data.house import House
from nilm_tf.data.readers.account import Account
from nilm_tf.data.readers.grid import MAINS, Grid, Readings
from nilm_tf.data.readers.request import Request
from nilm_tf.data.readers.timestamps import from_unix
from nilm_tf.data.readers.zones import NO_TIME
from nilm_tf.errors import NilmError

LABELS = "labels.dat"
FAST_MAINS = "mains.dat"

_BLOCK_BYTES = 2**21
_PARSERS = 4
_REDD_1_WASHER, _REDD_1_DEAD = [10, 19, 20], 19
# UK-DALE's house 4 has no meter nearer to a kettle or a fridge than these.
_STAND_INS = {"kettle_radio": "kettle", "freezer": "fridge"}


def read_channels(folder: Path, name: str, request: Request, account: Account) -> House:
    """The house in a folder. Only the files of the channels asked for are opened."""
    labels = _labels(folder)
    redd = "mains" in labels.values() and not (folder / FAST_MAINS).exists()
    account.format = "REDD low_freq" if redd else "UK-DALE"
    zone = request.zone or ZoneInfo("America/New_York" if redd else "Europe/London")
    names = labels if redd else with_stand_ins(labels)
    grid = Grid(request, account, zone, period=3 if redd else 6, columns=1 + sum(map(request.wants, names.values())))

    washers = [number for number, label in labels.items() if label == "washing_machine"]
    mains = _mains_files(folder, labels, request.mains)
    for leg in mains:
        if not (folder / leg).is_file():
            raise NilmError(f"{leg}, which holds the mains, is missing. Unpack the data set again.")
        _add(grid, MAINS, folder / leg, "W" if leg == FAST_MAINS else "VA", account)
    for number, appliance in names.items():
        file = folder / f"channel_{number}.dat"
        if file.name in mains:
            continue
        if labels[number] in ("mains", "aggregate"):
            account.use(file.name, "ignored", "another measure of the whole home")
        elif redd and washers == _REDD_1_WASHER and number == _REDD_1_DEAD:
            account.use(file.name, "ignored", "a dead channel")
        elif not request.wants(appliance):
            account.use(file.name, "ignored", f"{appliance}, not asked for")
        elif not file.is_file():
            account.notices.append(f"{file.name} ({appliance}) is in {LABELS}, but missing.")
        else:
            _add(grid, appliance, file, "W", account)
    return grid.house(name)


def read_channel(file: Path, name: str, request: Request, account: Account) -> House:
    """A house whose mains is one channel's file."""
    account.format = "UK-DALE mains.dat"
    grid = Grid(request, account, request.zone or ZoneInfo("Europe/London"), period=6, columns=1)
    _add(grid, MAINS, file, "W", account)
    return grid.house(name)


def _labels(folder: Path) -> dict[int, str]:
    lines = (folder / LABELS).read_text("utf-8-sig", "replace").splitlines()
    labels = {}
    for number, line in enumerate(lines, 1):
        if match := re.fullmatch(r"(\d+)\s+(.+)", line.strip()):
            labels[int(match[1])] = canonical_name(match[2])
        elif line.strip():
            raise NilmError(f"Line {number} of {LABELS} is not a channel's number and name. Write it like '5 fridge'.")
    return labels


def with_stand_ins(names: dict[int, str]) -> dict[int, str]:
    """UK-DALE's channel names, with the nearest thing to a kettle or a fridge so named if the house has no other."""
    missing = {label: name for label, name in _STAND_INS.items() if name not in names.values()}
    return {number: missing.get(label, label) for number, label in names.items()}


def _mains_files(folder: Path, labels: dict[int, str], asked: tuple[str, ...]) -> list[str]:
    if not asked and (folder / FAST_MAINS).exists():
        return [FAST_MAINS]
    files = []
    for name in asked or ("mains", "aggregate"):
        number = re.fullmatch(r"(?:channel_)?(\d+)(?:\.dat)?", name)
        numbers = [int(number[1])] if number else [one for one in labels if labels[one] == canonical_name(name)]
        found = [f"channel_{one}.dat" for one in numbers] or [FAST_MAINS] * (
            bool(asked) and name in (MAINS, FAST_MAINS)
        )
        if asked and not found:
            raise NilmError(f"No channel is called {name!r}. Give --mains a number or a name from {LABELS}.")
        files += found
    if not files:
        raise NilmError(f"{LABELS} calls no channel 'mains' or 'aggregate'. Give its number with --mains.")
    return list(dict.fromkeys(files))


def _add(grid: Grid, channel: str, file: Path, unit: str, account: Account) -> None:
    damaged: dict[int, int] = {}
    if grid.add(channel, partial(_chunks, file, damaged)):
        account.use(file.name, *((MAINS, "") if channel == MAINS else ("appliance", channel)), unit)
    else:
        account.use(file.name, "ignored", "no readings")
    account.drop(sum(damaged.values()), f"of {file.name} that cannot be read")


def _chunks(file: Path, damaged: dict[int, int]) -> Iterator[Readings]:
    """The file's readings, block by block, parsed a few blocks ahead on other threads."""
    with file.open("rb") as stream, ThreadPoolExecutor(min(pa.cpu_count(), _PARSERS)) as pool:
        ahead: deque[tuple[int, Future[tuple[Readings, int]]]] = deque()
        while True:
            while len(ahead) <= _PARSERS and (block := _block(stream)):
                ahead.append((stream.tell(), pool.submit(_parse, block)))
            if not ahead:
                return
            place, parsed = ahead.popleft()
            readings, damaged[place] = parsed.result()
            yield readings


def _block(stream: io.BufferedReader) -> bytes:
    """About `_BLOCK_BYTES` of whole lines."""
    start = stream.tell()
    stream.seek(start + _BLOCK_BYTES)
    size = _BLOCK_BYTES + len(stream.readline(_BLOCK_BYTES))
    stream.seek(start)
    return stream.read(size)


def _parse(block: bytes) -> tuple[Readings, int]:
    """The first two numbers of each line, and how many lines have no time."""
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(use_threads=False, autogenerate_column_names=True, block_size=2**19),
            pyarrow.csv.ParseOptions(delimiter=" ", quote_char=False),
            pyarrow.csv.ConvertOptions(
                column_types={"f0": pa.float64(), "f1": pa.float32()}, include_columns=["f0", "f1"], null_values=[]
            ),
        )
        seconds, watts = (column.to_numpy() for column in table.columns)
    except (pa.ArrowInvalid, pa.ArrowKeyError):
        # Uneven spaces, a third number on some lines, or a line torn by a power cut.
        rows = [
            [*line.split(None, 2), ""][:2] for line in block.decode("utf-8-sig", "replace").splitlines() if line.strip()
        ]
        cells = np.array(rows, object).reshape(-1, 2)
        seconds, watts = (pd.to_numeric(column, errors="coerce").astype(float) for column in cells.T)
        seconds[cells[:, 1] == ""] = np.nan
        watts = watts.astype(np.float32)
    times = from_unix(seconds)
    timed = times != NO_TIME
    return ((times, watts) if timed.all() else (times[timed], watts[timed])), int((~timed).sum())
