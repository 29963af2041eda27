"""Tables whose columns already have types: Parquet files and pandas objects."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from nilm_tf.data.readers.cells import HEAD_ROWS, Cells, RawTable
from nilm_tf.data.readers.columns import describe
from nilm_tf.errors import NilmError


def read_parquet(path: Path) -> RawTable:
    """The table in a Parquet file."""
    with pyarrow.parquet.ParquetFile(path) as file:
        names = file.schema_arrow.names
        head = next(file.iter_batches(HEAD_ROWS), None)
    if head is None:
        raise NilmError("It has no readings. Export it again, for a span in which the meter was running.")

    def load(positions: Sequence[int]) -> list[Cells]:
        with pyarrow.parquet.ParquetFile(path) as file:
            return [_decoded(file.read([names[position]]).column(0)) for position in positions]

    return RawTable("Parquet", names, [_as_text(cells) for cells in head.columns], load)


def from_pandas(data: pd.Series | pd.DataFrame) -> RawTable:
    """The table in a DataFrame, or in a Series of the mains."""
    if not isinstance(data, pd.Series | pd.DataFrame):
        raise NilmError(f"Cannot take readings from a {type(data).__name__}. Give a pandas Series indexed by time.")
    if not len(data):
        raise NilmError("It has no readings. Give a span in which the meter was running.")
    frame = data
    if isinstance(data, pd.Series):
        unit = describe(str(data.name)).unit
        frame = data.to_frame(f"mains ({unit.symbol})" if unit else "mains")
    index = frame.index.to_timestamp() if isinstance(frame.index, pd.PeriodIndex) else frame.index
    columns = [(name, values) for name, values in frame.items()]
    if not isinstance(index, pd.RangeIndex | pd.MultiIndex):
        columns.insert(0, ("time" if isinstance(index, pd.DatetimeIndex) else index.name or "index", index.to_series()))
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name, _ in columns]

    def load(positions: Sequence[int]) -> list[Cells]:
        return [_to_arrow(columns[position][1]) for position in positions]

    return RawTable("pandas", names, [_as_text(_to_arrow(values.iloc[:HEAD_ROWS])) for _, values in columns], load)


def _to_arrow(values: pd.Series) -> Cells:
    cells = pa.array(values.astype("string") if values.dtype == object else values, from_pandas=True)
    return _decoded(cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells]))


def _decoded(cells: Cells) -> Cells:
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells


def _as_text(cells: Cells) -> list[str]:
    return ["" if value is None else str(value) for value in cells.to_pylist()]
