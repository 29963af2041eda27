"""Saving a training run so that it resumes exactly."""

import json
import logging
import shutil
import time
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from nilm_tf.compatibility import make_weights_savable
from nilm_tf.errors import NilmError
from nilm_tf.files import written_whole
from nilm_tf.training.run import Progress, Run

logger = logging.getLogger(__name__)

INTERVAL_SECONDS = 15.0


class Checkpoint:
    """One file that holds every run's variables and progress.

    Args:
        path: Its name identifies the data and settings, so no other job resumes from it. Its folder is one model's.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._due = time.monotonic() + INTERVAL_SECONDS

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other jobs out of the folder. The checkpoint is deleted only if the block finishes."""
        folder = self.path.parent
        lock = FileLock(folder / "lock", blocking=False)
        try:
            lock.acquire()
        except Timeout as error:
            raise NilmError(
                f"Another job is training {folder.with_suffix('')}. Wait for it, or choose another path."
            ) from error
        except OSError as error:
            raise NilmError(f"Cannot write in {folder}: {error.strerror}. Choose another path.") from error
        try:
            self._tidy()
            yield
            self.path.unlink(missing_ok=True)
        finally:
            lock.release()
            with suppress(OSError):
                Path(lock.lock_file).unlink(missing_ok=True)
                folder.rmdir()

    def _tidy(self) -> None:
        for draft in self.path.parent.glob(".partial-*"):
            shutil.rmtree(draft, ignore_errors=True)
        # These may hold days of work, and a mistyped option is enough to make them look stale, so they stay.
        if others := [path for path in self.path.parent.glob("*.npz") if path != self.path]:
            logger.warning(
                "%s holds %d unfinished run(s) with other data or settings, in %.1f MB. This run does not resume them. "
                "Delete the folder once they are of no use.",
                self.path.parent,
                len(others),
                sum(path.stat().st_size for path in others) / 1e6,
            )

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, runs: Sequence[Run], stage: int, seconds: float) -> None:
        """Replace the file. If that fails, the earlier one stays and training goes on."""
        began = time.monotonic()
        progress = [asdict(run.progress) for run in runs]
        record = {"stage": stage, "seconds": seconds, "runs": progress, "kept": [len(run.kept) for run in runs]}
        arrays: dict[str, Any] = {"record": np.frombuffer(json.dumps(record).encode(), np.uint8)}
        for number, run in enumerate(runs):
            # NumPy reads each variable only as it writes it, so no second copy of the whole state is made.
            arrays |= {f"{number}.state.{at}": variable for at, variable in enumerate(run.task.state)}
            arrays |= {f"{number}.kept.{at}": value for at, value in enumerate(run.kept)}
        make_weights_savable()
        try:
            with written_whole(self.path) as draft:
                np.savez(draft, **arrays)
        except NilmError as error:
            logger.warning("No new checkpoint was saved. %s", error)
        # Large models save less often, so that saving takes at most 2% of the time.
        self._due = time.monotonic() + max(INTERVAL_SECONDS, 50 * (time.monotonic() - began))

    def restore(self, runs: Sequence[Run]) -> tuple[int, float]:
        """Put the runs back as they were saved, and return the stage and the seconds already spent."""
        if not self.path.exists():
            return 0, 0.0
        if not self._is_intact():
            logger.warning("The checkpoint %s is damaged; training starts again.", self.path)
            return 0, 0.0
        with np.load(self.path) as arrays:
            record = json.loads(arrays["record"].tobytes())
            for number, (run, progress, kept) in enumerate(zip(runs, record["runs"], record["kept"], strict=True)):
                run.progress = Progress(**progress)
                run.kept = [arrays[f"{number}.kept.{at}"] for at in range(kept)]
                for at, variable in enumerate(run.task.state):
                    variable.assign(arrays[f"{number}.state.{at}"])
        return record["stage"], record["seconds"]

    def _is_intact(self) -> bool:
        try:
            with zipfile.ZipFile(self.path) as archive:
                return "record.npy" in archive.namelist() and archive.testzip() is None
        except (zipfile.BadZipFile, EOFError, ValueError):
            return False
