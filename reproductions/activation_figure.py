"""Figures 7 and 8: the mains, the truth and each model's estimate over one activation of each appliance."""

import logging

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nilm_tf import House, NilmError
from nilm_tf.appliances import lookup
from nilm_tf.data.activations import find_activations
from nilm_tf.data.house import Watts
from nilm_tf.plots.style import GREY, INK, colour, literal, panels
from reproductions.architectures import OURS, label
from reproductions.experiment import Experiment
from reproductions.options import Options
from reproductions.protocols import Protocol
from reproductions.published import COMPARED_MODELS
from reproductions.results import spoken, write_figure

logger = logging.getLogger(__name__)

_MARGIN_SHARE = 0.3
_LEAST_MARGIN_SAMPLES = 12

Span = tuple[House, slice]


def typical_activation(houses: list[House], appliance: str) -> Span | None:
    """The whole activation of median energy, with a margin. No model has a say in the choice."""
    found = []
    for house in (house for house in houses if appliance in house.appliances):
        watts = np.where(np.isnan(house.mains), np.float32(np.nan), house.appliances[appliance])
        spans = find_activations(watts, house.period, lookup(appliance), complete=True)
        found += [(watts[start:stop].sum(), house, int(start), int(stop)) for start, stop in spans]
    if not found:
        return None
    _, house, start, stop = sorted(found, key=lambda activation: activation[0])[len(found) // 2]
    margin = max(round((stop - start) * _MARGIN_SHARE), _LEAST_MARGIN_SAMPLES)
    return house, slice(max(start - margin, 0), min(stop + margin, len(house)))


def write_activation_figure(number: int, protocol: Protocol, options: Options) -> None:
    experiment = Experiment(protocol, options, (*COMPARED_MODELS, OURS))
    spans = {}
    for name in experiment.appliances:
        if span := typical_activation(list(experiment.test.houses.values()), name):
            spans[name] = span
        else:
            logger.warning("The %s has no whole activation in %s, so it is not drawn.", spoken(name), experiment.test)
    if not spans:
        raise NilmError(f"No appliance has a whole activation in {experiment.test}. Choose other --test-houses.")
    estimates: dict[str, dict[str, Watts]] = {name: {} for name in spans}
    for cell in experiment.all_cells():
        for name, watts in experiment.estimate(cell, spans).items():
            estimates[name][cell.model] = watts
    figure = _draw({name: house[span] for name, (house, span) in spans.items()}, estimates)
    figure.suptitle(
        f"{experiment.title(f'Figure {number}')}\n"
        f"Each appliance's activation of median energy in {experiment.test}".replace("`", "").replace("$", r"\$"),
        fontsize=10,
    )
    shown = {name: str(house[span].start) for name, (house, span) in spans.items()}
    write_figure(options.out, f"figure{number}", figure, {**experiment.provenance(f"Figure {number}"), "from": shown})


def _draw(spans: dict[str, House], estimates: dict[str, dict[str, Watts]]) -> Figure:
    columns = 1 + len(next(iter(estimates.values())))
    figure, grid = panels(len(spans), columns)
    figure.set_size_inches(max(0.7 + 2.1 * columns, 8), 1.3 + 1.55 * len(spans))
    for row, (name, house) in zip(grid, spans.items(), strict=True):
        _draw_row(row, name, house, estimates[name])
    for axes, heading in zip(grid[0], ["Mains", *map(label, next(iter(estimates.values())))], strict=True):
        axes.set_title(literal(heading), fontsize=10)
    for axes in grid[-1]:
        axes.set_xlabel("Minutes", fontsize=9)
    entries = [entry for axes in grid[0] for entry in zip(*axes.get_legend_handles_labels(), strict=True)]
    handles = {text: handle for handle, text in entries}
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=6, frameon=False, fontsize=9)
    figure.align_ylabels()
    return figure


def _draw_row(row: list[Axes], name: str, house: House, estimates: dict[str, Watts]) -> None:
    minutes, truth = np.arange(len(house)) * house.period / 60, house.appliances[name]
    top = 1.08 * np.nanmax([truth, *estimates.values()])
    for axes in row:
        axes.fill_between(minutes, truth, step="post", color=GREY, linewidth=0, label="submeter")
        axes.locator_params(nbins=4)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 3, 5, 10]))
    row[0].step(minutes, house.mains, where="post", color=INK, linewidth=0.8, label="mains")
    row[0].set_ylim(bottom=0)
    row[0].set_ylabel(f"{literal(name).capitalize()} (W)", fontsize=9)
    for position, (axes, (model, watts)) in enumerate(zip(row[1:], estimates.items(), strict=True)):
        axes.step(minutes, watts, where="post", color=colour(position), linewidth=0.9, label=literal(label(model)))
        axes.set_ylim(0, top)
        axes.tick_params(labelleft=position == 0)
