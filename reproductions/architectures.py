"""The models that a reproduction compares: the paper's, ours, and a user's own."""

import runpy
import sys
from collections.abc import Iterable
from pathlib import Path

import nilm_tf
from nilm_tf import NilmError
from reproductions.published import MODEL_NAMES

OURS = "gated"


def resolve(typed: Iterable[str]) -> tuple[str, ...]:
    """Registered names. A Python file is run, and its `ARCHITECTURE` registered."""
    origins: dict[str, str] = {}
    for item in typed:
        path = Path(item if item.endswith(".py") else f"{item}.py")
        is_file = item.endswith(".py") or (item not in nilm_tf.models.names() and path.is_file())
        name, origin = (_register(path), str(path)) if is_file else (nilm_tf.models.get(item).name, item)
        if origins.setdefault(name, origin) != origin:
            raise NilmError(f"{origins[name]} and {origin} both name their model {name!r}. Rename one in its file.")
    return tuple(origins)


def _register(path: Path) -> str:
    if not path.is_file():
        raise NilmError(f"{path} does not exist. Check the path.")
    sys.path.append(str(path.resolve().parent))  # So that it can import the files beside it, as a script can.
    architecture = runpy.run_path(str(path)).get("ARCHITECTURE")
    if not isinstance(architecture, nilm_tf.models.Architecture):
        raise NilmError(f"{path} defines no model. Add: ARCHITECTURE = nilm_tf.models.Architecture(name, build).")
    if architecture.name in (OURS, *MODEL_NAMES):
        raise NilmError(f"{path} calls its model {architecture.name!r}, which is taken. Give it another name.")
    nilm_tf.models.register(architecture)
    return architecture.name


def is_joint(model: str) -> bool:
    """Whether one network estimates all appliances. Only such a model's estimates are capped at the mains."""
    return isinstance(nilm_tf.models.get(model).geometry, nilm_tf.models.AnyLength)


def learns_from_one_submeter(model: str) -> bool:
    """Whether training ignores the other circuits, which other recipes mix into made-up homes."""
    return type(nilm_tf.models.get(model).recipe) is nilm_tf.models.WindowRecipe


def label(model: str) -> str:
    """What tables and legends call a model."""
    return f"{OURS} (ours)" if model == OURS else MODEL_NAMES.get(model, model)
