"""Figures of how a network trained, what it attends to and what it generates."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import numpy.typing as npt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nilm_tf.errors import NilmError
from nilm_tf.plots.style import GREY, INK, colour, legend, literal, panels, title


def plot_history(history: pd.DataFrame) -> Figure:
    """A panel per network, from the columns `network`, `step`, `loss` and `validation_loss`."""
    if history.empty:
        raise NilmError("The training history is empty. Train the model first.")
    networks = history.groupby("network", sort=False)
    columns = min(len(networks), 3)
    figure, grid = panels(math.ceil(len(networks) / columns), columns, row_inches=2.3)
    for axes, (name, epochs) in zip(grid.flat, networks, strict=False):
        title(axes, name)
        validated = epochs.dropna(subset="validation_loss")
        axes.plot(epochs["step"], epochs["loss"], ".-", color=colour(0), label="training")
        if len(validated):
            steps, losses = validated["step"].to_numpy(), validated["validation_loss"].to_numpy(float)
            axes.plot(steps, losses, ".-", color=colour(1), label="validation")
            axes.plot(steps[losses.argmin()], losses.min(), "o", color=INK, fillstyle="none", ms=9, label="best")
        axes.set_xlabel("Step")
        axes.margins(x=0.05, y=0.08)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    for axes in grid[:, 0]:
        axes.set_ylabel("Loss")
    for axes in grid.flat[len(networks) :]:
        axes.set_visible(False)
    legend(figure, grid.flat)
    return figure


def plot_attention(
    window: npt.ArrayLike, weights: npt.ArrayLike | Mapping[str, npt.ArrayLike], period: float | None = None
) -> Figure:
    """A window of mains above the attention paid to each of its samples.

    Args:
        window: The mains in watts.
        weights: One weight per sample, or a `[query, key]` matrix; or several of these by name.
        period: Seconds per sample, for an axis in minutes.
    """
    named = weights if isinstance(weights, Mapping) else {"attention": weights}
    figure, grid, offsets = _window_panels(window, len(named), period)
    for position, (axes, (name, values)) in enumerate(zip(grid[1:], named.items(), strict=True)):
        values = np.asarray(values, float)
        if values.shape not in (offsets.shape, offsets.shape * 2):
            raise NilmError(f"The weights have shape {values.shape}. Give those of one window of {len(offsets)}.")
        title(axes, name)
        if values.ndim == 1:
            axes.fill_between(offsets, values, color=colour(position), linewidth=0.8)
            axes.set(ylabel="Weight", ylim=(0, None))
        else:
            extent = (offsets[0], offsets[-1]) * 2
            image = axes.imshow(values, aspect="auto", origin="lower", extent=extent, cmap="magma_r")
            figure.colorbar(image, ax=axes, label="Weight", pad=0.01, aspect=10)
            axes.set_ylabel("Query")
            axes.grid(False)
    figure.align_ylabels(grid)
    return figure


def plot_time2vector(
    window: npt.ArrayLike, features: npt.ArrayLike, period: float | None = None, names: Sequence[str] = ()
) -> Figure:
    """A window of mains above each column of its `[window, k]` features, which `names` may label."""
    values = np.asarray(features, float)
    if values.ndim != 2 or len(values) != np.size(window) or len(names) not in (0, values.shape[1]):
        raise NilmError(f"The features have shape {values.shape}. Give a row per sample, and a name per column.")
    figure, grid, offsets = _window_panels(window, values.shape[1], period)
    for position, (axes, feature) in enumerate(zip(grid[1:], values.T, strict=True)):
        title(axes, names[position] if names else f"feature {position + 1}")
        axes.plot(offsets, feature, color=colour(position), linewidth=0.8)
    return figure


def plot_cycles(
    generated: Sequence[npt.ArrayLike] | np.ndarray,
    period: float,
    measured: Sequence[npt.ArrayLike] | np.ndarray = (),
    most: int = 8,
) -> Figure:
    """Up to `most` generated cycles in watts, and as many measured ones below them, all on one scale."""
    if not len(generated):
        raise NilmError("There are no cycles to plot. Give at least one.")
    columns = min(len(generated), most, 4)
    groups = [(generated[:most], "generated", colour(0)), (measured[:most], "measured", GREY)]
    heights = [math.ceil(len(cycles) / columns) for cycles, _, _ in groups]
    figure, grid = panels(sum(heights), columns, row_inches=1.3, sharex=True, sharey=True)
    for block, (cycles, label, shade) in zip(np.split(grid, heights[:1]), groups, strict=True):
        for axes, cycle in zip(block.flat, cycles, strict=False):
            watts = np.ravel(cycle)
            axes.fill_between(np.arange(len(watts)) * period / 60, watts, color=shade, lw=0.6, label=literal(label))
        for axes in block.flat[len(cycles) :]:
            axes.set_visible(False)
    figure.supxlabel("Minutes", fontsize=10)
    figure.supylabel("W", fontsize=10)
    legend(figure, grid.flat)
    return figure


def _window_panels(window: npt.ArrayLike, below: int, period: float | None) -> tuple[Figure, list[Axes], np.ndarray]:
    """The mains on top, empty panels below it, and each sample's offset from the midpoint."""
    watts = np.ravel(window)
    offsets = (np.arange(len(watts)) - len(watts) // 2) * (period / 60 if period else 1)
    figure, grid = panels(1 + below, sharex=True)
    top = grid[0, 0]
    title(top, "mains")
    top.plot(offsets, watts, color=INK, linewidth=0.8)
    top.set_ylabel("W")
    for axes in grid.flat:
        axes.axvline(0, color=INK, linewidth=0.6, linestyle=":")
    grid[-1, 0].set_xlabel(f"{'Minutes' if period else 'Samples'} from the window's midpoint")
    return figure, list(grid.flat), offsets
