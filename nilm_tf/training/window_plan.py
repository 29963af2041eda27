"""The attention paper's training: a network per appliance, on shuffled windows."""

from functools import partial
from typing import Any

import keras

from nilm_tf.data.batches import WindowBatches
from nilm_tf.data.scaling import Scaling
from nilm_tf.data.splitting import split
from nilm_tf.errors import NilmError
from nilm_tf.models.architecture import WindowToWindow
from nilm_tf.models.recipes import WindowRecipe
from nilm_tf.models.scaled_network import ScaledNetwork
from nilm_tf.training.losses import squared_error
from nilm_tf.training.task import Job, Objective, Plan, Task


def plan_windows(job: Job, recipe: WindowRecipe) -> Plan:
    networks, tasks = zip(*(_plan_appliance(job, recipe, name) for name in job.appliances), strict=True)
    return Plan(networks, [tasks], job.period)


def _plan_appliance(job: Job, recipe: WindowRecipe, appliance: str) -> tuple[ScaledNetwork, Task]:
    architecture, scaling = job.architecture, Scaling.published(appliance)
    network, sizes = job.build(appliance)
    window, whole_window = network.input_shape[1], isinstance(architecture.geometry, WindowToWindow)
    training, validation = (
        WindowBatches(part, appliance, window, scaling, whole_window, job.seed_for(appliance))
        for part in split(job.houses, [appliance])
    )
    if len(training) < window:
        raise NilmError(
            f"Too little data for {appliance}: {len(training)} training samples, and one window is {window}. "
            "Give a longer recording or a shorter --period."
        )
    form = architecture.fast_form(network) if architecture.fast_form else network

    def loss(batch: dict[str, Any], training: bool) -> Any:
        return squared_error(batch["target"], form(batch["mains"], training=training))

    epoch_steps = -(-(recipe.epoch_windows or len(training)) // recipe.batch_size)
    # Compiling with XLA takes seconds, which a short run cannot spare for each appliance. Shared code must draw
    # no random numbers, which holds for an exact fast form.
    shareable = architecture.execution.xla and architecture.fast_form and not network.non_trainable_weights
    task = Task(
        name=appliance,
        objectives=[Objective(loss, network.trainable_variables, keras.optimizers.Adam(recipe.learning_rate))],
        variables=network.variables,
        batch=partial(training.batch, size=recipe.batch_size, active_share=recipe.active_share),
        steps=recipe.max_epochs * epoch_steps,
        epoch_steps=epoch_steps,
        execution=architecture.execution,
        validation=partial(validation.even_sample, recipe.batch_size, recipe.validation_windows),
        patience=recipe.patience,
        kind=f"{architecture.name} {sizes}" if shareable else "",
    )
    return ScaledNetwork((appliance,), network, sizes, scaling), task
