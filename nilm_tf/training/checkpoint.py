"""Saving a training run so that it resumes exactly."""

import json
import logging
import time
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from nilm_tf.files import written_whole
from nilm_tf.training.run import Progress, Run, assign_variables, read_variables

logger = logging.getLogger(__name__)

INTERVAL_SECONDS = 15.0


class Checkpoint:
    """One file that holds every run's variables and progress.

    Args:
        path: Its name identifies the data and settings, so no other job resumes from it.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._due = time.monotonic() + INTERVAL_SECONDS

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, runs: Sequence[Run], stage: int, seconds: float) -> None:
        began = time.monotonic()
        record = {"stage": stage, "seconds": seconds, "runs": [asdict(run.progress) for run in runs]}
        arrays: dict[str, Any] = {"record": np.array(json.dumps(record))}
        for number, run in enumerate(runs):
            arrays |= {f"{number}.state.{at}": value for at, value in enumerate(read_variables(run.task.state))}
            arrays |= {f"{number}.kept.{at}": value for at, value in enumerate(run.kept)}
        with written_whole(self.path) as draft:
            np.savez(draft, **arrays)
        # Large models save less often, so that saving takes at most 2% of the time.
        self._due = time.monotonic() + max(INTERVAL_SECONDS, 50 * (time.monotonic() - began))

    def restore(self, runs: Sequence[Run]) -> tuple[int, float]:
        """Put the runs back as they were saved, and return the stage and the seconds already spent."""
        if not self.path.exists():
            return 0, 0.0
        try:
            with np.load(self.path) as archive:
                arrays = dict(archive)
        except (zipfile.BadZipFile, EOFError, ValueError):
            logger.warning("The checkpoint %s is damaged; training starts again.", self.path)
            return 0, 0.0
        record = json.loads(str(arrays["record"]))
        for number, (run, progress) in enumerate(zip(runs, record["runs"], strict=True)):
            run.progress = Progress(**progress)
            run.kept = [value for name, value in arrays.items() if name.startswith(f"{number}.kept.")]
            assign_variables(run.task.state, [arrays[f"{number}.state.{at}"] for at in range(len(run.task.state))])
        return record["stage"], record["seconds"]

    def remove(self) -> None:
        """Delete the file, and its folder unless another job still uses it."""
        self.path.unlink(missing_ok=True)
        with suppress(OSError):
            self.path.parent.rmdir()
