"""`nilm-tf export`."""

from pathlib import Path
from typing import Annotated

import typer

from nilm_tf.cli.backend import load_quietly, without_native_noise
from nilm_tf.export import check_format


def export(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A .keras file, or a preset's name.")],
    out: Annotated[Path, typer.Option(metavar="PATH", help="The file to write, or the folder for a SavedModel.")],
    format: Annotated[str, typer.Option(metavar="savedmodel|litert|onnx", help="The runtime to write for.")],
) -> None:
    """Write MODEL for another runtime, as a function from mains watts to each appliance's watts."""
    check_format(format)
    loaded = load_quietly(model)
    with without_native_noise():
        loaded.export(out, format)
    typer.echo(f"Wrote {out}: {loaded.card.model} for {', '.join(loaded.card.appliances)} at {loaded.card.period} s.")
