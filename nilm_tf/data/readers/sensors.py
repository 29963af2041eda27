"""Tables in which each row names its sensor, and perhaps its unit."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa

from nilm_tf.data.readers.cells import Cells, distinct
from nilm_tf.data.readers.columns import Column, describe, is_unit
from nilm_tf.data.readers.units import unit_named
from nilm_tf.errors import NilmError

MAX_SENSORS = 1000

Rows = slice | npt.NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Sensor:
    """The rows that share their keys.

    Attributes:
        rows: Which they are, in the file's order.
        name: Their keys as written.
        words: Their keys as a plain column's name would have them.
        unit: The unit that they state.
    """

    rows: Rows
    name: str = ""
    words: str = ""
    unit: str = ""

    def column(self, plain_name: str, whole: Column, *, nameless: bool) -> Column:
        """The meaning of this sensor's part of a column, which is `nameless` if it is only called `value` or such."""
        if not (self.words or self.unit):
            return whole
        unit = unit_named(self.unit)
        column = describe(f"{self.words} {plain_name}").in_unit(unit)
        name = self.name if nameless and self.name else f"{self.name} {whole.name}".strip()
        return replace(column, name=name, not_power=f"in {self.unit}" if self.unit and not unit else column.not_power)


def split_sensors(
    keys: Sequence[tuple[str, Cells]], units: Cells | None, timed: npt.NDArray[np.bool_], *, nameless: bool
) -> Iterator[Sensor]:
    """Each sensor's rows, of those that are `timed`. A table without keys or units is one sensor.

    Args:
        keys: The name and the cells of each column that says which sensor a row belongs to.
        units: The column that gives each row's unit, if there is one.
        timed: Whether each row has a time.
        nameless: The values' column does not name a sensor, so even a key that never changes must.
    """
    if not keys and units is None:
        yield Sensor(slice(None) if timed.all() else np.flatnonzero(timed))
        return
    rows = np.flatnonzero(timed)
    columns = [cells for _, cells in keys] + ([] if units is None else [units])
    frame = pd.DataFrame({place: _categories(cells)[rows] for place, cells in enumerate(columns)})
    groups = frame.groupby(list(frame.columns), sort=False, observed=True)
    if groups.ngroups > MAX_SENSORS:
        raise NilmError(f"It has {groups.ngroups:,} sensors; the limit is {MAX_SENSORS:,}. Export the power sensors.")
    varies = (frame.nunique() > 1).to_numpy()[: len(keys)]
    telling = varies | (nameless and not varies.any())
    for members in groups.indices.values():
        parts = list(frame.iloc[members[0]])
        own = [(key, part) for (key, _), part, tells in zip(keys, parts, telling, strict=False) if part and tells]
        words = [_as_word(key, part) for key, part in own]
        # InfluxDB may keep the unit as the measurement's name.
        stated = [part for (key, _), part in zip(keys, parts, strict=False) if _states_unit(key, part)]
        unit = parts[-1] if units is not None else next(iter(stated), "")
        yield Sensor(rows[members], " ".join(part for _, part in own), " ".join(words), unit)


def _categories(cells: Cells) -> pd.Categorical:
    """Each cell, with spellings that differ only in case or spacing as the first of them."""
    texts, rows = distinct(cells.cast(pa.string()))
    tidy = pd.Series([" ".join(unicodedata.normalize("NFKC", text).split()) for text in texts.to_pylist()])
    codes, _ = pd.factorize(tidy.str.lower().str.rstrip("."))
    return pd.Categorical.from_codes(codes[rows], tidy.groupby(codes).first())


def _states_unit(key: str, part: str) -> bool:
    return bool(unit_named(part)) or (bool(re.search("unit|_measurement", key, re.IGNORECASE)) and is_unit(part))


def _as_word(key: str, part: str) -> str:
    """A key's part in a column name. Meters 1 and 2, or homes A and B, must not read as phases to be summed."""
    if _states_unit(key, part):
        return ""
    return f"n{part}" if re.fullmatch(r"\d+|\w", part) and not re.search("phase|leg", key, re.IGNORECASE) else part
