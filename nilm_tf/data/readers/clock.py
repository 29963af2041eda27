"""Which of a table's columns tell the time, and what time they tell."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nilm_tf.data.readers.account import Account
from nilm_tf.data.readers.cells import Cells, RawTable
from nilm_tf.data.readers.layouts import Layout, matches
from nilm_tf.data.readers.timestamps import DateOrder, parse_times, spelling
from nilm_tf.data.readers.zones import NO_TIME
from nilm_tf.data.resampling import Times
from nilm_tf.errors import NilmError

TIME_NAME = r"time|date|stamp|epoch|unix|utc|zeit|datum|tijd|fecha|heure|start|^(ts|t|dt|index|when|from|)$"
_END_NAME = r"(?<![a-z])(end|ending|stop|to|until|bis)(?![a-z])"


@dataclass(frozen=True)
class Clock:
    """A table's time column, or its date and time columns.

    Attributes:
        positions: The column, or the two.
        kind: Their `spelling`.
        name: Their names.
        spare: Other columns that hold times, and so no readings.
    """

    positions: tuple[int, ...]
    kind: str
    name: str
    spare: frozenset[int]

    @property
    def marks_ends(self) -> bool:
        """Whether each time is the end of its row's interval."""
        return bool(re.search(_END_NAME, self.name, re.IGNORECASE))

    def read(self, columns: Sequence[Cells], order: DateOrder, account: Account) -> tuple[Times, tzinfo | None]:
        """Each row's time, or `NO_TIME`, and their zone if they have one."""
        cells, kind = columns[0], self.kind
        if len(columns) > 1:
            if kind == "serial":
                cells = pa.array(parse_times(cells, kind, order)[0].view("M8[ns]"), from_pandas=True)
            date, clock, kind = cells.cast(pa.string()), columns[1].cast(pa.string()), "datetime"
            date = pc.replace_substring_regex(date, r"[T ]00:00(:00[.0]*)?$", "")
            cells = pc.binary_join_element_wise(date, clock, " ")
        times, zone = parse_times(cells, kind, order)
        missing = np.flatnonzero(times == NO_TIME)
        if len(missing):
            # Blank rows, repeated headers and totals have no digit here, and were never readings.
            texts = cells.take(missing).cast(pa.string()).fill_null("")
            damaged = texts.filter(pc.invert(pc.match_substring_regex(texts, r"^(dateTime:.*|#.*|\PN*)$")))
            if len(damaged) > max(2, len(times) / 10) or len(missing) == len(times):
                example = (damaged if len(damaged) else texts)[0].as_py()[:40]
                raise NilmError(f"Cannot read the time {example!r}. Write times like 2026-01-15 12:00:00.")
            account.drop(len(damaged), "whose time cannot be read")
        return times, zone


def find_clock(table: RawTable, layout: Layout) -> Clock:
    """The columns that tell the time. Of several, the one that is named so, starts its interval and has a zone."""
    kinds = {position: kind for position, cells in enumerate(table.head) if (kind := _kind(cells))}
    named = {position for position in kinds if re.search(TIME_NAME, table.names[position], re.IGNORECASE)}
    # A number is a time only by its column's name, or for want of anything better.
    dated = {position for position, kind in kinds.items() if kind in ("datetime", "date")}
    numeric = {position for position, kind in kinds.items() if kind in ("unix", "serial") and position in named}
    unnamed = {position for position in numeric if not table.names[position]}
    candidates = (
        (dated | (numeric - unnamed)) or {position for position in kinds if kinds[position] == "unix"} or unnamed
    )
    if not candidates:
        raise NilmError("No column holds dates with times. Give times such as 2026-01-15 12:00:00, or Unix seconds.")

    def preference(position: int) -> tuple[bool, ...]:
        name, cells = table.names[position], table.head[position]
        zoned = kinds[position] == "unix" or re.search(
            r"utc|:\d\d(\.\d+)?(z|[+-][\d:]+)$", f"{name} {cells[0]}".lower()
        )
        return (
            not matches(layout.time, name),
            len(set(cells)) == 1 and kinds[position] != "date",
            bool(re.search(_END_NAME, name, re.IGNORECASE)),
            position not in named,
            kinds[position] == "date",
            not zoned,
        )

    chosen = [min(sorted(candidates), key=preference)]
    clocks = sorted(position for position, kind in kinds.items() if kind == "clock")
    midnights = all(re.search(r"[T ]00:00(:00)?$", cell) for cell in table.head[chosen[0]] if cell)
    whole_days = not any(re.search(r"[.,]0*[1-9]", cell) for cell in table.head[chosen[0]])
    if clocks and (kinds[chosen[0]] == "date" or midnights or (kinds[chosen[0]] == "serial" and whole_days)):
        chosen.append(min(clocks, key=preference))
    name = " ".join(table.names[position] or f"column {position + 1}" for position in chosen)
    return Clock(tuple(chosen), kinds[chosen[0]], name, frozenset(candidates | set(clocks)) - set(chosen))


def _kind(cells: Sequence[str]) -> str | None:
    """The usual spelling of a column's first cells, if at least half are times."""
    filled = [cell for cell in cells if any(map(str.isdigit, cell))]
    kinds = Counter(filter(None, map(spelling, filled[:: len(filled) // 20 + 1])))
    if 2 * kinds.total() < len(filled[:: len(filled) // 20 + 1]) or not kinds:
        return None
    return "datetime" if "datetime" in kinds else kinds.most_common(1)[0][0]
