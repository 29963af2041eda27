"""Trained models and their scores, kept so that no finished work is done twice.

A cell's folder is named after all that determines its training, and a score file in it after all that determines
the scoring. So a changed setting or data set finds nothing to reuse, and an interrupted cell resumes.
"""

import hashlib
import json
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

import nilm_tf
from nilm_tf import House, NilmError
from nilm_tf.metrics import score_records
from reproductions.budgets import Training
from reproductions.provenance import describe_houses, environment
from reproductions.results import write_json

if TYPE_CHECKING:
    import keras

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cell:
    """One fit: a model, its appliances, and the houses that it learns from, all at one period."""

    model: str
    appliances: tuple[str, ...]
    houses: Sequence[House]
    training: Training
    seed: int = 0

    @cached_property
    def settings(self) -> dict[str, Any]:
        """All that determines the trained weights."""
        architecture = nilm_tf.models.get(self.model)
        sizes = architecture.sizes_for(self.appliances, self.houses[0].period, self.training.sizes)
        settings = {
            "model": self.model,
            "appliances": self.appliances,
            "data": describe_houses(self.houses),
            "sizes": sizes,
            "recipe": asdict(self.training.recipe),
            "steps": self.training.steps,
            "seed": self.seed,
        }
        if getattr(architecture.build, "__module__", "").startswith("nilm_tf."):
            return settings
        # A researcher edits an architecture without renaming it, so its name and sizes do not identify it.
        geometry = architecture.geometry
        placement = geometry.reach(sizes) if isinstance(geometry, nilm_tf.models.AnyLength) else repr(geometry)
        network = architecture.checked_network(sizes, len(self.appliances))
        return {**settings, "layers": _layers(network), "geometry": placement}

    def __str__(self) -> str:
        return f"{self.model} for {', '.join(self.appliances)}"


class CellStore:
    """The cells under `out/cells`. Several processes may share it."""

    def __init__(self, out: Path) -> None:
        self.root = out / "cells"

    def folder(self, cell: Cell) -> Path:
        subject = cell.appliances[0] if len(cell.appliances) == 1 else "joint"
        label = "".join(letter if letter.isalnum() else "_" for letter in f"{cell.model}_{subject}")
        return self.root / f"{label}-{_digest(cell.settings)}"

    def is_trained(self, cell: Cell) -> bool:
        return (self.folder(cell) / "training.json").exists()

    def trained(self, cell: Cell) -> "nilm_tf.Disaggregator":
        """The cell's model, trained now unless it is already here."""
        with self._claimed(cell) as folder:
            return _load_or_train(cell, folder)

    def scores(self, cell: Cell, houses: Sequence[House], *, every: int = 1, capped: bool = False) -> dict[str, Any]:
        """`scores`, a record per appliance over the pooled houses, and `training`, the record of the fit."""
        settings = {"data": describe_houses(houses), "every": every, "capped": capped}
        with self._claimed(cell) as folder:
            path = folder / f"scores-{_digest(settings)}.json"
            if path.exists() and self.is_trained(cell):
                logger.info("Reusing the finished cell %s.", cell)
            else:
                model = _load_or_train(cell, folder)
                logger.info("Scoring %s.", cell)
                scores = score_records(model.evaluate(houses, every=every, capped=capped))
                write_json(path, {"settings": settings, "scores": scores})
            return {"scores": _read(path)["scores"], "training": _read(folder / "training.json")}

    @contextmanager
    def _claimed(self, cell: Cell) -> Iterator[Path]:
        folder = self.folder(cell)
        lock = FileLock(folder / "lock")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock.acquire(blocking=False)
        except Timeout:
            logger.info("Waiting for another process, which is working on %s.", cell)
            lock.acquire()
        except OSError as error:
            raise NilmError(f"Cannot write in {self.root}: {error.strerror}. Choose another --out.") from error
        try:
            yield folder
        finally:
            lock.release()


def _load_or_train(cell: Cell, folder: Path) -> "nilm_tf.Disaggregator":
    path, record, training = folder / "model.keras", folder / "training.json", cell.training
    if path.exists():
        model = nilm_tf.load(path)
    else:
        logger.info("Training %s.", cell)
        model = nilm_tf.Disaggregator(
            cell.model, cell.appliances, sizes=training.sizes, recipe=training.recipe, seed=cell.seed
        ).fit(cell.houses, steps=training.steps, save_to=path)
    if not record.exists():
        done = {name: model.card.provenance[name] for name in ("steps", "seconds", "activations")}
        parameters = sum(scaled.network.count_params() for scaled in model.networks)
        history = model.card.history
        write_json(
            record, {"settings": cell.settings, **done, "parameters": parameters, "history": history, **environment()}
        )
    return model


def _layers(network: "keras.Model") -> str:
    """A digest of the layers, their settings and their wiring. Keras's own names differ each time, so none counts."""
    text, numbers = network.to_json(), dict[str, int]()
    for name in re.findall(r'"name": ("[^"]+")', text):
        numbers.setdefault(name, len(numbers))
    text = re.sub(r'"shared_object_id": \d+', "", text)
    return _digest({"network": re.sub(r'"[^"]*"', lambda quoted: str(numbers.get(quoted[0], quoted[0])), text)})


def _digest(settings: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except ValueError as error:
        raise NilmError(f"{path} is damaged. Delete it, and it will be made again.") from error
