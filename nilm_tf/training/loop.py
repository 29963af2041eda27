"""The one training loop."""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from nilm_tf.errors import NilmError
from nilm_tf.training.checkpoint import Checkpoint
from nilm_tf.training.interruption import held_signals
from nilm_tf.training.run import Run
from nilm_tf.training.step import Devices, agree
from nilm_tf.training.task import Plan

logger = logging.getLogger(__name__)

_REPORT_SECONDS = 10.0
_FEW_STEPS = 100


@dataclass(frozen=True)
class Limits:
    """When a run ends, if not by its recipe.

    Attributes:
        steps: A limit for each stage, in place of its tasks' own.
        seconds: A limit for the whole run, shared evenly between stages.
        began: When the clock started, by `time.monotonic`.
    """

    steps: Sequence[int] | None = None
    seconds: float | None = None
    began: float = field(default_factory=time.monotonic)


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
        limits: For how long.
        checkpoint: Where progress is saved, and resumed from.
    """

    def __init__(self, plan: Plan, devices: Devices, limits: Limits, checkpoint: Checkpoint | None = None) -> None:
        self.devices = devices
        self.limits = limits
        self.checkpoint = checkpoint
        self.began = limits.began
        self.stages = [[Run(task, devices.step(task)) for task in stage] for stage in plan.stages]
        self.runs = [run for stage in self.stages for run in stage]

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.began

    def run(self) -> Outcome:
        try:
            for stage in range(self._resume(), len(self.stages)):
                self._run_stage(stage)
        finally:
            for run in self.runs:
                run.close()
        steps = [max(run.progress.step for run in stage) for stage in self.stages]
        if self.limits.seconds and min(steps) < _FEW_STEPS:
            logger.warning(
                "Warning: there was time for only %d step(s), so expect poor estimates. Give more minutes, "
                "fewer appliances or a faster model.",
                min(steps),
            )
        return Outcome(steps, self.elapsed, [row for run in self.runs for row in run.progress.history])

    def _resume(self) -> int:
        if self.checkpoint is None:
            return 0
        stage, seconds = self.checkpoint.restore(self.runs)
        self.began -= seconds
        if not agree(self.devices, sum(run.progress.step for run in self.runs)):
            raise NilmError(
                f"The workers see different checkpoints. Put {self.checkpoint.path.parent} on shared storage."
            )
        if taken := max(run.progress.step for run in self.stages[stage]):
            logger.info("Resuming from step %d.", taken)
        return stage

    def _steps_left(self, stage: int, run: Run) -> float:
        if run.progress.stopped:
            return 0
        if self.limits.steps:
            return self.limits.steps[stage] - run.progress.step
        return math.inf if self.limits.seconds else run.task.steps - run.progress.step

    def _run_stage(self, stage: int) -> None:
        runs, seconds = self.stages[stage], self.limits.seconds
        deadline = seconds * (stage + 1) / len(self.stages) if seconds else math.inf
        report_due, pace_from, rounds = self.elapsed + _REPORT_SECONDS, 0.0, 0
        while active := [run for run in runs if self._steps_left(stage, run) > 0]:
            self._round(stage, active)
            # The first round compiles, so the pace is measured after it.
            pace_from = pace_from if rounds else self.elapsed
            pace = (self.elapsed - pace_from) / rounds if rounds else 0.0
            rounds += 1
            time_left = deadline - self.elapsed - sum(run.closing_seconds(pace / len(active)) for run in active)
            if seconds and self.devices.mean(time_left - pace) <= 0:
                break
            if self.elapsed >= report_due:
                report_due = self.elapsed + max(_REPORT_SECONDS, self.elapsed / 20)
                steps_left = max(self._steps_left(stage, run) for run in active)
                _report(active, min(time_left, steps_left * pace if pace else math.inf))
        for run in runs:
            run.finish()

    def _round(self, stage: int, active: Sequence[Run]) -> None:
        """Bring the runs level, one step further on. A checkpoint may fall between any two of them."""
        checkpoint = self.checkpoint if self.devices.is_chief else None
        step = min(run.progress.step for run in active)
        for run in active:
            with held_signals(checkpoint is not None) as interrupted:
                if run.progress.step == step:
                    run.advance()
                if checkpoint and (interrupted or checkpoint.is_due()):
                    checkpoint.save(self.runs, stage, self.elapsed)


def _report(runs: Sequence[Run], seconds_left: float) -> None:
    losses = []
    for run in runs:
        recent = run.progress.epoch_losses[-100:] or [run.progress.history[-1]["loss"]]
        losses.append(f"{run.task.name} {sum(recent) / len(recent):.4g}")
    left = f"; at most {timedelta(seconds=round(max(seconds_left, 0)))} left" if math.isfinite(seconds_left) else ""
    progress = runs[0].progress
    logger.info("Step %d, epoch %d. Loss: %s%s.", progress.step, len(progress.history) + 1, ", ".join(losses), left)
