"""Trained models that ship with the package."""

from pathlib import Path

from nilm_tf.errors import NilmError
from nilm_tf.files import PathLike

DEFAULT = "uk"
_FOLDER = Path(__file__).parent


def names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.keras"))


def locate(model: PathLike) -> Path:
    """The file of a preset's name or of a path."""
    if str(model) in names():
        return _FOLDER / f"{model}.keras"
    if not Path(model).is_file():
        raise NilmError(f"There is no model file {model}. Give a .keras file, or a preset: {', '.join(names())}.")
    return Path(model)
