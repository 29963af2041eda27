"""Recognising the houses at a path by their content, without reading them."""

import logging
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from nilm_tf.data.house import House
from nilm_tf.data.readers.account import Account
from nilm_tf.data.readers.channels import FAST_MAINS, LABELS, read_channel, read_channels
from nilm_tf.data.readers.delimited import read_delimited
from nilm_tf.data.readers.request import Request
from nilm_tf.data.readers.table import read_table
from nilm_tf.data.readers.typed import read_parquet
from nilm_tf.errors import NilmError

logger = logging.getLogger(__name__)

Key = int | str

_TABLE_SUFFIX = re.compile(r"\.(csv|tsv|txt|parquet|pq)(\.(gz|bz2|xz|zst|zip))?$|\.zip$", re.IGNORECASE)
_NOT_DATA = re.compile(r"^[.~]|^_(_|success$|metadata$)|(?<![a-z])(read_?me|licen[cs]e)(?![a-z])", re.IGNORECASE)
_HDF5_MAGIC = b"\x89HDF"


@dataclass(frozen=True)
class Source:
    """One house's file or folder, and how to read it."""

    path: Path
    read: Callable[[Request, Account], House]


def find_houses(path: Path) -> dict[Key, Source]:
    """The houses in a file or a folder: by number where their names give one, else by name."""
    if not path.exists():
        raise NilmError("No such file or folder. Check the path.")
    if path.is_dir() and not (path / LABELS).exists():
        return _in_folder(path)
    if not path.is_dir() and not path.is_file():
        raise NilmError("This is a pipe or a device. Save its data to a file first.")
    if path.is_file() and _magic(path) == _HDF5_MAGIC:
        from nilm_tf.data.readers.hdf5 import building_numbers, read_building  # PyTables is slow to import.

        return {number: Source(path, partial(read_building, path, number)) for number in building_numbers(path)}
    number = _number(path)
    return {1 if number is None else number: _source(path)}


def _in_folder(folder: Path) -> dict[Key, Source]:
    entries = sorted(entry for entry in folder.iterdir() if not _NOT_DATA.search(entry.name))
    houses = [entry for entry in entries if entry.is_dir() and (entry / LABELS).exists()]
    houses = houses or [entry for entry in entries if entry.is_file() and _TABLE_SUFFIX.search(entry.name)]
    if not houses:
        if any(re.fullmatch(r"channel_\d+\.dat", entry.name) for entry in entries):
            raise NilmError(f"It has channels, but no {LABELS} to name them. Copy that file from the data set.")
        # An archive unpacks to a folder around the data, as REDD's does to `low_freq`.
        inner = [entry for entry in entries if entry.suffix.lower() in (".h5", ".hdf5")] or [
            entry
            for entry in entries
            if entry.is_dir() and not entry.is_symlink() and any(map(_number, entry.iterdir()))
        ]
        if len(inner) == 1:
            return find_houses(inner[0])
        raise NilmError(f"It holds no meter data. Give a CSV, Parquet or HDF5 file, or house_N folders with {LABELS}.")
    if others := [entry.name for entry in entries if entry not in houses and entry.name != "metadata"]:
        listed = ", ".join(others[:10]) + ", ..." * (len(others) > 10)
        logger.warning("%s: not read, since they are not named as meter data is: %s", folder, listed)
    numbers, stems = Counter(map(_number, houses)), Counter(map(_stem, houses))
    found: dict[Key, Source] = {}
    for entry in houses:
        number, stem = _number(entry), _stem(entry)
        key = number if number is not None and numbers[number] == 1 else stem if stems[stem] == 1 else entry.name
        found[key] = _source(entry)
    return dict(sorted(found.items(), key=lambda item: (isinstance(item[0], str), item[0])))


def _source(path: Path) -> Source:
    if path.is_dir():
        return Source(path, partial(read_channels, path, _stem(path)))
    if path.name == FAST_MAINS:
        return Source(path, partial(read_channel, path, _stem(path)))
    return Source(path, partial(_read_file, path))


def _read_file(path: Path, request: Request, account: Account) -> House:
    table = read_parquet(path) if _magic(path) == b"PAR1" else read_delimited(path, account)
    return read_table(table, _stem(path), _number(path), request, account)


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _stem(path: Path) -> str:
    return path.resolve().name if path.is_dir() and path.name in ("", "..") else _TABLE_SUFFIX.sub("", path.name)


def _number(path: Path) -> int | None:
    match = re.search(r"(?<![a-z])(?:house|building)[ _-]?(\d{1,3})(?!\d)", _stem(path), re.IGNORECASE)
    return int(match[1]) if match else None
