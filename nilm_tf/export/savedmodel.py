"""Export as a TensorFlow SavedModel."""

from pathlib import Path

import keras
import tensorflow as tf

from nilm_tf.disaggregator import Disaggregator
from nilm_tf.errors import NilmError
from nilm_tf.export.graph import INPUT, serving_function, weight_bytes
from nilm_tf.files import PathLike, written_whole

_FACTS = Path("assets.extra", "nilm_tf.json")
# Variables are freed with the loaded object, which breaks `tf.saved_model.load(path).serve(watts)`. Constants are not,
# but they are copied several times over while saving and loading.
_MOST_CONSTANT_BYTES = 100_000_000


def write(model: Disaggregator, path: PathLike, facts: str) -> None:
    target = Path(path).resolve()
    if target.exists() and not _replaceable(target):
        raise NilmError(f"{path} exists, and holds more than an earlier export. Name a new folder.")
    archive = keras.export.ExportArchive()
    frozen = weight_bytes(model.estimator) <= _MOST_CONSTANT_BYTES
    for scaled in () if frozen else model.networks:
        archive.track(scaled.network)
    archive.add_endpoint("serve", serving_function(model.estimator, frozen), [INPUT])
    archive.add_endpoint(
        "describe",
        lambda: {"period": tf.constant(model.card.period), "appliances": tf.constant(model.card.appliances)},
        [],
    )
    with written_whole(target) as draft:
        try:
            archive.write_out(str(draft), verbose=False)
        except tf.errors.OpError as error:
            raise OSError(error.message.rpartition("; ")[2].splitlines()[0]) from error
        (draft / _FACTS).parent.mkdir()
        (draft / _FACTS).write_text(facts, "utf-8")
        if target.exists():
            target.rename(f"{draft}.old")  # A folder cannot be renamed over a full one.


def _replaceable(folder: Path) -> bool:
    """Whether a folder is empty, or holds an export of ours and nothing else."""
    if not folder.is_dir():
        return False
    ours = ("saved_model.pb", "fingerprint.pb", "assets", "variables", "variables/variables.*", _FACTS.parent, _FACTS)
    expected = {entry for pattern in ours for entry in folder.glob(str(pattern))}
    return not any(folder.iterdir()) or (
        folder / _FACTS in expected and all(map(expected.__contains__, folder.rglob("*")))
    )
