"""What a trained model says about itself."""

import platform
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any

import keras
import pandas as pd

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

    @property
    def known_error(self) -> pd.DataFrame | None:
        """`scores` as a table, if there are any."""
        if not self.scores:
            return None
        return pd.DataFrame(self.scores).set_index("appliance").apply(pd.to_numeric)


def versions() -> dict[str, str]:
    """The software that a result depends on."""
    backend = keras.backend.backend()
    libraries = {name: metadata.version(name) for name in ("keras", "numpy", "pandas")}
    backend_version = __import__(backend).__version__
    return {"nilm_tf": __version__, "python": platform.python_version(), **libraries, backend: backend_version}
