"""`python -m reproductions`: every table and figure of both papers."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Annotated

from nilm_tf import NilmError
from reproductions.options import BudgetName, Options, Out, Seed, option, run_command

logger = logging.getLogger("reproductions")

# Each module, and the data set that it needs. Tables come before the figures that reuse their models.
MODULES = {
    "table1": None,
    "table2": None,
    "table3": None,
    "table4": "redd",
    "table5": "ukdale",
    "figure7": "redd",
    "figure8": "ukdale",
    "figure9": "ukdale",
    "gan_figure2": "ukdale",
    "gan_figure4": "ukdale",
    "gan_cycles": "ukdale",
}


@dataclass(frozen=True)
class AllOptions:
    redd: Annotated[Path | None, option("--redd", "DATA", "REDD; by default simulated homes.")] = None
    ukdale: Annotated[Path | None, option("--ukdale", "DATA", "UK-DALE; by default simulated homes.")] = None
    budget: BudgetName = None
    out: Out = Path("results")
    seed: Seed = 0


def run(options: AllOptions) -> None:
    """Make every table and figure of both papers. For more options, run one alone: python -m reproductions.table5"""
    shared = Options(budget=options.budget, out=options.out, seed=options.seed)
    shared.chosen_budget()
    for path in filter(None, (options.redd, options.ukdale)):
        if not path.exists():
            raise NilmError(f"{path} does not exist. Check the path.")
    for name, data_set in MODULES.items():
        logger.info("Running %s.", name)
        import_module(f"reproductions.{name}").run(
            replace(shared, data=getattr(options, data_set) if data_set else None)
        )


def main(argv: Sequence[str] | None = None) -> None:
    run_command(run, argv, AllOptions)


if __name__ == "__main__":
    main()
