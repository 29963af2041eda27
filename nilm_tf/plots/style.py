"""The look that all figures share."""

import io
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442", "#000000")
INK = "#333333"
GREY = "#BBBBBB"
WIDTH_INCHES = 8


class NotebookFigure(Figure):
    """A figure that a notebook shows even though pyplot never saw it."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def panels(rows: int, columns: int = 1, *, row_inches: float = 1.5, **sharing: Any) -> tuple[Figure, np.ndarray]:
    """A figure of the usual width, and its `[rows, columns]` of axes."""
    figure = NotebookFigure((WIDTH_INCHES, 0.7 + rows * row_inches), dpi=120, layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **sharing)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#E8E8E8", linewidth=0.6)
        axes.set_axisbelow(True)
        axes.tick_params(labelsize=9)
        axes.margins(x=0)
    return figure, grid


def colour(position: int) -> str:
    """The colour of the series at `position`."""
    return _COLOURS[position % len(_COLOURS)]


def literal(name: object) -> str:
    """A name as a label that matplotlib will neither read as mathematics nor hide."""
    return str(name).replace("_", " ").replace("$", r"\$")


def title(axes: Axes, name: object) -> None:
    """Name a panel."""
    axes.set_title(literal(name), loc="left", fontsize=10, pad=3)


def legend(figure: Figure, axes: Iterable[Axes]) -> None:
    """One legend above the panels, with each label once."""
    entries = {
        label: handle for panel in axes for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    if entries:
        columns = min(len(entries), 6)
        figure.legend(entries.values(), entries, loc="outside upper right", ncols=columns, frameon=False, fontsize=9)
