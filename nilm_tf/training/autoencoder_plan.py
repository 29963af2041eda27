"""Kelly and Knottenbelt's training: a network per appliance, on real and synthetic windows."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import keras
import numpy as np

from nilm_tf.appliances import APPLIANCES
from nilm_tf.data.house import House
from nilm_tf.data.scaling import Scaling
from nilm_tf.data.splitting import split
from nilm_tf.data.synthetic import Activations, MixedBatches
from nilm_tf.errors import NilmError
from nilm_tf.models.gan_recipes import AutoencoderRecipe
from nilm_tf.models.scaled_network import ScaledNetwork
from nilm_tf.training.losses import squared_error
from nilm_tf.training.task import Job, Loss, Objective, Plan, Task

logger = logging.getLogger(__name__)

_VALIDATION_BATCHES = 16


@dataclass(frozen=True)
class Learner:
    """One appliance's network, with the windows that train and validate it."""

    scaled: ScaledNetwork
    training: MixedBatches
    validation: MixedBatches

    @classmethod
    def of(cls, job: Job, appliance: str) -> Self:
        network, sizes = job.build(appliance)
        window, earlier = network.input_shape[1], job.earlier(appliance)
        training, validation = split(job.houses, [appliance])
        scaling = earlier.scaling if earlier else _scaling(training, appliance)
        lenders = split([house for house in job.houses if appliance not in house.appliances], list(APPLIANCES))[0]
        batches = MixedBatches([*training, *lenders], appliance, window, scaling, job.seed_for(appliance))
        if len(batches.real) < window:
            raise NilmError(
                f"Too little data for {appliance}: {len(batches.real)} training samples, and one window is {window}. "
                "Give a longer recording."
            )
        held_out = MixedBatches(validation, appliance, window, scaling)
        return cls(ScaledNetwork((appliance,), network, sizes, scaling), batches, held_out)

    def task(self, job: Job, recipe: AutoencoderRecipe, loss: Loss, moved: Sequence[keras.Variable]) -> Task:
        """Lower `loss` on the windows by moving these variables."""
        rates = keras.optimizers.schedules.PiecewiseConstantDecay(
            [recipe.steps // 2, recipe.steps * 3 // 4], [recipe.learning_rate / fall for fall in (1, 10, 100)]
        )
        # Clipping leaves usual steps alone, and keeps a spike in the mains from ending the run.
        optimizer = keras.optimizers.SGD(rates, float(recipe.momentum), nesterov=True, global_clipnorm=1.0)
        real_windows = partial(self.validation.batch, size=recipe.batch_size, synthetic_share=0)
        return Task(
            name=self.scaled.appliances[0],
            objectives=[Objective(loss, moved, optimizer)],
            variables=self.scaled.network.variables,
            batch=partial(self.training.batch, size=recipe.batch_size, synthetic_share=recipe.synthetic_share),
            steps=recipe.steps,
            epoch_steps=recipe.epoch_steps,
            execution=job.architecture.execution,
            validation=lambda: map(real_windows, range(_VALIDATION_BATCHES)),
        )


def prepare_learners(job: Job, recipe: AutoencoderRecipe) -> list[Learner]:
    """A learner for each appliance, at the recipe's sizes wherever the user chose none."""
    free = job.architecture.sizes_for(job.appliances[:1], job.period, {}).keys() - job.sizes.keys()
    narrowed = {name: size for name, size in recipe.sizes.items() if name in free and not job.start}
    if narrowed:
        logger.info("Narrower than published: %s.", ", ".join(f"{name} {size}" for name, size in narrowed.items()))
    return [Learner.of(replace(job, sizes={**job.sizes, **narrowed}), name) for name in job.appliances]


def plan_autoencoder(job: Job, recipe: AutoencoderRecipe) -> Plan:
    learners = prepare_learners(job, recipe)
    networks = [learner.scaled.network for learner in learners]
    tasks = [
        learner.task(job, recipe, partial(_loss, network), network.trainable_variables)
        for learner, network in zip(learners, networks, strict=True)
    ]
    return Plan([learner.scaled for learner in learners], [tasks], job.period)


def _loss(network: keras.Model, batch: dict[str, Any], training: bool) -> Any:
    return squared_error(batch["target"], network(batch["mains"], training=training))


def _scaling(houses: Sequence[House], appliance: str) -> Scaling:
    """Each window minus its own mean, over the deviation of all the mains; targets over the maximum power."""
    deviation = max(float(np.nanstd(np.concatenate([house.mains for house in houses]), dtype=np.float64)), 1.0)
    if appliance in APPLIANCES:
        return Scaling(None, deviation, 0.0, float(APPLIANCES[appliance].max_watts))
    measured = Activations(houses, appliance)
    peaks = [measured.watts[start:stop].max() for start, stop in measured.spans] or [np.nanmax(measured.watts)]
    return Scaling(None, deviation, 0.0, max(float(np.median(peaks)), 1.0))
