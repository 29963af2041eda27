"""The recipe of the preset `uk`: train it, score it on a home that it never saw, and write its card."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import pandas as pd

import nilm_tf
from nilm_tf import House
from nilm_tf.cli.backend import start_quietly
from nilm_tf.metrics import score_records
from reproductions.cells import CellStore
from reproductions.options import Out, option, run_command
from reproductions.preset_data import PERIOD, preset_cell, self_taught
from reproductions.provenance import describe_environment, describe_houses, environment
from reproductions.results import markdown_table, page, write_figure, write_table

FIRST_STEPS = 12_000
SECOND_STEPS = 14_000
THIRD_STEPS = 30_000
TARGETS = {"kettle": 0.86, "microwave": 0.60, "dishwasher": 0.78, "washing_machine": 0.40, "fridge": 0.65}
NOTES = [
    "The preset knows British appliances on one mains meter. Do not trust it on other countries' appliances, "
    "or in homes with solar panels or a battery.",
    "Its fridge stands for all of a home's fridges and freezers.",
    "It was trained on simulated homes and on excerpts of REFIT (Murray, Stankovic and Stankovic, 2017) and "
    "UK-DALE (Kelly and Knottenbelt, 2015), both CC BY 4.0.",
]


@dataclass(frozen=True)
class PresetOptions:
    data: Annotated[Path, option("--data", "DIR", "The folder of excerpts that docs/models.md describes.")]
    out: Out = Path("results")


def trained(data: Path, out: Path) -> "nilm_tf.Disaggregator":
    """Learn on the plain absolute error, then with a loss that finds more of the fridge, then on more varied homes."""
    store, cell = CellStore(out), preset_cell(data, FIRST_STEPS)

    def continued(start: Callable[[], Any], houses: Sequence[House], recipe: Any, steps: int, seed: int) -> Any:
        path = store.folder(cell) / f"stage_{seed + 1}_{steps}.keras"
        if not path.exists():
            nilm_tf.Disaggregator(recipe=recipe, seed=seed, start_from=start()).fit(houses, steps=steps, save_to=path)
        return nilm_tf.load(path)

    recipe: Any = cell.training.recipe
    recipe = replace(recipe, learning_rate=0.002, continuous_quantile=0.65)
    second = continued(lambda: store.trained(cell), cell.houses, recipe, SECOND_STEPS, seed=1)
    varied = replace(recipe.mix, simulated_share=0.45, distractors=3, power_spread=1.4)
    recipe = replace(recipe, continuous_weight=2, mix=varied)
    return continued(lambda: second, self_taught(cell.houses, second), recipe, THIRD_STEPS, seed=2)


def run(options: PresetOptions) -> None:
    """Write OUT/uk.keras, which ships as nilm_tf/presets/uk.keras, and its scores on UK-DALE house 2."""
    start_quietly()
    model = trained(options.data, options.out)
    months, day = (nilm_tf.read(options.data / name, PERIOD, houses=2)[2] for name in ("ukdale_30s", "ukdale_6s"))
    at_30, at_60 = (
        pd.concat([model.evaluate(months.resample(period)), model.evaluate(day.resample(period)).loc[["fridge"]]])
        for period in (PERIOD, 2 * PERIOD)
    )
    source = "UK-DALE house 2, which the model never saw: 72 days, and one day for the fridge"
    card = replace(model.card, scores=score_records(at_30), scores_source=source, notes=NOTES)
    nilm_tf.Disaggregator.from_networks(card, model.networks).save(options.out / "uk.keras")

    rows = [
        [
            str(name),
            f"{scores['mr']:.2f}",
            f"{TARGETS[name]:.2f}, {'met' if scores['mr'] >= TARGETS[name] else 'missed'}",
            *(f"{scores[column]:.1f}" for column in ("mae", "zero_mae")),
            *(f"{value:.2f}" for value in (scores["sae"], scores["f1"], at_60["mr"][name])),
        ]
        for name, scores in at_30.iterrows()
    ]
    header = ["Appliance", "Match rate", "Our target", "MAE (W)", "Always-zero", "SAE", "F1", "Match rate, 60 s data"]
    record = environment()
    markdown = page(
        f"The preset `uk` on {source}",
        markdown_table(header, rows),
        notes=[
            f"{FIRST_STEPS + SECOND_STEPS + THIRD_STEPS:,} steps of `python -m reproductions.preset_uk`, "
            f"on {describe_environment(record)}."
        ],
    )
    cells = [
        {"model": "uk", "data_period": period, **cell}
        for period, table in ((PERIOD, at_30), (2 * PERIOD, at_60))
        for cell in score_records(table)
    ]
    provenance = {"test_data": describe_houses([months, day]), "training": card.provenance, **record}
    write_table(options.out, "preset_uk", markdown, cells, provenance)
    write_figure(options.out, "preset_uk", nilm_tf.plots.plot_estimates(day, model.predict(day)), record)


def main(argv: Sequence[str] | None = None) -> None:
    run_command(run, argv, PresetOptions)


if __name__ == "__main__":
    main()
