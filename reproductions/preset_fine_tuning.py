"""What a few days of a user's own plugs gain, on a REFIT house that the starting model has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import nilm_tf
from nilm_tf.cli.backend import start_quietly
from nilm_tf.metrics import score_records
from reproductions.cells import CellStore
from reproductions.options import Out, option, run_command
from reproductions.preset_data import PERIOD, preset_cell
from reproductions.provenance import describe_environment, describe_houses, environment
from reproductions.results import markdown_table, page, write_table

HOUSE = 20
DAYS = 7
STARTING_STEPS = 2500
FINE_TUNING_STEPS = 600


@dataclass(frozen=True)
class FineTuningOptions:
    data: Annotated[Path, option("--data", "DIR", "The folder of excerpts that docs/models.md describes.")]
    out: Out = Path("results")


def run(options: FineTuningOptions) -> None:
    """Train the preset's recipe without REFIT house 20, fine-tune on that house's first week, and score the rest."""
    start_quietly()
    start = CellStore(options.out).trained(preset_cell(options.data, STARTING_STEPS, hold_out=HOUSE))
    house = nilm_tf.read(options.data / "refit_30s", PERIOD, houses=HOUSE)[HOUSE]
    week, rest = house[: DAYS * 86_400 // PERIOD], house[DAYS * 86_400 // PERIOD :]
    # Under another name, the dishwasher is an appliance that neither the starting model nor the simulator knows.
    renamed = [
        replace(part, appliances={name.replace("dishwasher", "new"): watts for name, watts in part.appliances.items()})
        for part in (week, rest)
    ]
    tuned = nilm_tf.Disaggregator(start_from=start).fit(week, steps=FINE_TUNING_STEPS)
    extended = nilm_tf.Disaggregator(appliances=list(renamed[0].appliances), start_from=start)
    tables = {
        "Before": start.evaluate(rest),
        "Fine-tuned": tuned.evaluate(rest),
        "Fine-tuned, with the dishwasher as a new appliance": extended.fit(renamed[0], steps=FINE_TUNING_STEPS)
        .evaluate(renamed[1])
        .rename({"new": "dishwasher"}),
    }
    names = list(tables["Before"].index)
    rows = [[label, *(f"{table['mr'][name]:.2f}" for name in names)] for label, table in tables.items()]
    rows.append(["Activations in the week", *(str(tuned.card.provenance["activations"][name]) for name in names)])
    record = environment()
    markdown = page(
        f"Match rate on REFIT house {HOUSE} after its first {DAYS} days, before and after fine-tuning on those days",
        markdown_table(["Model", *names], rows),
        notes=[
            f"The starting model is the preset's recipe without this house, at a reduced {STARTING_STEPS:,} steps. "
            f"Fine-tuning took {FINE_TUNING_STEPS} steps.",
            f"Measured by `python -m reproductions.preset_fine_tuning` on {describe_environment(record)}.",
        ],
    )
    cells = [{"model": label, **cell} for label, table in tables.items() for cell in score_records(table)]
    write_table(options.out, "preset_fine_tuning", markdown, cells, {"data": describe_houses([house]), **record})


def main(argv: Sequence[str] | None = None) -> None:
    run_command(run, argv, FineTuningOptions)


if __name__ == "__main__":
    main()
