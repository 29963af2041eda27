"""Figure 9 of the attention paper, and its numbers as a table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from nilm_tf.plots.style import INK, colour, literal, panels
from reproductions.architectures import label
from reproductions.experiment import Experiment
from reproductions.options import Options, run_command
from reproductions.protocols import UKDALE
from reproductions.published import FIGURE_9_REDUCTIONS, MODEL_3, MODEL_4
from reproductions.results import markdown_table, page, spoken, write_figure, write_table
from reproductions.scoring import METRICS, Record, data_notes, mark_notes, marked, score_models, training_notes

# Model 3's record and Model 4's, by appliance.
Pairs = dict[str, tuple[Record, Record]]

_BAR_WIDTH = 0.38
_LEGENDS = ("sequence to point", "sequence to sequence")


def reduction(point: float | None, sequence: float | None) -> float | None:
    """The percentage by which Model 3's error is below Model 4's."""
    return 100 * (1 - point / sequence) if point is not None and sequence else None


def _table(pairs: Pairs) -> str:
    rows = []
    for metric, heading in METRICS.items():
        for side, model in enumerate((MODEL_3, MODEL_4)):
            scores = (marked(pair[side], metric) for pair in pairs.values())
            rows.append(["" if side else heading, label(model), *scores])
        if metric in FIGURE_9_REDUCTIONS:
            rows.append(["", "Model 3 lower by", *(_reduction(name, pair, metric) for name, pair in pairs.items())])
    return markdown_table(["Metric", "Model", *(spoken(name).capitalize() for name in pairs)], rows, labels=2)


def _reduction(appliance: str, pair: tuple[Record, Record], metric: str) -> str:
    ours, paper = reduction(pair[0][metric], pair[1][metric]), FIGURE_9_REDUCTIONS[metric].get(appliance)
    return ("undefined" if ours is None else f"{round(ours)}%") + (f" ({paper}%)" if paper else "")


def _draw(pairs: Pairs, title: str) -> Figure:
    figure, grid = panels(1, len(METRICS))
    figure.set_size_inches(11, 3.8)
    places = np.arange(len(pairs))
    for axes, (metric, heading) in zip(grid.flat, METRICS.items(), strict=True):
        for side, model in enumerate((MODEL_3, MODEL_4)):
            heights = np.array([pair[side][metric] for pair in pairs.values()], float)
            style = {"color": colour(2 + side), "label": f"{label(model)}: {_LEGENDS[side]}"}
            bars = axes.bar(places + (side - 0.5) * _BAR_WIDTH, heights, _BAR_WIDTH, **style)
            backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.3}
            axes.bar_label(bars, fmt="%.1f" if metric == "mae" else "%.2f", fontsize=7.5, padding=2, bbox=backing)
        if metric == "mae":
            zero = [pair[0]["zero_mae"] for pair in pairs.values()]
            axes.hlines(zero, places - 0.45, places + 0.45, INK, "dashed", label="always zero", linewidth=1)
        axes.set_title(f"{heading}, {'higher' if metric == 'mr' else 'lower'} is better", fontsize=10)
        axes.set_xticks(places, [literal(name).replace(" ", "\n") for name in pairs], fontsize=8.5)
        axes.margins(x=0.03, y=0.1)
    figure.suptitle(title.replace("`", "").replace("$", r"\$"), fontsize=10)
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False, fontsize=9
    )
    return figure


def run(options: Options) -> None:
    """Compare Model 3 with Model 4 on UK-DALE. Model 3 is that of table5, and --models is not used."""
    experiment = Experiment(UKDALE, replace(options, models=None), (MODEL_3, MODEL_4))
    records, fits = score_models(experiment, {})
    cells = {(record["model"], record["appliance"]): record for record in records}
    pairs = {name: (cells[MODEL_3, name], cells[MODEL_4, name]) for name in experiment.appliances}
    title, provenance = experiment.title("Figure 9"), experiment.provenance("Figure 9")
    notes = [
        "Brackets hold the reductions that the paper's text quotes. A negative one means that Model 4 did better.",
        *data_notes(experiment, records),
        *training_notes(fits),
        *mark_notes(records),
    ]
    write_table(options.out, "figure9", page(title, _table(pairs), notes=notes), records, {**provenance, "fits": fits})
    write_figure(options.out, "figure9", _draw(pairs, title), provenance)


def main(argv: Sequence[str] | None = None) -> None:
    run_command(run, argv)


if __name__ == "__main__":
    main()
