"""Starting Keras without its back end's start-up noise."""

import gc
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nilm_tf import presets
from nilm_tf.cli.options import DataOptions

if TYPE_CHECKING:
    from nilm_tf.data.house import House
    from nilm_tf.data.readers.account import Account
    from nilm_tf.data.readers.sources import Source
    from nilm_tf.disaggregator import Disaggregator

_OPTIONAL_TO_KERAS = ("scipy.signal", "scipy.sparse", "matplotlib", "IPython")

Model = Annotated[str, typer.Option("--model", metavar="MODEL", help="A .keras file, or a preset's name.")]


@contextmanager
def without_native_noise() -> Iterator[None]:
    """Drop what is written to the file descriptor of standard error, as TensorFlow does whatever its log level."""
    standard_error = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)


@contextmanager
def _without_optional_libraries() -> Iterator[None]:
    """Keras imports these if it can, for audio and pictures that no command uses. That is a quarter of its start."""
    on_tensorflow = os.environ.get("KERAS_BACKEND", "tensorflow") == "tensorflow"
    hidden = [name for name in _OPTIONAL_TO_KERAS if on_tensorflow and name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]


def start_quietly() -> None:
    """Import Keras."""
    if "keras" in sys.modules:
        return
    from nilm_tf.compatibility import check_libraries

    check_libraries()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # The import makes a million objects that live until exit. Searching them for garbage slows start and exit.
    gc.disable()
    try:
        with without_native_noise(), _without_optional_libraries():
            import_module("keras")
    finally:
        gc.freeze()
        gc.enable()
    logging.getLogger("tensorflow").setLevel(logging.ERROR)


def load_quietly(model: str) -> "Disaggregator":
    """`nilm_tf.load`, with a wrong path refused before the slow import."""
    path = presets.locate(model)
    start_quietly()
    from nilm_tf.disaggregator import load

    return load(path)


def load_while_reading(
    model: str, sources: "Iterable[Source]", options: DataOptions, submeters: bool
) -> "tuple[Disaggregator, list[House]]":
    """The model, and the houses at its period with or without its appliances. They are read while Keras starts."""
    from nilm_tf.data.readers import read_source, warn_of

    pool = ThreadPoolExecutor(1)

    def start_reading(period: int, appliances: list[str]) -> "Iterator[tuple[House, Account]]":
        wanted = appliances if submeters else ()
        return pool.map(lambda source: read_source(source, options.request(period, appliances=wanted)), sources)

    try:
        stated = presets.peek(model)
        early = start_reading(*stated) if stated else None
        loaded, houses = load_quietly(model), []
        for house, account in early or start_reading(loaded.card.period, loaded.card.appliances):
            warn_of(house, account)
            houses.append(house)
    finally:
        pool.shutdown(cancel_futures=True)
    return loaded, houses
