"""Finding the table in a CSV file, as people and meters save them."""

import bz2
import csv
import gzip
import io
import lzma
import math
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from nilm_tf.data.readers.account import Account
from nilm_tf.data.readers.cells import HEAD_ROWS, UNKNOWN_WORDS, Cells, RawTable, is_number, is_unknown
from nilm_tf.data.readers.clock import TIME_NAME
from nilm_tf.data.readers.columns import is_unit
from nilm_tf.data.readers.timestamps import spelling
from nilm_tf.errors import NilmError

MAX_UNPACKED_BYTES = 2 * 2**30

_HEAD_BYTES = 2**17
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]  # Of those that fit, the first is taken.
_CUT_SHORT = "cut short at the end of the file"
# Its times run along the header.
_ENERGY_DASHBOARD = rb"\W*entity_id\W+type\W+unit\W+\d"
_HIGH_BYTES = bytes(range(128, 256))
_ISO_8601 = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?"
_TYPES = {
    rf"{_ISO_8601}(Z|[+-]\d\d:?\d\d)": pa.timestamp("ns", "UTC"),
    _ISO_8601: pa.timestamp("ns"),
    r" ?-?(?!20\d{10,12}$)\d+(\.\d+)?([eE][-+]?\d+)?": pa.float64(),
}


def _open_zip(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        if "[Content_Types].xml" in archive.namelist() or "mimetype" in archive.namelist():
            raise NilmError("This is a spreadsheet's own format. Save it as CSV.")
        files = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX|(^|/)\.", name)]
        if len(files) != 1:
            raise NilmError(f"The archive holds {len(files)} files. Unpack it, and give the file or the folder.")
        return archive.open(files[0])


_UNPACKERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"PK\x03\x04": _open_zip,
    b"\x28\xb5\x2f\xfd": lambda path: pa.input_stream(path, compression="zstd"),
}


@dataclass(frozen=True)
class _Body:
    """The rows below the header: a file or its unpacked bytes, from an offset."""

    source: Path | bytes
    offset: int
    delimiter: str
    head: Sequence[Sequence[str]]
    account: Account

    def load(self, positions: Sequence[int]) -> list[Cells]:
        columns = self._load_all(positions)
        if not self._ends_inside_a_time():
            return columns
        self.account.drop(1, _CUT_SHORT)
        return [cells[:-1] for cells in columns]

    def _ends_inside_a_time(self) -> bool:
        """Whether the file stops part-way through a last column of times. A number's missing digits cannot be seen."""
        with self._opened() as file:
            file.seek(max(file.size() - _HEAD_BYTES, self.offset))
            [last] = _split([re.split(rb"[\r\n]", file.read())[-1].decode(errors="replace")], self.delimiter)
        if len(last) != len(self.head) or spelling(self.head[-1][0]) != "datetime":
            return False
        ending, *usual = (re.sub(r"\d", "0", cell) for cell in (last[-1], *self.head[-1][:-1]))
        return bool(usual) and all(shape.startswith(ending) and shape != ending for shape in usual)

    def _opened(self) -> pa.NativeFile:
        return pa.BufferReader(self.source) if isinstance(self.source, bytes) else pa.OSFile(str(self.source))

    def _load_all(self, positions: Sequence[int]) -> list[Cells]:
        """Let Arrow convert the columns as their first cells suggest. If a row objects, take them as text."""
        try:
            columns = self._read({position: self._type(position) for position in positions}, None).columns
            return [_trimmed(cells) if cells.type == pa.string() else cells for cells in columns]
        except pa.ArrowInvalid:
            return self._load_ragged(positions)

    def _type(self, position: int) -> pa.DataType:
        cells = [cell for cell in self.head[position] if cell not in UNKNOWN_WORDS]
        kind = next(
            (kind for pattern, kind in _TYPES.items() if all(re.fullmatch(pattern, cell) for cell in cells)),
            pa.string(),
        )
        if not cells:
            kind = pa.float64()
        # Only between commas is 1.234 sure to be a fraction.
        return pa.string() if kind == pa.float64() and self.delimiter != "," else kind

    def _read(self, types: dict[int, pa.DataType], on_ragged: Callable[[Any], str] | None) -> pa.Table:
        with self._opened() as file:
            file.seek(self.offset)
            return pyarrow.csv.read_csv(
                file,
                pyarrow.csv.ReadOptions(column_names=list(map(str, range(len(self.head)))), use_threads=not on_ragged),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter, newlines_in_values=bool(on_ragged), invalid_row_handler=on_ragged
                ),
                pyarrow.csv.ConvertOptions(
                    column_types={str(position): kind for position, kind in types.items()},
                    include_columns=list(map(str, types)),
                    null_values=UNKNOWN_WORDS,
                ),
            )

    def _load_ragged(self, positions: Sequence[int]) -> list[Cells]:
        ragged: dict[int, str] = {}

        def set_aside(row: Any) -> str:
            ragged[row.number - 1] = row.text
            return "skip"

        table = self._read(dict.fromkeys(positions, pa.string()), set_aside)
        total, width = len(table) + len(ragged), len(self.head)
        rows = {number: _split([text], self.delimiter)[0] for number, text in ragged.items()}
        short = {number: row for number, row in rows.items() if not any(row[width:])}
        long = [number for number in rows if number not in short and any(map(spelling, rows[number]))]
        if len(long) > total / 100:
            raise NilmError(
                f"Row {long[0] + 1} of the data has {len(rows[long[0]])} cells, and the table has {width} columns. "
                "If its numbers hold commas, save it with semicolons between the columns."
            )
        self.account.drop(len(long), "with more cells than the table has columns")
        if list(short) == [total - 1] and any(map(spelling, short[total - 1])):
            self.account.drop(len(short), _CUT_SHORT)
            short.clear()
        numbers = np.r_[np.delete(np.arange(total), list(ragged)), np.array(list(short), int)]
        columns = []
        for position, cells in zip(positions, table.columns, strict=True):
            mended = pa.array([row[position] if position < len(row) else "" for row in short.values()], pa.string())
            whole = pa.chunked_array([*cells.chunks, mended])
            columns.append(_trimmed(whole.take(np.argsort(numbers, kind="stable")) if short else whole))
        return columns


def read_delimited(path: Path, account: Account) -> RawTable:
    """The table in a text file, which may be compressed, whatever its encoding, separator and title rows."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    unpack = next((opener for magic, opener in _UNPACKERS.items() if head.startswith(magic)), None)
    source: Path | bytes = path
    if unpack:
        source = _unpacked(unpack, path)
        head = source[:_HEAD_BYTES]
    truncated = len(head) == _HEAD_BYTES
    head = head.rstrip(_HIGH_BYTES) if truncated else head
    guesses = charset_normalizer.from_bytes(head, cp_isolation=_ENCODINGS, threshold=math.inf)
    encoding = min((guess.encoding for guess in guesses), key=_ENCODINGS.index, default="utf_8")
    if encoding != "utf_8":
        whole = source if isinstance(source, bytes) else path.read_bytes()
        source = whole.decode(encoding, "replace").encode()
        head = source[:_HEAD_BYTES]

    if re.match(_ENERGY_DASHBOARD, head):
        raise NilmError(
            "Home Assistant's energy dashboard gives hourly totals at best, which are too coarse to disaggregate. "
            "Download a power sensor's data from its History page."
        )
    lines = head.splitlines(keepends=True)[: -1 if truncated else None][:HEAD_ROWS]
    texts = [line.decode("utf-8-sig", "replace") for line in lines]
    delimiter, rows, first = _find_data(texts)
    names, first = _find_header(rows, first)
    data = [row for row in rows[first:] if any(row)]
    usual = Counter(map(len, data)).most_common(1)[0][0]
    named = max((position + 1 for position, name in enumerate(names) if name), default=0)
    if names and sum(any(row[len(names) :]) for row in data) > len(data) / 2:
        raise NilmError(
            f"The rows have {usual} cells, and the header names {len(names)} columns. "
            "If its numbers hold commas, save it with semicolons between the columns."
        )
    width = max(usual, named)
    columns = [[row[position] if position < len(row) else "" for row in data] for position in range(width)]
    body = _Body(source, sum(map(len, lines[:first])), delimiter, columns, account)
    names = [*names, *[""] * width][:width]
    return RawTable("CSV", names, columns, body.load, decimal="." if delimiter == "," else None)


def _unpacked(unpack: Callable[[Path], Any], path: Path) -> bytes:
    unpacked = io.BytesIO()
    with unpack(path) as file:
        while block := file.read(2**24):
            if unpacked.write(block) and unpacked.tell() > MAX_UNPACKED_BYTES:
                raise NilmError(f"It unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GB. Unpack it first.")
    return unpacked.getvalue()


def _trimmed(cells: Cells) -> Cells:
    return pc.utf8_trim(cells, ' \t"\0\ufeff\N{NO-BREAK SPACE}')


def _split(lines: Sequence[str], delimiter: str) -> list[list[str]]:
    """A row for each line, so that a stray quote in a title cannot swallow the table."""
    plain = (re.sub(r"[\r\n\0]", "", line) for line in lines)
    return [
        [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
        for line in plain
    ]


def _time_cell(row: Sequence[str]) -> tuple[int, str] | None:
    """Where a row's time is, and whether it is a date or a number."""
    kinds = [spelling(cell) for cell in row[:64]] if len(row) > 1 and not row[0].startswith("#") else []
    for family in (("datetime", "date"), ("unix",), ("serial",)):
        for position, kind in enumerate(kinds):
            if kind in family:
                return position, family[0]
    return None


def _find_data(lines: Sequence[str]) -> tuple[str, list[list[str]], int]:
    """The delimiter under which most rows hold a time in one place; the rows; and the first such row."""
    best: tuple[float, str, list[list[str]], list[bool]] = (0, "", [], [])
    # Spaces come last and count for less, since they also part a date from its time, and the words of a title.
    for delimiter, weight in ((";", 1), ("\t", 1), ("|", 1), (",", 1), (" ", 0.3)):
        rows = _split(lines, delimiter)
        places = [_time_cell(row) for row in rows]
        votes = Counter(place for place in reversed(places) if place)
        for usual, count in votes.most_common(1):
            if count * weight > best[0]:
                best = count * weight, delimiter, rows, [place == usual for place in places]
    _, delimiter, rows, timed = best
    if not rows:
        if not re.search(r"\d{6}|\n.*\d", "".join(lines)):
            raise NilmError("It has no readings. Export it again, for a span in which the meter was running.")
        raise NilmError(
            "No column holds dates with times. Give a CSV, Parquet or NILMTK file with times such as "
            "2026-01-15 12:00:00, or Unix seconds, beside the power."
        )
    # A line such as "Exported,2026-01-16" holds a time too, but no value, and no row of data follows it.
    for number, row in enumerate(rows):
        valued = any((is_number(cell) or is_unknown(cell)) and cell and not spelling(cell) for cell in row)
        if timed[number] and (valued or timed[number + 1 : number + 3] in ([True, True], [True], [])):
            return delimiter, rows, number
    return delimiter, rows, timed.index(True)


def _find_header(rows: Sequence[Sequence[str]], first: int) -> tuple[list[str], int]:
    """The column names, if there are any, and the row at which the data really starts."""
    above = [number for number in range(first) if any(rows[number])]
    # Rows whose time is damaged, or a few seconds after 1970, are data too.
    while above and all(is_number(cell) or is_unknown(cell) or spelling(cell) for cell in rows[above[-1]]):
        first = above.pop()
    names = list(rows[above[-1]]) if above else []
    set_apart = bool(above) and above[-1] < first - 1 and not re.search(TIME_NAME, " ".join(names), re.IGNORECASE)
    if not any(names[1:]) or set_apart or any(map(spelling, names)):
        return [], first
    upper = rows[above[-1] - 1] if above[-1] else []
    if _are_units(names, upper):
        names = [f"{name} ({unit.strip('()[]')})" if unit else name for name, unit in zip(upper, names, strict=True)]
    return [names[0].lstrip("# "), *names[1:]], first


def _are_units(lower: Sequence[str], upper: Sequence[str]) -> bool:
    """Whether a row gives the units of a header above it. `Start,kWh` below a customer's address does not."""

    def names_time(row: Sequence[str]) -> bool:
        return any(re.search(TIME_NAME, cell, re.IGNORECASE) for cell in row if cell and "utc" not in cell.lower())

    header = len(upper) == len(lower) and (names_time(upper) or "utc" in " ".join(upper).lower() or not upper[0])
    return header and any(map(is_unit, lower)) and not names_time(lower) and not any(map(spelling, upper))
