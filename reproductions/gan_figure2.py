"""Figure 2 of the GAN paper, and the scores of its models over every whole cycle."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

import nilm_tf
from nilm_tf import House, NilmError
from nilm_tf.appliances import lookup
from nilm_tf.data.activations import find_activations
from nilm_tf.data.house import Watts
from nilm_tf.data.windows import Indices, bridged, cut, enclosing, stretches
from nilm_tf.metrics import energy_confusion
from nilm_tf.plots.style import GREY, INK, colour, literal, panels
from reproductions.architectures import label
from reproductions.gan_experiment import GanExperiment, GanOptions, experiments
from reproductions.gan_protocol import GAN_APPLIANCES, GAN_MODELS
from reproductions.gan_results import finish_figure, joint_notes, joint_provenance, joint_title
from reproductions.options import Options, run_command
from reproductions.results import markdown_table, page, shown, spoken, write_figure, write_table
from reproductions.scoring import Record

NAME = "GAN paper's Figure 2"
_VIEWS = {"one_window": "One window", "averaged": "Overlaps averaged"}


class CycleWindows:
    """A window centred on each of a house's whole activations.

    Attributes:
        typical: The row of the activation of median energy. No model has a say in the choice.
    """

    def __init__(self, house: House, appliance: str, window: int) -> None:
        self.house, self.appliance, self.window = house, appliance, window
        watts = np.where(np.isnan(house.mains), np.float32(np.nan), house.appliances[appliance])
        spans = find_activations(watts, house.period, lookup(appliance), complete=True)
        if not len(spans):
            raise NilmError(f"{house.name} has no whole cycle of the {spoken(appliance)}. Choose other --test-houses.")
        self.typical = int(np.argsort([watts[start:stop].sum() for start, stop in spans])[len(spans) // 2])
        self.starts: Indices = spans.sum(axis=1) // 2 - window // 2
        self.bounds = enclosing(stretches(bridged(house.mains, house.period)), spans[:, 0])
        self.mains, self.truth = self.of(house.mains), self.of(watts)

    def of(self, watts: Watts) -> Watts:
        """These windows of a series, NaN past a gap."""
        return cut(watts, self.starts, self.window, self.bounds, np.nan)

    def estimates(self, model: "nilm_tf.Disaggregator") -> dict[str, Watts]:
        """What the network makes of each window alone, and what the model finally estimates there."""
        from nilm_tf.inference.forward import Forward  # Keras starts only once the options are checked.

        [scaled], mains = model.networks, bridged(self.house.mains, self.house.period)
        forward = Forward(scaled.network, nilm_tf.models.get(model.card.model).execution)
        alone = np.concatenate(list(forward.over_windows(mains, self.starts, self.bounds, scaled.scaling)))
        merged = model.predict(self.house, capped=False)[self.appliance].to_numpy()
        return {"one_window": np.maximum(alone, 0), "averaged": self.of(merged)}


def _energy_f1(truth: Watts, estimate: Watts) -> float:
    return energy_confusion(truth, estimate, max_watts=0).f1


def _record(model: str, windows: CycleWindows, estimates: dict[str, Watts]) -> Record:
    record: Record = {"model": model, "appliance": windows.appliance, "cycles": len(windows.truth)}
    for view, watts in estimates.items():
        record[f"{view}_f1_shown"] = _energy_f1(windows.truth[windows.typical], watts[windows.typical])
        record[f"{view}_f1_all"] = _energy_f1(windows.truth, watts)
    return record


def _table(records: list[Record]) -> str:
    columns = {
        f"{view}_f1_{scope}": f"{heading}, {words}"
        for view, heading in _VIEWS.items()
        for scope, words in (("shown", "the cycle shown"), ("all", f"all {records[0]['cycles']}"))
    }
    rows = [[label(record["model"]), *(shown(record[column]) for column in columns)] for record in records]
    return markdown_table(["Energy F1", *columns.values()], rows)


def _draw(windows: CycleWindows, estimates: dict[str, dict[str, Watts]], title: str) -> Figure:
    row, minutes = windows.typical, np.arange(windows.window) * windows.house.period / 60
    figure, grid = panels(len(_VIEWS), 1 + len(estimates), sharex=True)
    top = 1.18 * np.nanmax(
        [windows.truth[row], *(each[row] for views in estimates.values() for each in views.values())]
    )
    grid[1, 0].remove()
    grid[0, 0].set_subplotspec(grid[0, 0].get_gridspec()[:, 0])
    for axes in figure.axes:
        axes.fill_between(minutes, windows.truth[row], step="post", color=GREY, linewidth=0, label="submeter")
    grid[0, 0].step(minutes, windows.mains[row], where="post", color=INK, linewidth=0.8, label="mains")
    grid[0, 0].set_title("Mains", fontsize=10)
    grid[0, 0].set_ylabel("Power (W)", fontsize=9)
    grid[0, 0].set_ylim(bottom=0)
    for position, (column, (model, views)) in enumerate(zip(grid.T[1:], estimates.items(), strict=True)):
        column[0].set_title(literal(label(model)), fontsize=10)
        for axes, (view, watts) in zip(column, views.items(), strict=True):
            style = {"color": colour(position), "linewidth": 0.9, "label": literal(label(model))}
            axes.step(minutes, watts[row], where="post", **style)
            score = f"Energy F1 {shown(_energy_f1(windows.truth[row], watts[row]))}"
            axes.text(0.98, 0.97, score, ha="right", va="top", fontsize=8.5, transform=axes.transAxes)
            axes.set_ylim(0, top)
            axes.tick_params(labelleft=position == 0)
            axes.set_ylabel("" if position else f"{_VIEWS[view]} (W)", fontsize=9)
    for axes in (grid[0, 0], *grid[-1, 1:]):
        axes.tick_params(labelbottom=True)
        axes.set_xlabel("Minutes", fontsize=9)
    return finish_figure(figure, title, (max(3 + 2.5 * len(estimates), 8), 4.9))


def _window(experiment: GanExperiment) -> int:
    """The one window length of all the models."""
    lengths = set()
    for cell in (cell for model in experiment.models for cell in experiment.cells(model)):
        whole = isinstance(nilm_tf.models.get(cell.model).geometry, nilm_tf.models.WindowToWindow)
        lengths.add(cell.settings["sizes"].get("window") if whole else None)
    if None in lengths or len(lengths) > 1:
        raise NilmError(f"This figure needs models that estimate windows of one length: {', '.join(GAN_MODELS)}.")
    return int(min(filter(None, lengths)))


def run(options: Options) -> None:
    """Draw a washing machine's cycle in the unseen house, as each model of gan_figure4 estimates it."""
    experiment, *others = experiments(options, GAN_MODELS, GAN_APPLIANCES[:1])
    unseen = [test for test in experiment.tests if not test.seen]
    if others or len(unseen) != 1:
        raise NilmError(
            "This figure shows one appliance in one house. Give one each of --appliances and --test-houses."
        )
    windows, cells = CycleWindows(unseen[0].house, experiment.appliance, _window(experiment)), experiment.all_cells()
    estimates = {cell.model: windows.estimates(experiment.store.trained(cell)) for cell in cells}
    records = [_record(model, windows, views) for model, views in estimates.items()]
    title, fits = joint_title(NAME, [experiment]), [experiment.fit_record(cell) for cell in cells]
    subject = f"The {spoken(experiment.appliance)}'s cycle of median energy in unseen {experiment.test}"
    notes = [
        f"{subject} is shown.",
        "Each score covers windows centred on whole cycles, so false alarms elsewhere do not count.",
        *joint_notes([experiment], fits),
    ]
    start = windows.house[max(int(windows.starts[windows.typical]), 0) :].start
    provenance = {**joint_provenance(NAME, [experiment]), "from": str(start)}
    markdown = page(title, _table(records), notes=notes)
    write_table(options.out, "gan_figure2", markdown, records, {**provenance, "fits": fits})
    write_figure(options.out, "gan_figure2", _draw(windows, estimates, f"{title}\n{subject}"), provenance)


def main(argv: Sequence[str] | None = None) -> None:
    run_command(run, argv, GanOptions)


if __name__ == "__main__":
    main()
