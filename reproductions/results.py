"""Writing a reproduction's result files, each whole or not at all."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import typer

from nilm_tf.files import written_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

logger = logging.getLogger(__name__)


def spoken(appliance: str) -> str:
    return appliance.replace("_", " ")


def shown(score: float | None) -> str:
    return "undefined" if score is None else f"{score:.2f}"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> str:
    """A table that also lines up in a terminal. The first `labels` columns are text, and the rest numbers."""
    lines = [[cell.replace("|", r"\|") for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * (width - 1) + ("-" if at < labels else ":") for at, width in enumerate(widths)])
    padded = [[(cell.ljust if at < labels else cell.rjust)(widths[at]) for at, cell in enumerate(row)] for row in lines]
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def page(title: str, *blocks: str, notes: Sequence[str] = ()) -> str:
    """A result as Markdown. It has no heading, so that it fits into any page of the docs."""
    return "\n\n".join(filter(None, [f"**{title}**", *blocks, "\n".join(f"- {note}" for note in notes)])) + "\n"


def write_json(path: Path, record: Mapping[str, Any]) -> None:
    with written_whole(path) as draft:
        draft.write_text(json.dumps(record, indent=1, allow_nan=False) + "\n", "utf-8")


def write_table(
    out: Path, name: str, markdown: str, cells: Sequence[Mapping[str, Any]], provenance: Mapping[str, Any]
) -> None:
    """Print the Markdown, and write NAME.md, NAME.csv and NAME.json. A cell is a flat record, with None for NaN."""
    typer.echo(markdown)
    write_json(out / f"{name}.json", {**provenance, "cells": list(cells)})
    with written_whole(out / f"{name}.csv") as draft:
        pd.DataFrame(cells).to_csv(draft, index=False, lineterminator="\n")
    with written_whole(out / f"{name}.md") as draft:
        draft.write_text(markdown, "utf-8")
    logger.info("Wrote %s.md, .csv and .json.", out / name)


def write_figure(out: Path, name: str, figure: "Figure", provenance: Mapping[str, Any]) -> None:
    """Write NAME.png, with the provenance as JSON in its `Description` field."""
    with written_whole(out / f"{name}.png") as draft:
        figure.savefig(draft, dpi=160, metadata={"Description": json.dumps(provenance)})
    logger.info("Wrote %s.png.", out / name)
