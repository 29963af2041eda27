"""Writing a table of watts as CSV or Parquet."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from nilm_tf.errors import NilmError
from nilm_tf.files import PathLike, check_output, written_whole
from nilm_tf.threads import side_by_side

TABLE_SUFFIXES = (".csv", ".parquet")

_FORMULA = r"'*[=+\-@\t\r]"
_ROWS = 2**16
_PIECES_AT_ONCE = 8


def write_table(frame: pd.DataFrame, path: PathLike) -> None:
    """Write a frame indexed by time, whole or not at all, in the format that the suffix names.

    The first column is `time`. In CSV it is ISO 8601, with an offset if the index has a zone, and NaN is an empty cell.
    """
    check_output(path, suffixes=TABLE_SUFFIXES)
    with written_whole(path) as draft:
        (_write_csv if draft.name.lower().endswith(".csv") else _write_parquet)(frame, draft)


def check_table_output(path: Path, data: Path, home: Path) -> None:
    """`check_output` for a table made from `data`, which must not lie beside `home`, any one of its homes."""
    check_output(path, [data], TABLE_SUFFIXES)
    if data.is_dir() and home.is_file() and home.parent.resolve() == path.parent.resolve():
        raise NilmError(f"{path} would be read as one more home of {data}. Write it to another folder.")


def as_text(name: str) -> str:
    """`name` with an apostrophe in front if a spreadsheet would run it as a formula."""
    return f"'{name}" if re.match(_FORMULA, name) else name


def from_text(cell: str) -> str:
    """The name that `as_text` was given."""
    return cell[1:] if re.match(f"'{_FORMULA}", cell) else cell


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    table = _table(pa.array(frame.index), frame)
    # An even grid shrinks to almost nothing as differences. Dictionaries and statistics of watts only cost time.
    pyarrow.parquet.write_table(
        table, path, use_dictionary=False, column_encoding={"time": "DELTA_BINARY_PACKED"}, write_statistics=["time"]
    )


def _write_csv(frame: pd.DataFrame, path: Path) -> None:
    header = io.StringIO()
    csv.writer(header).writerow(["time", *(as_text(str(name)) for name in frame.columns)])
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    unit = "s" if (frame.index.as_unit("ns").asi8 % 10**9 == 0).all() else "us"

    def lines(first: int) -> pa.Buffer:
        rows, text = frame.iloc[first : first + _ROWS], pa.BufferOutputStream()
        pyarrow.csv.write_csv(_table(_iso_8601(rows.index.as_unit(unit)), rows), text, options)
        return text.getvalue()

    firsts = range(0, len(frame), _ROWS)
    with path.open("wb") as file:
        file.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
        for piece in range(0, len(firsts), _PIECES_AT_ONCE):
            file.writelines(side_by_side(lines, firsts[piece : piece + _PIECES_AT_ONCE]))


def _table(times: pa.Array, frame: pd.DataFrame) -> pa.Table:
    columns = [pa.array(values, from_pandas=True) for _, values in frame.items()]
    return pa.table([times, *columns], names=["time", *map(str, frame.columns)])


def _iso_8601(index: pd.DatetimeIndex) -> pa.Array:
    """Each time as text. Arrow's cast is many times faster than its `strftime`, or that of pandas."""
    clock = index.tz_localize(None)
    text = pc.binary_replace_slice(pa.array(clock).cast(pa.string()), 10, 11, "T")
    if index.tz is None:
        return text
    _, examples, which = np.unique(clock.asi8 - index.asi8, return_index=True, return_inverse=True)
    offsets = [index[row].isoformat(timespec="seconds")[19:] for row in examples]
    suffixes = pa.array(["Z" if offset == "+00:00" else offset for offset in offsets])
    return pc.binary_join_element_wise(text, suffixes.take(which), "")
