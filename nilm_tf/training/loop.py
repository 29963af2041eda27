"""The one training loop."""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from nilm_tf.errors import NilmError
from nilm_tf.training.checkpoint import Checkpoint
from nilm_tf.training.run import Run
from nilm_tf.training.step import Devices
from nilm_tf.training.task import Plan

logger = logging.getLogger(__name__)

_REPORT_SECONDS = 10.0


@dataclass(frozen=True)
class Outcome:
    """What a run did.

    Attributes:
        steps: The steps of each stage. Asking for them again repeats the run.
        history: A row per task and epoch.
    """

    steps: list[int]
    seconds: float
    history: list[dict[str, Any]]


class TrainingLoop:
    """Runs a plan's stages until each has converged, taken its steps or used its time.

    Args:
        plan: What to train.
        devices: Where.
        steps: A limit for each stage, in place of its tasks' own.
        seconds: A limit for the whole run, shared evenly between stages.
        checkpoint: Where progress is saved, and resumed from.
        began: When the clock started, by `time.monotonic`.
    """

    def __init__(
        self,
        plan: Plan,
        devices: Devices,
        steps: Sequence[int] | None = None,
        seconds: float | None = None,
        checkpoint: Checkpoint | None = None,
        began: float | None = None,
    ) -> None:
        self.devices = devices
        self.steps = steps
        self.seconds = seconds
        self.checkpoint = checkpoint
        self.began = time.monotonic() if began is None else began
        self.stages = [[Run(task, devices.step(task)) for task in stage] for stage in plan.stages]
        self.runs = [run for stage in self.stages for run in stage]

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.began

    def run(self) -> Outcome:
        for stage in range(self._resume(), len(self.stages)):
            self._run_stage(stage)
        steps = [max(run.progress.step for run in stage) for stage in self.stages]
        return Outcome(steps, self.elapsed, [row for run in self.runs for row in run.progress.history])

    def _resume(self) -> int:
        if self.checkpoint is None:
            return 0
        stage, seconds = self.checkpoint.restore(self.runs)
        self.began -= seconds
        taken = max(run.progress.step for run in self.runs)
        if self.devices.mean(taken) != taken:
            raise NilmError(
                f"The workers see different checkpoints. Put {self.checkpoint.path.parent} on shared storage."
            )
        if taken:
            logger.info("Resuming from step %d.", taken)
        return stage

    def _limit(self, stage: int, run: Run) -> float:
        if self.steps:
            return self.steps[stage]
        return math.inf if self.seconds else run.task.steps

    def _run_stage(self, stage: int) -> None:
        runs = self.stages[stage]
        deadline = self.seconds * (stage + 1) / len(self.stages) if self.seconds else math.inf
        report_due, pace_from, rounds = self.elapsed + _REPORT_SECONDS, 0.0, 0
        while active := [
            run for run in runs if not run.progress.stopped and run.progress.step < self._limit(stage, run)
        ]:
            for run in active:
                run.advance()
            # The first round compiles, so the pace is measured after it.
            pace_from = pace_from if rounds else self.elapsed
            pace = (self.elapsed - pace_from) / max(rounds, 1)
            rounds += 1
            time_left = deadline - self.elapsed - sum(run.validation_seconds for run in active)
            if self.seconds and self.devices.mean(time_left - pace) <= 0:
                break
            if self.elapsed >= report_due:
                report_due = self.elapsed + max(_REPORT_SECONDS, self.elapsed / 20)
                steps_left = max(self._limit(stage, run) - run.progress.step for run in active)
                _report(active, min(time_left, steps_left * pace if pace else math.inf))
            if self.checkpoint and self.devices.is_chief and self.checkpoint.is_due():
                self.checkpoint.save(self.runs, stage, self.elapsed)
        for run in runs:
            run.finish()


def _report(runs: Sequence[Run], seconds_left: float) -> None:
    losses = []
    for run in runs:
        recent = run.progress.epoch_losses[-100:] or [run.progress.history[-1]["loss"]]
        losses.append(f"{run.task.name} {sum(recent) / len(recent):.4g}")
    left = f"; at most {timedelta(seconds=round(max(seconds_left, 0)))} left" if math.isfinite(seconds_left) else ""
    progress = runs[0].progress
    logger.info("Step %d, epoch %d. Loss: %s%s.", progress.step, len(progress.history) + 1, ", ".join(losses), left)
