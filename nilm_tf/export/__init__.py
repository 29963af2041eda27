"""Writing a model for other runtimes. An export takes watts and gives watts, and needs nothing of this package."""

import json
import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from nilm_tf.errors import NilmError
from nilm_tf.files import PathLike
from nilm_tf.version import __version__

if TYPE_CHECKING:
    from nilm_tf.disaggregator import Disaggregator

# Each format has a module and, if it needs other packages, an extra of the same name.
FORMATS = {"savedmodel": (), "litert": ("ai_edge_litert",), "onnx": ("onnx", "onnxruntime", "tf2onnx")}


def check_format(format: str) -> None:
    """Refuse an unknown format, or one whose extra is not installed."""
    if format not in FORMATS:
        raise NilmError(f"There is no export format {format!r}. Choose one of: {', '.join(FORMATS)}.")
    if missing := [package for package in FORMATS[format] if not find_spec(package)]:
        raise NilmError(f"This format needs the extra `{format}`. Run: pip install {' '.join(missing)}")


def export(model: "Disaggregator", path: PathLike, format: str) -> None:
    """The work of `Disaggregator.export`."""
    import keras

    check_format(format)
    if keras.backend.backend() != "tensorflow":
        raise NilmError("Export needs Keras's TensorFlow back end. Save the model, and set KERAS_BACKEND=tensorflow.")
    card = model.card
    facts = {
        "model": card.model,
        "period": card.period,
        "max_period": card.max_period,
        "appliances": card.appliances,
        "thresholds": dict(card.thresholds),
        "notes": card.notes,
        "nilm_tf": __version__,
    }
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Or checking an ONNX file reports on it to Microsoft.
    import_module(f"{__name__}.{format}").write(model, path, json.dumps(facts))
