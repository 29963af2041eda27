"""A stream's text: `time,watts` lines in, JSON lines out."""

import math
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from io import BufferedIOBase

import numpy as np
import pandas as pd

from nilm_tf.data.readers.cells import is_unknown
from nilm_tf.data.readers.columns import describe
from nilm_tf.errors import NilmError
from nilm_tf.streaming.stream import Stream

LONGEST_LINE = 2**16
MALFORMED = "is not time,watts with an ISO 8601 or Unix time"
OTHER_CLOCK = "has a zone where the first had none, or the reverse; give --timezone"

_READ_BYTES = 2**20
_EPOCH = datetime(1970, 1, 1)
_LAST_SECOND = 7e9  # The year 2191. Any greater Unix time is taken as milliseconds.


class Feed:
    """Turns text into a stream's readings. Whatever cannot be read is counted in the stream's `skips`.

    Args:
        stream: Where the readings go.
        zone: The zone of times that state none.
    """

    def __init__(self, stream: Stream, zone: tzinfo | None = None) -> None:
        self.stream, self.zone = stream, zone
        self.readings = 0
        self._zoned: bool | None = None
        self._fields, self._column = 2, 1
        self._header: list[str] | None = None
        self._previous = 0.0
        self._seconds: list[float] = []
        self._watts: list[float] = []

    def add_line(self, line: str) -> None:
        """Take a line of a table. A header may come first."""
        cells = line.replace('"', "").lstrip("\ufeff").strip().split(",")
        try:
            if len(cells) != self._fields:
                raise ValueError
            self.add(self._time(cells[0]), parse_watts(cells[self._column]))
        except (ValueError, OverflowError):
            if cells == [""] or cells == self._header:
                return
            if self.readings or self._header or len(cells) < 2 or any(map(str.isdigit, cells[0])):
                self.stream.skips.add(MALFORMED)
            else:
                self._take_header(cells)

    def add(self, time: tuple[float, bool], watts: float) -> None:
        """Take a reading: its seconds since the epoch, whether they are UTC or a local clock's, and its value."""
        seconds, zoned = time
        if self._zoned is None:
            self._zoned = zoned
        if zoned != self._zoned:
            self.stream.skips.add(OTHER_CLOCK)
            return
        self.readings += 1
        self._previous = seconds
        self._seconds.append(seconds)
        self._watts.append(watts)

    def flush(self) -> pd.DataFrame:
        """Push what was added, and return the rows that are due."""
        times = pd.DatetimeIndex((np.array(self._seconds) * 1e6).round().astype(np.int64).view("M8[us]"))
        watts, self._seconds, self._watts = self._watts, [], []
        return self.stream.push(times.tz_localize(UTC) if self._zoned else times, watts)

    def _time(self, cell: str) -> tuple[float, bool]:
        if ":" not in cell:
            seconds, zoned = float(cell), True
            seconds = seconds if seconds < _LAST_SECOND else seconds / 1000
        elif (moment := datetime.fromisoformat(cell.strip())).tzinfo:
            seconds, zoned = moment.timestamp(), True
        elif self.zone:
            # In the hour that the clocks repeat, the second pass starts when the first would be a step back.
            seconds, zoned = moment.replace(tzinfo=self.zone).timestamp(), True
            if seconds < self._previous - 1800:
                seconds = moment.replace(tzinfo=self.zone, fold=1).timestamp()
        else:
            seconds, zoned = (moment - _EPOCH) / timedelta(seconds=1), False
        if not -86400 < seconds < _LAST_SECOND:
            raise ValueError
        return seconds, zoned

    def _take_header(self, cells: list[str]) -> None:
        names = [cell.strip().lower() for cell in cells]
        if len(cells) > 2 and "mains" not in names:
            raise NilmError("The header has several columns, and none is `mains`. Feed two columns: time,watts.")
        self._header, self._fields = cells, len(cells)
        self._column = names.index("mains") if len(cells) > 2 else 1
        if unit := describe(cells[self._column].strip()).unit:
            self.stream.unit = unit.symbol


def parse_watts(cell: str) -> float:
    """A number, or NaN for an empty cell or a word such as `unavailable`. Anything else is a ValueError."""
    try:
        return float(cell)
    except ValueError:
        if is_unknown(cell):
            return math.nan
        raise


def arriving_lines(source: BufferedIOBase) -> Iterator[Sequence[str]]:
    """The whole lines that are there to be read, as soon as there is one."""
    rest = b""
    while chunk := source.read1(_READ_BYTES):
        whole, _, rest = (rest + chunk).replace(b"\r", b"\n").rpartition(b"\n")
        rest = rest if len(rest) <= LONGEST_LINE else b"?"
        yield whole.decode(errors="replace").split("\n")
    yield [rest.decode(errors="replace")]


def as_json_lines(rows: pd.DataFrame) -> str:
    """An object per row: `time` in ISO 8601, then watts, with null for unknown."""
    if rows.empty:
        return ""
    return rows.reset_index().to_json(
        orient="records", lines=True, date_format="iso", date_unit="s", double_precision=3
    )
