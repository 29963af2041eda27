"""A table before its meaning is known, and the numbers in its cells."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from nilm_tf.data.readers.units import WATT, WATT_HOUR, Unit, unit_named
from nilm_tf.data.resampling import Values
from nilm_tf.errors import NilmError

Cells: TypeAlias = pa.ChunkedArray

HEAD_ROWS = 200
UNKNOWN_WORDS = (
    *("", "-", "--", "?", "null", "NULL", "None", "nan", "NaN", "NA", "N/A", "n/a", "#N/A", "inf", "-inf"),
    *("unavailable", "unknown", "undefined", "No CT"),
)

_UNKNOWN = frozenset(word.lower() for word in UNKNOWN_WORDS)
_NUMBER = re.compile(
    r"(?P<before>[-+(]?)(?P<digits>\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|[.,]?\d[\d.,]*)(?P<exponent>[eE][-+]?\d+)?"
    r"(?P<after>[-)]?) ?(?P<unit>(?:[a-zA-Z%°][a-zA-Z3]{0,8})?)"
)
_EITHER_WAY = r"^\D?[1-9]\d{0,2}[.,]\d{3}(?:[^\d.,eE]|$)"
_DECIMAL = r"\{0}(?:\d{{1,2}}|\d{{4,}})(?:\D|$)|(?:^\D?0?|\d{{4}}|[^\d\{0}]\d{{3}})\{0}\d"


@dataclass(frozen=True)
class RawTable:
    """Named columns of cells, read only when asked for.

    Attributes:
        format: What to call this kind of file.
        names: Each column's name, which may be empty.
        head: Each column's first cells as text, empty where null.
        load: Reads the columns at these positions.
        decimal: The decimal mark that the format suggests, where the numbers do not show it.
    """

    format: str
    names: Sequence[str]
    head: Sequence[Sequence[str]]
    load: Callable[[Sequence[int]], Sequence[Cells]]
    decimal: str | None = "."


@dataclass(frozen=True)
class Numbers:
    """A column's values, NaN where unknown.

    Attributes:
        values: The numbers.
        unit: The unit written beside them, if any.
        unreadable: How many cells were neither a number nor a usual word for unknown.
        example: One such cell.
    """

    values: Values
    unit: Unit | None = None
    unreadable: int = 0
    example: str = ""


def is_text(cells: Cells) -> bool:
    """Whether the cells are strings."""
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def is_unknown(cell: str) -> bool:
    """Whether a cell is empty, or a usual word for unknown."""
    return cell.strip().lower() in _UNKNOWN


def is_number(cell: str) -> bool:
    """Whether a cell is a number in some spelling, perhaps with a unit."""
    return bool(_NUMBER.fullmatch(_plain(cell)))


def distinct(cells: Cells) -> tuple[pa.Array, npt.NDArray[np.int32]]:
    """The distinct cells of a text column, and each row's position among them."""
    encoded = cells.fill_null("").dictionary_encode().combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def decimal_mark(columns: Iterable[Cells]) -> str | None:
    """The decimal mark, if the numbers of a table show one and only one."""
    texts = [pc.unique(cells) for cells in columns if is_text(cells)]
    numbers = [text.filter(pc.match_substring_regex(text, r"^\D?[\d.,]")) for text in texts]
    shown = [
        mark
        for mark in ".,"
        if any(pc.any(pc.match_substring_regex(text, _DECIMAL.format(mark))).as_py() for text in numbers)
    ]
    return shown[0] if len(shown) == 1 else None


def parse_numbers(cells: Cells, decimal: str | None, unit: Unit | None) -> Numbers:
    """The numbers in a column.

    Args:
        cells: Numbers, or text with any decimal mark, thousands separator or unit.
        decimal: The table's decimal mark, if known. It decides a number such as 1,234.
        unit: The column's unit, if known. It decides such a number otherwise.
    """
    if not is_text(cells):
        return Numbers((cells if cells.type == pa.float32() else cells.cast(pa.float64(), safe=False)).to_numpy())
    texts, rows = distinct(cells)
    either = pc.match_substring_regex(texts, _EITHER_WAY)
    pointed = pc.replace_substring(texts, ",", ".")
    simple = pc.and_not(pc.match_substring_regex(pointed, r"^-?\d+(\.\d+)?([eE][-+]?\d+)?$"), either)
    values = pc.if_else(simple, pointed, None).cast(pa.float64()).to_numpy(False, writable=True)

    others = np.flatnonzero(np.isnan(values))
    words = texts.take(others).to_pylist()
    matches = [_NUMBER.fullmatch(_plain(word)) for word in words]
    undecided = texts.filter(either).to_pylist()
    units = set()
    unreadable = np.zeros(len(values), bool)
    grouped = decimal is None and bool(undecided) and _are_thousands(undecided, unit)
    for position, word, match in zip(others, words, matches, strict=True):
        own = unit_named(match["unit"]) if match else None
        if match and (own or not match["unit"]):
            values[position] = _value(match, decimal, grouped and not (own and own.scale > 1))
            if own:
                units.add(WATT_HOUR if own.energy else WATT)
                values[position] *= own.scale / (unit.scale if unit else 1)
        unreadable[position] = np.isnan(values[position]) and not is_unknown(word)
    if len(units) > 1:
        raise NilmError("One column holds both power and energy. Give each a column of its own.")
    example = texts[int(unreadable.argmax())].as_py()[:40] if unreadable.any() else ""
    return Numbers(values[rows], unit or next(iter(units), None), int(unreadable[rows].sum()), example)


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-").replace("\u2019", "'").strip(" \t\0")


def _are_thousands(cells: Sequence[str], unit: Unit | None) -> bool:
    """Whether numbers such as 1,234 are thousands. A home draws 1,234 W or 1.234 kW, and never the converse."""
    if unit and unit.scale > 1:
        return False
    if unit and unit.energy:
        raise NilmError(f"{cells[0]!r} may have a decimal mark or a thousands separator. Save it without separators.")
    return bool(np.median([int(re.findall(r"\d+", cell)[0]) for cell in cells]) < 20)


def _value(match: re.Match[str], decimal: str | None, grouped: bool) -> float:
    digits = re.sub("[ ']", "", match["digits"])
    marks = re.findall("[.,]", digits)
    if not marks or marks.count(marks[-1]) > 1:
        point = None
    elif re.match(_EITHER_WAY, match["digits"]) and not match["exponent"]:
        point = decimal or (None if grouped else marks[-1])
    else:
        point = marks[-1]
    whole, _, fraction = digits.partition(point) if point else (digits, "", "")
    if not re.fullmatch(r"\d*|\d{1,3}(?:[.,]\d{2,3})*[.,]\d{3}", whole):
        return np.nan
    sign = "-" if "-" in (match["before"], match["after"]) or match["before"] + match["after"] == "()" else ""
    return float(f"{sign}{re.sub('[.,]', '', whole)}.{fraction}0{match['exponent'] or ''}")
