"""How long training takes on this machine, from a few real steps."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from reproductions.architectures import label
from reproductions.cells import Cell

if TYPE_CHECKING:
    from nilm_tf.training.task import Task

logger = logging.getLogger(__name__)

_TIMED_SECONDS = 2.0


@dataclass(frozen=True)
class Pace:
    """Seconds of training: for one step, and for the whole fit if it stops as early or as late as it can."""

    step: float
    shortest: float
    longest: float


def compiled_steps(cell: Cell) -> list[tuple["Task", Callable[[], object]]]:
    """Each of the cell's tasks, and a call that takes its next step. The step that compiles is already taken."""
    from nilm_tf import models
    from nilm_tf.training.fitting import PLANNERS
    from nilm_tf.training.step import available_devices
    from nilm_tf.training.task import Job

    training, period = cell.training, cell.houses[0].period
    job = Job(models.get(cell.model), cell.houses, cell.appliances, period, training.sizes, cell.seed)
    with available_devices().scope():
        plan = PLANNERS[type(training.recipe)](job, training.recipe)
        return [(task, _compiled_step(task)) for stage in plan.stages for task in stage]


def measure_pace(cell: Cell) -> Pace:
    """Time a few of the cell's own steps. Nothing is kept."""
    timed = [(task, _seconds_per_call(step)) for task, step in compiled_steps(cell)]
    return Pace(
        step=sum(seconds for _, seconds in timed),
        shortest=sum(seconds * _fewest_steps(task) for task, seconds in timed),
        longest=sum(seconds * task.steps for task, seconds in timed),
    )


def _compiled_step(task: "Task") -> Callable[[], object]:
    from nilm_tf.training.step import available_devices

    step = available_devices().step(task)
    batches = step.batches(0)
    step.train(next(batches))
    return lambda: step.train(next(batches))


def _seconds_per_call(step: Callable[[], object]) -> float:
    began, steps = time.perf_counter(), 0
    while not steps or time.perf_counter() - began < _TIMED_SECONDS:
        step()
        steps += 1
    return (time.perf_counter() - began) / steps


def _fewest_steps(task: "Task") -> int:
    return task.steps if task.patience is None else min(task.steps, (task.patience + 1) * task.epoch_steps)


def announce_duration(untrained: Sequence[Cell]) -> None:
    """Say how long these cells will train at their recipes' own length. One cell stands for each model's others."""
    if not untrained:
        return
    logger.info("Timing a few steps of each model, to say how long this will take.")
    shortest = longest = 0.0
    for model in dict.fromkeys(cell.model for cell in untrained):
        cells = [cell for cell in untrained if cell.model == model]
        pace = measure_pace(cells[0])
        shortest, longest = shortest + len(cells) * pace.shortest, longest + len(cells) * pace.longest
        logger.info("%s: %s.", label(model), _span(len(cells) * pace.shortest, len(cells) * pace.longest))
    logger.warning(
        "Training will take %s on this machine, depending on early stopping. You can interrupt it and continue "
        "later, or choose --budget cpu.",
        _span(shortest, longest),
    )


def _span(*seconds: float) -> str:
    return "about " + " to ".join(dict.fromkeys(map(_rounded, seconds)))


def _rounded(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
