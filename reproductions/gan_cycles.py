"""Whether the generators learn: their cycles beside measured ones, and the distributions of both."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from matplotlib.figure import Figure

import nilm_tf
from nilm_tf import NilmError
from nilm_tf.data.house import Watts
from nilm_tf.data.splitting import split
from nilm_tf.data.synthetic import Activations
from nilm_tf.plots.style import INK, colour, literal, panels
from reproductions.architectures import label
from reproductions.gan_experiment import GanExperiment, GanOptions, experiments
from reproductions.gan_protocol import GAN_MODELS
from reproductions.gan_results import finish_figure, joint_notes, joint_provenance, joint_title
from reproductions.options import Options, run_command
from reproductions.results import markdown_table, page, shown, spoken, write_figure, write_table
from reproductions.scoring import Record

NAME = "Generated and measured cycles"
MEASURED = "measured"
_CYCLES = 1000
_DRAWN = 4
_MEASURES = {"wh": "Energy (Wh)", "minutes": "Duration (min)"}
_NOTE = (
    f"Medians of {_CYCLES:,} cycles. Brackets hold those of the measured cycles that trained the generator. A distance "
    "is the largest gap between the two cumulative distributions, from 0 to 1. Variety is 1 if generated cycles differ "
    "from each other as much as measured ones do. The picture shows the first cycles drawn, not a selection."
)


def _cycles(experiment: GanExperiment) -> dict[str, Watts]:
    """The measured cycles, then each model's."""
    appliance, seed = experiment.appliance, experiment.options.seed
    made = {
        cell.model: experiment.store.trained(cell).sample_cycles(appliance, _CYCLES, seed)
        for cell in experiment.all_cells()
    }
    activations = Activations(split(experiment.teachers, [appliance])[0], appliance)
    window = max(cycles.shape[1] for cycles in made.values())
    return {MEASURED: activations.cycles(np.random.default_rng(seed), _CYCLES, window), **made}


def _records(experiment: GanExperiment, cycles: dict[str, Watts]) -> list[Record]:
    from nilm_tf.inference.cycles import compare_cycles  # Keras starts only once the options are checked.

    appliance, period = experiment.appliance, experiment.protocol.period
    return [
        {"model": model, "appliance": appliance, **asdict(compare_cycles(made, cycles[MEASURED], period, appliance))}
        for model, made in cycles.items()
        if model != MEASURED
    ]


def _table(records: list[Record]) -> str:
    rows = [
        [
            spoken(record["appliance"]),
            label(record["model"]),
            *(f"{record[f'generated_{measure}']:.0f} ({record[f'measured_{measure}']:.0f})" for measure in _MEASURES),
            *(shown(record[name]) for name in ("energy_distance", "duration_distance", "variety")),
            record["collapse"] or "none",
        ]
        for record in records
    ]
    header = ["Appliance", "Model", *_MEASURES.values(), "Energy distance", "Duration distance", "Variety", "Collapse"]
    return markdown_table(header, rows, labels=2)


def _draw(runs: Sequence[GanExperiment], cycles: Sequence[dict[str, Watts]], title: str) -> Figure:
    rows = len(cycles[0])
    figure, grid = panels(
        rows * len(runs), _DRAWN + len(_MEASURES), width_ratios=[1] * _DRAWN + [1.25] * len(_MEASURES)
    )
    for block, experiment, sets in zip(np.split(grid, len(runs)), runs, cycles, strict=True):
        _draw_examples(block[:, :_DRAWN], experiment, sets)
        _draw_distributions(block[:, _DRAWN:], experiment, sets)
    return finish_figure(figure, title, (12, 0.9 + len(runs) * (0.6 + 0.95 * rows)))


def _shade(name: str, position: int) -> str:
    return INK if name == MEASURED else colour(position)


def _draw_examples(block: np.ndarray, experiment: GanExperiment, sets: dict[str, Watts]) -> None:
    top = 1.05 * max(1.0, *(float(cycles[:_DRAWN].max()) for cycles in sets.values()))
    block[0, 0].set_title(literal(experiment.appliance).capitalize(), loc="left", fontsize=10)
    for position, (row, (name, cycles)) in enumerate(zip(block, sets.items(), strict=True)):
        minutes = np.arange(cycles.shape[1]) * experiment.protocol.period / 60
        for axes, watts in zip(row, cycles, strict=False):
            axes.step(minutes, watts, where="post", color=_shade(name, position), linewidth=0.8)
            axes.set_ylim(0, top)
            axes.tick_params(labelleft=axes is row[0], labelbottom=position == len(block) - 1, labelsize=8)
        row[0].set_ylabel(f"{literal(label(name))}\n(W)", fontsize=9)
    for axes in block[-1]:
        axes.set_xlabel("Minutes", fontsize=9)


def _draw_distributions(block: np.ndarray, experiment: GanExperiment, sets: dict[str, Watts]) -> None:
    from nilm_tf.inference.cycles import describe_cycles

    described = {
        name: describe_cycles(cycles, experiment.protocol.period, experiment.appliance) for name, cycles in sets.items()
    }
    for (axes, *below), (measure, heading) in zip(block.T, _MEASURES.items(), strict=True):
        first, last = (each.get_subplotspec().rowspan for each in (axes, below[-1]))
        axes.set_subplotspec(axes.get_gridspec()[first.start : last.stop, axes.get_subplotspec().colspan.start])
        for covered in below:
            covered.remove()
        for position, (name, table) in enumerate(described.items()):
            axes.ecdf(table[measure], color=_shade(name, position), linewidth=1.2, label=literal(label(name)))
        axes.set_xlabel(heading, fontsize=9)
        axes.set(xlim=(0, None), ylim=(0, 1.01))
        axes.tick_params(labelsize=8, labelleft=axes is block[0, 0])
    block[0, 0].set_ylabel("Cumulative share of cycles", fontsize=9)


def run(options: Options) -> None:
    """Compare the cycles of gan_figure4's generators with measured ones, and check them for collapse."""
    runs = experiments(options, GAN_MODELS[1:])
    for model in runs[0].models:
        if not isinstance(nilm_tf.models.get(model).recipe, nilm_tf.models.AdversarialRecipe):
            raise NilmError(f"{model} has no generator. Choose --models from: {', '.join(GAN_MODELS[1:])}.")
    cycles = [_cycles(experiment) for experiment in runs]
    records = [record for pair in zip(runs, cycles, strict=True) for record in _records(*pair)]
    fits = [each.fit_record(cell) for each in runs for cell in each.all_cells()]
    title, provenance = joint_title(NAME, runs), joint_provenance(NAME, runs)
    markdown = page(title, _table(records), notes=[_NOTE, *joint_notes(runs, fits)])
    write_table(options.out, "gan_cycles", markdown, records, {**provenance, "fits": fits})
    write_figure(options.out, "gan_cycles", _draw(runs, cycles, title), provenance)


def main(argv: Sequence[str] | None = None) -> None:
    run_command(run, argv, GanOptions)


if __name__ == "__main__":
    main()
