"""One task in progress: its steps, epochs, early stopping and final weights."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import keras
import numpy as np

from nilm_tf.errors import NilmError
from nilm_tf.training.step import Step
from nilm_tf.training.task import Task

_AVERAGE_EVERY = 4
# Each update weighs about (step ** this) in the average, which so covers the last sixth of any run.
_AVERAGE_POWER = 6


def read_variables(variables: Sequence[keras.Variable]) -> list[np.ndarray]:
    return [np.array(variable.numpy()) for variable in variables]


@dataclass
class Progress:
    """All that a run remembers, apart from arrays."""

    step: int = 0
    stopped: bool = False
    best_loss: float = math.inf
    stale_epochs: int = 0
    epoch_losses: list[float] = field(default_factory=list)
    history: list[dict[str, Any]] = field(default_factory=list)


class Run:
    """A task that advances a step at a time.

    Attributes:
        kept: The weights to end with: the best so far, or the running average.
        first_step_seconds: How long the first step took, which compiles.
        validation_seconds: How long the last validation took.
    """

    def __init__(self, task: Task, step: Step) -> None:
        self.task = task
        self.step = step
        self.progress = Progress()
        self.kept: list[np.ndarray] = []
        self.first_step_seconds = 0.0
        self.validation_seconds = 0.0
        self._batches: Iterator[Any] | None = None

    def advance(self) -> None:
        """Take one step, and end the epoch if it is complete."""
        progress, began = self.progress, time.monotonic()
        if self._batches is None:
            self._batches = self.step.batches(progress.step)
        loss = self.step.train(next(self._batches))
        self.first_step_seconds = self.first_step_seconds or time.monotonic() - began
        if not math.isfinite(loss):
            raise NilmError(
                f"Training {self.task.name} diverged at step {progress.step + 1}. Check the data for impossible "
                "values, or try another seed or a lower learning rate."
            )
        progress.step += 1
        progress.epoch_losses.append(loss)
        if self.task.averaged and progress.step % _AVERAGE_EVERY == 0:
            self._average()
        if progress.step % self.task.epoch_steps == 0:
            self._end_epoch(validate=True)

    def finish(self) -> None:
        """Close the last epoch, and leave the result in the task's variables."""
        if self.progress.epoch_losses:
            # With no earlier weights to choose between, validation would only overrun a short time limit.
            self._end_epoch(validate=bool(self.kept))
        if self.kept:
            for variable, value in zip(self.task.variables, self.kept, strict=True):
                variable.assign(value)
        self.close()

    def close(self) -> None:
        """Stop cutting batches ahead."""
        self._batches = None

    def closing_seconds(self, step_seconds: float) -> float:
        """The time to keep for validation, if the run is to take one more step and then finish."""
        if self.validation_seconds or self.task.validation is None:
            return self.validation_seconds
        if not self.kept and (self.progress.step + 1) % self.task.epoch_steps:
            return 0.0
        # None has been timed. It compiles as the first step did, and then costs well under a tenth of an epoch.
        return self.first_step_seconds + step_seconds * self.task.epoch_steps / 10

    def _average(self) -> None:
        share = (_AVERAGE_POWER + 1) / (self.progress.step // _AVERAGE_EVERY + _AVERAGE_POWER)
        weights = read_variables(self.task.variables)
        self.kept = [mean + share * (now - mean) for mean, now in zip(self.kept or weights, weights, strict=True)]

    def _end_epoch(self, validate: bool) -> None:
        progress = self.progress
        progress.history.append(
            {
                "network": self.task.name,
                "epoch": len(progress.history) + 1,
                "step": progress.step,
                "loss": float(np.mean(progress.epoch_losses)),
                "validation_loss": self._validate() if validate else None,
            }
        )
        progress.epoch_losses = []

    def _validate(self) -> float | None:
        if self.task.validation is None:
            return None
        progress, began = self.progress, time.monotonic()
        loss = float(np.mean([self.step.evaluate(batch) for batch in self.task.validation()]))
        self.validation_seconds = time.monotonic() - began
        if loss < progress.best_loss:
            progress.best_loss, progress.stale_epochs = loss, 0
            self.kept = read_variables(self.task.variables)
        else:
            progress.stale_epochs += 1
            progress.stopped = self.task.patience is not None and progress.stale_epochs >= self.task.patience
        return loss
