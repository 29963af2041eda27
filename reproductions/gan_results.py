"""The titles, notes and provenance of a result that joins several appliances' experiments."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from reproductions.gan_experiment import GanExperiment
from reproductions.gan_protocol import SHORTENINGS
from reproductions.scoring import Record, training_notes


def joint_title(name: str, runs: Sequence[GanExperiment]) -> str:
    """Such as "GAN paper's Figure 4 on stand-in data, cpu budget"."""
    if all(run.simulated for run in runs):
        data = "on simulated homes in place of UK-DALE"
    else:
        data = "on stand-in data" if any(run.is_stand_in for run in runs) else "on UK-DALE"
    return f"{name} {data}, {runs[0].budget.name} budget"


def finish_figure(figure: Figure, title: str, inches: tuple[float, float]) -> Figure:
    """Size and title a figure, and put one legend below it."""
    figure.set_size_inches(*inches)
    figure.suptitle(plain(title), fontsize=10)
    entries = [entry for axes in figure.axes for entry in zip(*axes.get_legend_handles_labels(), strict=True)]
    handles = {text: handle for handle, text in entries}
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=6, frameon=False, fontsize=9)
    figure.align_ylabels()
    return figure


def plain(text: object) -> str:
    """Markdown text, which may name a user's folder, as a label that matplotlib shows as it is."""
    return str(text).replace("`", "").replace("$", r"\$")


def joint_provenance(name: str, runs: Sequence[GanExperiment]) -> dict[str, Any]:
    """`Experiment.provenance`, with what differs between the appliances kept by appliance."""
    each = {run.appliance: run.provenance(name) for run in runs}
    return {
        **each[runs[0].appliance],
        "title": joint_title(name, runs),
        **{flag: any(record[flag] for record in each.values()) for flag in ("simulated", "stand_in")},
        **{part: {key: record[part] for key, record in each.items()} for part in ("protocol", "data", "every")},
    }


def joint_notes(runs: Sequence[GanExperiment], fits: Sequence[Record]) -> list[str]:
    """What a reader must know of the data and the training."""
    notes = [run.data_note() for run in runs]
    if any(run.is_stand_in for run in runs):
        notes.append("This is not the paper's experiment on UK-DALE, so its numbers are only for reference.")
    sources = [source for run in runs for source in (run.train, run.test)]
    notes += dict.fromkeys(source.excerpt.caveat for source in sources if source.excerpt)
    narrowed = "; the layers are narrower than published" if runs[0].budget.name in SHORTENINGS else ""
    return [*notes, f"One run, with seed {runs[0].options.seed}{narrowed}.", *training_notes(list(fits))]
