"""A reader's account of what it understood."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ColumnUse:
    """What became of one column or channel.

    Attributes:
        column: Its name in the data.
        role: `time`, `mains`, `appliance` or `ignored`.
        detail: The appliance's name, or why the column is ignored or how it counts.
        unit: The unit that its values were taken in.
    """

    column: str
    role: str
    detail: str = ""
    unit: str | None = None


@dataclass
class Account:
    """What was understood of one house's data, filled in while it is read.

    Attributes:
        format: The kind of file or folder.
        columns: The use of each column.
        readings: How many mains readings were kept.
        repeats: How many of them shared a timestamp with another, and were averaged.
        dropped: Rows left out, counted by reason.
        notices: Anything else that a user must know.
    """

    format: str = "table"
    columns: list[ColumnUse] = field(default_factory=list)
    readings: int = 0
    repeats: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    notices: list[str] = field(default_factory=list)

    def use(self, column: str, role: str, detail: str = "", unit: str | None = None) -> None:
        """Record the use of a column."""
        self.columns.append(ColumnUse(column, role, detail, unit))

    def drop(self, rows: int, reason: str) -> None:
        """Record that some rows, perhaps none, were left out."""
        if rows:
            self.dropped[reason] += int(rows)

    def warnings(self) -> list[str]:
        """A sentence for everything that was left out or needs a user's eye."""
        dropped = [f"dropped {rows:,} row{'s' * (rows > 1)} {reason}." for reason, rows in self.dropped.items()]
        return dropped + self.notices
