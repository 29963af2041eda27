"""The options of every command that takes DATA, declared once.

Give a command a keyword-only parameter `options: DataOptions` and decorate it::

    @with_data_options
    def evaluate(data: Data, as_json: Json = False, *, options: DataOptions) -> None:
        sources, request = options.sources(data), options.request(period=30, appliances=["kettle"])

A command imports anything slow inside its function, so that `--help` answers at once.
"""

import functools
import inspect
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from nilm_tf.data.readers.request import Request
    from nilm_tf.data.readers.sources import Source

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A meter file, or a folder of them.", show_default=False)]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]


def _option(*names: str, meaning: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=meaning, metavar=metavar, show_default=False, rich_help_panel="Reading DATA")


@dataclass(frozen=True)
class DataOptions:
    """How to read DATA, as typed on the command line."""

    houses: Annotated[str | None, _option(metavar="2,3", meaning="Read only these houses.")] = None
    mains: Annotated[
        str | None, _option("--mains", metavar="COLUMN[,COLUMN]", meaning="The mains column, or the phases to sum.")
    ] = None
    unit: Annotated[
        str | None, _option("--unit", metavar="UNIT", meaning="The unit of columns that state none: W, kW, Wh or kWh.")
    ] = None
    timezone: Annotated[
        str | None, _option(metavar="ZONE", meaning="The zone of the meter's clock, such as Europe/London.")
    ] = None
    day_first: Annotated[
        bool | None, _option("--day-first/--month-first", meaning="Whether 01/04/2026 is in April or in January.")
    ] = None
    start: Annotated[str | None, _option(metavar="TIME", meaning="Read from this time, such as 2026-01-15.")] = None
    end: Annotated[str | None, _option(metavar="TIME", meaning="Read up to, but not including, this time.")] = None

    def sources(self, data: Path) -> "dict[int | str, Source]":
        """The chosen houses, not yet read."""
        from nilm_tf.data.readers import select_houses

        return select_houses(data, split(self.houses or "") or None)

    def request(self, period: int | None = None, *, appliances: Iterable[str] | None = None) -> "Request":
        """How to read each house."""
        from nilm_tf.data.readers.request import Request

        arguments = {name: value for name, value in asdict(self).items() if name != "houses"}
        return Request.of(period, appliances=appliances, **arguments)


def split(names: str) -> list[str]:
    """The items of a list typed with commas."""
    return [name.strip() for name in names.split(",") if name.strip()]


def with_data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show the fields of `DataOptions` as options of `command`, which receives them together as `options`."""
    shared = inspect.signature(DataOptions).parameters
    own = [one for one in inspect.signature(command, eval_str=True).parameters.values() if one.name != "options"]
    parameters = [one.replace(kind=one.KEYWORD_ONLY) for one in (*own, *shared.values())]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        options = DataOptions(**{name: arguments.pop(name) for name in shared if name in arguments})
        command(**arguments, options=options)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run
