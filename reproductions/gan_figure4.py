"""Figure 4 of the GAN paper, and its numbers as a table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nilm_tf.plots.style import INK, colour, literal, panels
from reproductions.architectures import is_joint, label
from reproductions.gan_experiment import GanExperiment, GanOptions, experiments
from reproductions.gan_protocol import GAN_MODELS
from reproductions.gan_results import finish_figure, joint_notes, joint_provenance, joint_title, plain
from reproductions.options import Options, run_command
from reproductions.results import markdown_table, page, shown, spoken, write_figure, write_table
from reproductions.scoring import Record, is_undertrained, mark_notes, marked

NAME = "GAN paper's Figure 4"
# Each score's heading, and what always answering zero gets wherever the appliance ran.
_SCORES = {"energy_f1": ("Energy F1", 0.0), "balanced_accuracy": ("Balanced accuracy", 0.5)}
_GROUP_WIDTH = 0.8

# For each test house, a record per model.
Houses = list[list[Record]]


def _score(experiment: GanExperiment) -> tuple[Houses, list[Record]]:
    """The scores, and a record per fit."""
    cells, houses = experiment.all_cells(), []
    for test in experiment.tests:
        metered = replace(test.house, appliances={name: test.house.appliances[name] for name in experiment.appliances})
        place = {"source": test.source, "house": test.key, "seen": test.seen}
        records = []
        for cell in cells:
            result = experiment.store.scores(cell, [metered], every=experiment.every, capped=is_joint(cell.model))
            [scores] = result["scores"]
            marks = {"undertrained": is_undertrained(scores), "not_comparable": None}
            records.append({"model": cell.model, **place, **scores, **marks})
        houses.append(records)
    return houses, [experiment.fit_record(cell) for cell in cells]


def _table(scores: dict[str, Houses], models: Sequence[str]) -> str:
    rows = []
    for metric, heading in {**{name: heading for name, (heading, _) in _SCORES.items()}, "mae": "MAE (W)"}.items():
        for number, records in enumerate(records for houses in scores.values() for records in houses):
            first = records[0]
            place = f"{first['house']} of {first['source']}, {'seen' if first['seen'] else '**unseen**'}"
            zero = first["zero_mae"] if metric == "mae" else _SCORES[metric][1] if first["zero_mae"] else None
            ours = (marked(record, metric) if metric == "mae" else shown(record[metric]) for record in records)
            rows.append(["" if number else heading, spoken(first["appliance"]), place, *ours, shown(zero)])
    return markdown_table(["Metric", "Appliance", "House", *map(label, models), "Always zero"], rows, labels=3)


def _draw(scores: dict[str, Houses], title: str) -> Figure:
    figure, grid = panels(len(_SCORES), len(scores), width_ratios=[len(houses) for houses in scores.values()])
    for column, (appliance, houses) in zip(grid.T, scores.items(), strict=True):
        column[0].set_title(literal(appliance).capitalize(), fontsize=10)
        for axes, metric in zip(column, _SCORES, strict=True):
            _draw_bars(axes, houses, metric)
    for axes, (heading, _) in zip(grid[:, 0], _SCORES.values(), strict=True):
        axes.set_ylabel(heading, fontsize=9)
    groups = sum(map(len, scores.values()))
    title = f"{title}\nSolid: later data from a house that trained. Hatched: an unseen house."
    return finish_figure(figure, title, (max(1 + 1.3 * groups, 7), 6))


def _draw_bars(axes: Axes, houses: Houses, metric: str) -> None:
    width = _GROUP_WIDTH / len(houses[0])
    for place, records in enumerate(houses):
        for position, record in enumerate(records):
            solid: dict[str, Any] = {"color": colour(position), "label": literal(label(record["model"]))}
            hatched: dict[str, Any] = {"facecolor": "white", "edgecolor": colour(position), "hatch": "/////"}
            centre, height = place + (position + 0.5) * width - _GROUP_WIDTH / 2, record[metric] or 0
            bar = axes.bar(centre, height, 0.92 * width, **(solid if record["seen"] else hatched))
            axes.bar_label(bar, ["n/a" if record[metric] is None else shown(height)], fontsize=7.5, padding=2)
    if _SCORES[metric][1]:
        axes.axhline(_SCORES[metric][1], color=INK, linestyle="dashed", linewidth=0.8, label="always zero")
    names = [f"House {first['house']}\n{plain(first['source']).removeprefix('the ')}" for first, *_ in houses]
    axes.set_xticks(range(len(houses)), names, fontsize=8.5)
    axes.set(ylim=(0, 1.05), xlim=(-0.55, len(houses) - 0.45))


def run(options: Options) -> None:
    """Score the autoencoder, dcgan and acgan in each house, seen and unseen, by energy F1 and balanced accuracy."""
    runs = experiments(options, GAN_MODELS)
    scores, fits = {}, []
    for experiment in runs:
        scores[experiment.appliance], own_fits = _score(experiment)
        fits += own_fits
    records = [record for houses in scores.values() for records in houses for record in records]
    title, notes = joint_title(NAME, runs), [*joint_notes(runs, fits), *mark_notes(records)]
    markdown = page(title, _table(scores, runs[0].models), notes=notes)
    write_table(options.out, "gan_figure4", markdown, records, {**joint_provenance(NAME, runs), "fits": fits})
    write_figure(options.out, "gan_figure4", _draw(scores, title), joint_provenance(NAME, runs))


def main(argv: Sequence[str] | None = None) -> None:
    run_command(run, argv, GanOptions)


if __name__ == "__main__":
    main()
