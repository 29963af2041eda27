"""The recipe of the preset `uk`: train it, score it on a home that it never saw, and write its card."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import pandas as pd

import nilm_tf
from nilm_tf.cli.backend import start_quietly
from nilm_tf.metrics import score_records
from reproductions.cells import CellStore
from reproductions.options import Out, option, run_command
from reproductions.preset_data import PERIOD, preset_cell, self_taught
from reproductions.provenance import describe_environment, describe_houses, environment
from reproductions.results import markdown_table, page, write_figure, write_table


@dataclass(frozen=True)
class Stage:
    """Further training, with these changes to the first stage's recipe and its mix."""

    steps: int
    recipe: Mapping[str, Any]
    mix: Mapping[str, float]
    self_taught: bool


FIRST_STEPS = 12_000
_VARIED = {"simulated_share": 0.45, "distractors": 3, "power_spread": 1.4}
_MORE_FRIDGE = {"learning_rate": 0.002, "quantiles": {"fridge": 0.65}}
_MORE_OF_BOTH = {"learning_rate": 0.0015, "quantiles": {"fridge": 0.65, "microwave": 0.6}}
LATER_STAGES = (
    Stage(14_000, _MORE_FRIDGE, {}, self_taught=False),
    Stage(30_000, {**_MORE_FRIDGE, "continuous_weight": 2}, _VARIED, self_taught=True),
    Stage(20_000, {**_MORE_OF_BOTH, "continuous_weight": 3}, _VARIED, self_taught=True),
)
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
    """The model after the last stage. Finished stages are kept under `out`."""
    store, cell = CellStore(out), preset_cell(data, FIRST_STEPS)

    def after(number: int) -> "nilm_tf.Disaggregator":
        if not number:
            return store.trained(cell)
        stage = LATER_STAGES[number - 1]
        path = store.folder(cell) / f"stage_{number}-{zlib.crc32(repr(LATER_STAGES[:number]).encode()):08x}.keras"
        if not path.exists():
            start = after(number - 1)
            mix = nilm_tf.models.Mix(**stage.mix)
            recipe = replace(cell.training.recipe, mix=mix, **stage.recipe)  # type: ignore[call-arg]
            houses = self_taught(cell.houses, start) if stage.self_taught else cell.houses
            nilm_tf.Disaggregator(recipe=recipe, seed=number, start_from=start).fit(
                houses, steps=stage.steps, save_to=path
            )
        return nilm_tf.load(path)

    return after(len(LATER_STAGES))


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
            f"{FIRST_STEPS + sum(stage.steps for stage in LATER_STAGES):,} steps of "
            f"`python -m reproductions.preset_uk`, on {describe_environment(record)}."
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
