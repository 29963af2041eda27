"""Trained models that ship with the package."""

import json
import zipfile
from pathlib import Path

from nilm_tf.errors import NilmError
from nilm_tf.files import PathLike

DEFAULT = "uk"
CARD = "nilm_tf.json"
"""The member of a model file that describes it."""
_PEEK_BYTES = 1 << 22
_FOLDER = Path(__file__).parent


def names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.keras"))


def locate(model: PathLike) -> Path:
    """The file of a preset's name or of a path."""
    if str(model) in names():
        return _FOLDER / f"{model}.keras"
    if not Path(model).is_file():
        raise NilmError(f"There is no model file {model}. Give a .keras file, or a preset: {', '.join(names())}.")
    if Path(model).suffix in (".onnx", ".tflite"):
        raise NilmError(f"{model} is an export, for another runtime. Give the .keras file that it was made from.")
    return Path(model)


def peek(model: PathLike) -> tuple[int, list[str]] | None:
    """The period and appliances that a model file states, unchecked and without Keras."""
    path = locate(model)
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.getinfo(CARD).compress_type != zipfile.ZIP_STORED:
                return None
            with archive.open(CARD) as member:
                card = json.loads(member.read(_PEEK_BYTES))["card"]
            return card["period"], card["appliances"]
    except Exception:  # noqa: BLE001 - loading the model says what is wrong with it
        return None
