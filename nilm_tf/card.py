"""What a trained model says about itself."""

import math
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any

import keras
import pandas as pd

from nilm_tf.appliances import lookup
from nilm_tf.data.house import House
from nilm_tf.data.resampling import check_period
from nilm_tf.training.fitting import Trained
from nilm_tf.training.task import Job
from nilm_tf.version import __version__


@dataclass(frozen=True)
class ModelCard:
    """Plain data, stored in the model's file.

    Attributes:
        model: The architecture's name.
        period: Seconds per sample of its input and output.
        max_period: The coarsest data that it takes, in seconds per reading.
        appliances: What it estimates.
        thresholds: Each appliance's on-threshold, in watts.
        provenance: The data's checksums, the seed, the steps taken, the recipe, and versions.
        history: A record per network and epoch.
        scores: Its known error, as a score table's records.
        scores_source: What those scores were measured on.
        notes: Credit and cautions for whoever uses it.
    """

    model: str
    period: int
    max_period: float
    appliances: list[str]
    thresholds: Mapping[str, float]
    provenance: Mapping[str, Any]
    history: list[dict[str, Any]] = field(default_factory=list)
    scores: list[dict[str, Any]] = field(default_factory=list)
    scores_source: str = ""
    notes: list[str] = field(default_factory=list)

    def check(self) -> None:
        """Raise now on a card that would fail or mislead later."""
        check_period(self.period)
        names, texts = self.appliances, [self.model, self.scores_source, *self.appliances, *self.notes]
        if not (
            isinstance(self.period, int)
            and self.period <= self.max_period < math.inf
            and all(isinstance(text, str) for text in texts)
            and all(isinstance(table, list) for table in (names, self.history, self.scores, self.notes))
            and all(isinstance(row, dict) for row in (self.provenance, *self.history, *self.scores))
            and 0 < len(names) == len(set(names) - {"time", "mains", "other"})
            and all(math.isfinite(self.thresholds[name]) for name in names)
            and (self.known_error is None or set(self.known_error.index) <= set(names))
        ):
            raise ValueError("The card's values are impossible.")

    @property
    def known_error(self) -> pd.DataFrame | None:
        """`scores` as a table, if there are any."""
        if not self.scores:
            return None
        return pd.DataFrame(self.scores).set_index("appliance").apply(pd.to_numeric)


def describe_training(
    job: Job, measured: Sequence[House], trained: Trained, activations: Mapping[str, int], start: ModelCard | None
) -> ModelCard:
    """The card of a model that has just been trained on the `measured` houses."""
    provenance = {
        "data": [{"house": house.name, "samples": len(house), "sha256": house.checksum()} for house in measured],
        "activations": activations,
        "steps": trained.outcome.steps,
        "seconds": round(trained.outcome.seconds, 1),
        **trained.settings,
        "versions": versions(),
        "started_from": start.provenance if start else None,
        **trained.findings.facts,
    }
    return ModelCard(
        model=job.architecture.name,
        period=job.period,
        max_period=max(trained.max_period, *(house.resolution for house in measured)),
        appliances=list(job.appliances),
        thresholds={name: lookup(name).on_watts for name in job.appliances},
        provenance=provenance,
        history=trained.outcome.history,
        notes=list(dict.fromkeys([*(start.notes if start else ()), *trained.findings.warnings])),
    )


def versions() -> dict[str, str]:
    """The software that a result depends on."""
    backend = keras.backend.backend()
    libraries = {name: metadata.version(name) for name in ("keras", "numpy", "pandas")}
    backend_version = __import__(backend).__version__
    return {"nilm_tf": __version__, "python": platform.python_version(), **libraries, backend: backend_version}
