"""Starting Keras without its back end's start-up noise."""

import logging
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nilm_tf import presets

if TYPE_CHECKING:
    from nilm_tf.disaggregator import Disaggregator

Model = Annotated[str, typer.Option("--model", metavar="MODEL", help="A .keras file, or a preset's name.")]


def start_quietly() -> None:
    """Import Keras. TensorFlow's first lines ignore its log level, so they are caught at the file descriptor."""
    if "keras" in sys.modules:
        return
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    standard_error = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            import_module("keras")
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
    logging.getLogger("tensorflow").setLevel(logging.ERROR)


def load_quietly(model: str) -> "Disaggregator":
    """`nilm_tf.load`, with a wrong path refused before the slow import."""
    path = presets.locate(model)
    start_quietly()
    from nilm_tf.disaggregator import load

    return load(path)
