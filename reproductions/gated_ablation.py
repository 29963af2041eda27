"""What each part of `gated`'s training is worth, on REDD training houses left out one at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any

import nilm_tf
from nilm_tf.cli.backend import start_quietly
from reproductions.budgets import Training
from reproductions.cells import Cell, CellStore
from reproductions.options import Out, Seed, option, run_command
from reproductions.provenance import describe_environment, describe_houses, environment
from reproductions.results import markdown_table, page, write_table

if TYPE_CHECKING:
    from nilm_tf.models import RemixRecipe

APPLIANCES = ("microwave", "fridge", "dishwasher", "washing_machine")
# Only these training houses have a microwave, a fridge and a dishwasher that all run often enough to score.
LEFT_OUT = (2, 3)


@dataclass(frozen=True)
class AblationOptions:
    data: Annotated[Path, option("--data", "DATA", "REDD.")]
    out: Out = Path("results")
    steps: Annotated[int, option("--steps", "N", "Steps for each fit; by default 800.", min=1)] = 800
    seed: Seed = 0


def variants() -> dict[str, "RemixRecipe"]:
    full = nilm_tf.models.RemixRecipe()
    return {
        "The whole recipe": full,
        "No simulated devices": replace(full, mix=replace(full.mix, simulated_share=0)),
        "No distractors": replace(full, mix=replace(full.mix, distractors=0)),
        "No remixing at all": replace(full, mix=replace(full.mix, real_share=1, simulated_share=0)),
        "No loss on the gates": replace(full, gate_weight=0),
        "No extra weight on the fridge": replace(full, continuous_weight=1),
    }


def _row(label: str, cells: Sequence[dict[str, Any]], column: str) -> list[str]:
    means = [fmean(cell[column] for cell in cells if cell["appliance"] == name) for name in APPLIANCES[:3]]
    idle = next(cell for cell in cells if (cell["appliance"], cell["left_out"]) == ("washing_machine", 2))
    invented = idle["fp_watts"] if column == "mae" else 0
    return [label, *(f"{watts:.1f}" for watts in (*means, invented))]


def run(options: AblationOptions) -> None:
    """Train each variant without house 2, then without house 3, and score the house left out. House 1 is not read."""
    houses = nilm_tf.read(options.data, houses=[2, 3, 4, 5])
    start_quietly()
    store = CellStore(options.out)
    results: dict[str, list[dict[str, Any]]] = {}
    for label, recipe in variants().items():
        results[label] = []
        for left_out in LEFT_OUT:
            others = [house for number, house in houses.items() if number != left_out]
            cell = Cell("gated", APPLIANCES, others, Training(recipe, steps=options.steps), options.seed)
            scores = store.scores(cell, [houses[left_out]], capped=True)["scores"]
            results[label] += [{"model": label, "left_out": left_out, **record} for record in scores]
    cells = [cell for records in results.values() for cell in records]
    rows = [_row(label, records, "mae") for label, records in results.items()]
    rows.append(_row("Always-zero", cells, "zero_mae"))
    record = environment()
    markdown = page(
        f"Ablation on REDD at a reduced budget of {options.steps} steps: MAE in watts on the house left out",
        markdown_table(["Training", "Microwave", "Fridge", "Dishwasher", "Invented washer"], rows),
        notes=[
            "Each figure is the mean of leaving out house 2 and house 3, with one seed.",
            "The last column is the washer's mean false watts in house 2, where none ran.",
            f"Measured by `python -m reproductions.gated_ablation` on {describe_environment(record)}.",
        ],
    )
    provenance = {"data": describe_houses(houses.values()), "steps": options.steps, "seed": options.seed, **record}
    write_table(options.out, "gated_ablation", markdown, cells, provenance)


def main(argv: Sequence[str] | None = None) -> None:
    run_command(run, argv, AblationOptions)


if __name__ == "__main__":
    main()
