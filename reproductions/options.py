"""The command line that every reproduction shares.

A module defines `run(options)`, and then::

    def main(argv: Sequence[str] | None = None) -> None:
        run_command(run, argv)
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from nilm_tf import NilmError
from nilm_tf.appliances import canonical_name
from nilm_tf.cli.app import talking_to_user
from nilm_tf.cli.options import split
from reproductions.budgets import BUDGETS, Budget
from reproductions.protocols import HouseIds, Protocol


def option(name: str, metavar: str, meaning: str, **limits: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=meaning, show_default=False, **limits)


BudgetName = Annotated[
    str | None, option("--budget", "demo|cpu|paper", "How much to compute; by default paper with data, demo without.")
]
Out = Annotated[Path, option("--out", "DIR", "Where results and trained models go; by default ./results.")]
Seed = Annotated[int, option("--seed", "N", "Fixes the first weights and the order of the batches.", min=0)]


@dataclass(frozen=True)
class Options:
    """What was typed. Whatever is left out follows the paper."""

    data: Annotated[Path | None, option("--data", "DATA", "The data set; by default simulated homes.")] = None
    budget: BudgetName = None
    out: Out = Path("results")
    test_data: Annotated[Path | None, option("--test-data", "DATA", "Take the test houses from other data.")] = None
    train_houses: Annotated[str | None, option("--train-houses", "2,3", "Train on these houses.")] = None
    test_houses: Annotated[str | None, option("--test-houses", "1", "Score on these houses.")] = None
    period: Annotated[int | None, option("--period", "S", "Seconds per sample.", min=1)] = None
    models: Annotated[
        str | None, option("--models", "a,b", "Architectures by name, or .py files that define ARCHITECTURE.")
    ] = None
    appliances: Annotated[str | None, option("--appliances", "a,b", "Only these appliances.")] = None
    seed: Seed = 0
    all_samples: Annotated[
        bool, typer.Option("--all-samples", help="Train on all of UK-DALE, not the first 1.2 million samples.")
    ] = False

    def chosen_budget(self) -> Budget:
        name = self.budget or ("paper" if self.data else "demo")
        if name not in BUDGETS:
            raise NilmError(f"There is no budget named {name!r}. Choose one of: {', '.join(BUDGETS)}.")
        return BUDGETS[name]

    def applied_to(self, protocol: Protocol) -> Protocol:
        """The protocol with these options in place of its own settings."""
        return replace(
            protocol,
            period=self.period or protocol.period,
            train_houses=_house_ids(self.train_houses) or protocol.train_houses,
            test_houses=_house_ids(self.test_houses) or protocol.test_houses,
            appliances=tuple(dict.fromkeys(map(canonical_name, split(self.appliances or "")))) or protocol.appliances,
            crop=None if self.all_samples else protocol.crop,
        )


def _house_ids(typed: str | None) -> HouseIds:
    return tuple(dict.fromkeys(int(key) if key.isdecimal() else key for key in split(typed or "")))


def run_command(run: Callable[[Any], None], argv: Sequence[str] | None, options: type = Options) -> None:
    """Call `run` with the parsed options, and its docstring as the help. A user's mistake exits with status 2."""

    def command(**arguments: Any) -> None:
        run(options(**arguments))

    parameters = inspect.signature(options).parameters
    command.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    command.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command(help=run.__doc__, context_settings={"help_option_names": ["-h", "--help"]})(command)
    try:
        with talking_to_user("reproductions"):
            app(args=argv)
    except SystemExit as ending:
        if ending.code:
            raise
