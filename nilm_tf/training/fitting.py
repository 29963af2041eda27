"""From a job and its limits to trained networks."""

import hashlib
import json
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import keras
import numpy as np

from nilm_tf.errors import NilmError
from nilm_tf.models.gan_recipes import AdversarialRecipe, AutoencoderRecipe
from nilm_tf.models.rebuilding import plain_copy
from nilm_tf.models.recipes import Recipe, RemixRecipe, WindowRecipe
from nilm_tf.models.scaled_network import ScaledNetwork
from nilm_tf.training.adversarial import plan_adversarial
from nilm_tf.training.autoencoder_plan import plan_autoencoder
from nilm_tf.training.checkpoint import Checkpoint
from nilm_tf.training.loop import Limits, Outcome, TrainingLoop
from nilm_tf.training.precision import guarded, layers_in
from nilm_tf.training.remix_plan import plan_remix
from nilm_tf.training.step import Devices, agree
from nilm_tf.training.task import Findings, Job, Plan
from nilm_tf.training.window_plan import plan_windows
from nilm_tf.version import __version__

logger = logging.getLogger(__name__)

PLANNERS: dict[type[Recipe], Callable[[Job, Any], Plan]] = {
    WindowRecipe: plan_windows,
    RemixRecipe: plan_remix,
    AutoencoderRecipe: plan_autoencoder,
    AdversarialRecipe: plan_adversarial,
}


@dataclass(frozen=True)
class Trained:
    """What training yields. The networks are float32 and on one device, however they were trained.

    Attributes:
        settings: Plain data that, with the job, repeats the run.
    """

    networks: Sequence[ScaledNetwork]
    settings: dict[str, Any]
    max_period: float
    outcome: Outcome
    findings: Findings


def check_limits(max_minutes: float | None, steps: int | Sequence[int] | None) -> Limits:
    """Refuse limits that make no sense, and start the clock."""
    if max_minutes is not None and steps is not None:
        raise NilmError("Limit training by --max-minutes or by --steps, not both.")
    if max_minutes is not None and not 0 < max_minutes < float("inf"):
        raise NilmError(f"--max-minutes is {max_minutes}. Give a number above 0.")
    counts = None if steps is None else [int(count) for count in np.ravel(steps)]
    if counts is not None and min(counts, default=0) < 1:
        raise NilmError(f"--steps is {steps}. Give a number above 0.")
    return Limits(counts, None if max_minutes is None else max_minutes * 60.0, time.monotonic())


@contextmanager
def training(
    job: Job, recipe: Recipe, devices: Devices, limits: Limits, mixed_precision: bool, folder: Path | None
) -> Iterator[Trained]:
    """Plan and run a job. Its checkpoint stays in `folder` until the block has made the result safe."""
    plan = _plan(job, recipe, devices, mixed_precision)
    if limits.steps:
        if len(limits.steps) not in (1, len(plan.stages)):
            raise NilmError(
                f"{job.architecture.name} trains in {len(plan.stages)} stage(s). Give one count for --steps."
            )
        limits = replace(limits, steps=[*limits.steps] * (len(plan.stages) // len(limits.steps)))
    settings = {"seed": job.seed, "recipe": asdict(recipe), "mixed_precision": mixed_precision}
    fingerprint = _fingerprint(job, plan, settings, limits.steps, limits.seconds)
    if not agree(devices, int(fingerprint[:8], 16)):
        raise NilmError("The workers have different data, settings or versions. Run the same command on each.")
    checkpoint = Checkpoint(folder / f"{fingerprint}.npz") if folder else None
    with checkpoint.claimed() if checkpoint and devices.is_chief else nullcontext():
        with devices.scope():
            outcome = TrainingLoop(plan, devices, limits, checkpoint).run()
        networks = plan.networks
        if mixed_precision or devices.replicas > 1:
            networks = [plain_copy(job.architecture, scaled) for scaled in networks]
        findings = plan.review()
        for warning in findings.warnings:
            logger.warning("Warning: %s", warning)
        yield Trained(networks, {**settings, "devices": devices.replicas}, plan.max_period, outcome, findings)
    devices.mean(0)  # No worker leaves before the chief has saved.


def _plan(job: Job, recipe: Recipe, devices: Devices, mixed_precision: bool) -> Plan:
    if type(recipe) is not type(job.architecture.recipe):
        raise NilmError(f"The model {job.architecture.name} trains by a {type(job.architecture.recipe).__name__}.")
    if recipe.batch_size < devices.replicas:
        raise NilmError(f"The batch size is {recipe.batch_size}. Give at least {devices.replicas}, one per device.")
    if mixed_precision and all(name.startswith("cpu") for name in keras.distribution.list_devices()):
        logger.warning("There is no GPU, and on a CPU mixed precision is usually slower.")
    with devices.scope(), layers_in(mixed_precision):
        plan = PLANNERS[type(recipe)](job, recipe)
        for scaled in plan.networks:
            devices.share_statistics(scaled.network)
        return guarded(plan) if mixed_precision else plan


def _fingerprint(job: Job, plan: Plan, *settings: object) -> str:
    """A name for everything that a run's result depends on, apart from the number of devices."""
    data = [(house.checksum(), list(house.appliances)) for house in job.houses]
    networks = [(scaled.appliances, scaled.sizes, asdict(scaled.scaling)) for scaled in plan.networks]
    shapes = [list(variable.shape) for stage in plan.stages for task in stage for variable in task.state]
    facts = (__version__, keras.backend.backend(), job.architecture.name, settings, data, networks, shapes)
    digest = hashlib.sha256(json.dumps(facts, sort_keys=True, default=repr).encode())
    for scaled in job.start:
        for weights in scaled.network.get_weights():
            digest.update(weights.tobytes())
    return digest.hexdigest()[:16]
