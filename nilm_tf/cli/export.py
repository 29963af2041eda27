"""`nilm-tf export`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from nilm_tf.cli.backend import load_quietly
from nilm_tf.export import check_format


def export(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A .keras file, or a preset's name.")],
    out: Annotated[Path, typer.Option(metavar="PATH", help="The file to write, or the folder for a SavedModel.")],
    format: Annotated[str, typer.Option(metavar="savedmodel|litert|onnx", help="The runtime to write for.")],
) -> None:
    """Write MODEL for another runtime, as a function from mains watts to each appliance's watts."""
    check_format(format)
    loaded = load_quietly(model)
    with _without_converter_noise():
        loaded.export(out, format)
    typer.echo(f"Wrote {out}: {loaded.card.model} for {', '.join(loaded.card.appliances)} at {loaded.card.period} s.")


@contextmanager
def _without_converter_noise() -> Iterator[None]:
    """The converters write to the file descriptor of standard error, whatever the log level."""
    standard_error = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
