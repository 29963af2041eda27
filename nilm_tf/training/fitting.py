"""From a job and its limits to trained networks."""

import hashlib
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from nilm_tf.errors import NilmError
from nilm_tf.models.gan_recipes import AdversarialRecipe, AutoencoderRecipe
from nilm_tf.models.recipes import Recipe, RemixRecipe, WindowRecipe
from nilm_tf.training.adversarial import plan_adversarial
from nilm_tf.training.autoencoder_plan import plan_autoencoder
from nilm_tf.training.checkpoint import Checkpoint
from nilm_tf.training.loop import Outcome, TrainingLoop
from nilm_tf.training.remix_plan import plan_remix
from nilm_tf.training.step import Devices
from nilm_tf.training.task import Job, Plan
from nilm_tf.training.window_plan import plan_windows
from nilm_tf.version import __version__

logger = logging.getLogger(__name__)

PLANNERS: dict[type[Recipe], Callable[[Job, Any], Plan]] = {
    WindowRecipe: plan_windows,
    RemixRecipe: plan_remix,
    AutoencoderRecipe: plan_autoencoder,
    AdversarialRecipe: plan_adversarial,
}


def check_limits(max_minutes: float | None, steps: int | Sequence[int] | None) -> list[int] | None:
    """Refuse limits that make no sense, and return the steps as a list."""
    if max_minutes is not None and steps is not None:
        raise NilmError("Limit training by --max-minutes or by --steps, not both.")
    if max_minutes is not None and not 0 < max_minutes < float("inf"):
        raise NilmError(f"--max-minutes is {max_minutes}. Give a number above 0.")
    counts = None if steps is None else [int(count) for count in (steps if isinstance(steps, Sequence) else [steps])]
    if counts is not None and min(counts, default=0) < 1:
        raise NilmError(f"--steps is {steps}. Give a number above 0.")
    return counts


def train(
    job: Job, recipe: Recipe, devices: Devices, steps: list[int] | None, max_minutes: float | None, folder: Path | None
) -> tuple[Plan, Outcome, Checkpoint | None]:
    """Plan and run a job. The checkpoint is returned, to be removed once the result is safe."""
    began = time.monotonic()
    if type(recipe) is not type(job.architecture.recipe):
        raise NilmError(f"The model {job.architecture.name} trains by a {type(job.architecture.recipe).__name__}.")
    if recipe.batch_size < devices.replicas:
        raise NilmError(f"The batch size is {recipe.batch_size}. Give at least {devices.replicas}, one per device.")
    checkpoint = Checkpoint(folder / f"{_fingerprint(job, recipe, steps, max_minutes)}.npz") if folder else None
    with devices.scope():
        plan = PLANNERS[type(recipe)](job, recipe)
        if steps and len(steps) not in (1, len(plan.stages)):
            raise NilmError(
                f"{job.architecture.name} trains in {len(plan.stages)} stage(s). Give one count for --steps."
            )
        limits = steps * (len(plan.stages) // len(steps)) if steps else None
        outcome = TrainingLoop(plan, devices, limits, max_minutes and max_minutes * 60, checkpoint, began).run()
    return plan, outcome, checkpoint


def _fingerprint(job: Job, recipe: Recipe, *limits: object) -> str:
    data = [house.checksum() for house in job.houses]
    settings = (__version__, job.architecture.name, job.appliances, job.sizes, job.seed, asdict(recipe), limits, data)
    digest = hashlib.sha256(repr(settings).encode())
    for scaled in job.start:
        for weights in scaled.network.get_weights():
            digest.update(weights.tobytes())
    return digest.hexdigest()[:16]
