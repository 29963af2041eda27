"""This project's training: one any-length network for all appliances, on remixed homes."""

from functools import partial
from typing import Any

import keras
import numpy as np
from keras import ops

from nilm_tf.appliances import lookup
from nilm_tf.data.remix.remixer import Remixer
from nilm_tf.data.remix.tracks import Rhythm
from nilm_tf.data.scaling import Scaling
from nilm_tf.data.splitting import split
from nilm_tf.errors import NilmError
from nilm_tf.layers.gated_power import GatedPower
from nilm_tf.models.architecture import AnyLength
from nilm_tf.models.recipes import RemixRecipe
from nilm_tf.models.scaled_network import ScaledNetwork
from nilm_tf.training.losses import absolute_error, gate_error
from nilm_tf.training.task import Job, Loss, Objective, Plan, Task

_EPOCH_STEPS = 200
_OUTPUT_LAYERS = ("gate_", "power_")


class WarmUpThenDecay(keras.optimizers.schedules.LearningRateSchedule):
    """A rate that does not depend on the run's length, so a run that the clock stopped repeats by its steps."""

    def __init__(self, peak: float) -> None:
        self.peak = peak

    def __call__(self, step: Any) -> Any:
        step = ops.cast(step, "float32")
        return self.peak * ops.minimum((step + 1) / 40, ops.rsqrt(1 + step / 1500))


def plan_remix(job: Job, recipe: RemixRecipe) -> Plan:
    geometry, names = job.architecture.geometry, job.appliances
    if not isinstance(geometry, AnyLength):
        raise NilmError(f"{job.architecture.name} has a RemixRecipe, which needs the geometry AnyLength.")
    network, sizes = job.build(*names)
    length = recipe.window_strides * geometry.reach(sizes)[1]
    remixer = Remixer(split(job.houses, names)[0], names, length, recipe.mix, job.seed_for(*names))

    gated = next((layer for layer in network.layers if isinstance(layer, GatedPower)), None)
    if gated:
        gated.scale.assign([remixer.running_watts(name) for name in names])
        if job.start:
            _inherit(network, gated, names, job.start[0])
        gated.standby.assign([remixer.standby(name) * recipe.standby for name in names])

    optimizer = keras.optimizers.Muon(
        WarmUpThenDecay(recipe.learning_rate),
        weight_decay=recipe.weight_decay,
        momentum=0.9,
        adam_beta_2=0.99,
        exclude_layers=list(_OUTPUT_LAYERS),
        global_clipnorm=1.0,
    )
    task = Task(
        name=job.architecture.name,
        objectives=[Objective(_loss(network, gated, remixer, recipe), network.trainable_variables, optimizer)],
        variables=network.variables,
        batch=partial(remixer.batch, size=recipe.batch_size),
        steps=recipe.steps,
        epoch_steps=_EPOCH_STEPS,
        execution=job.architecture.execution,
        averaged=True,
    )
    return Plan([ScaledNetwork(names, network, sizes, Scaling())], [[task]], job.period * recipe.mix.coarsening)


def _loss(network: keras.Model, gated: GatedPower | None, remixer: Remixer, recipe: RemixRecipe) -> Loss:
    """Each appliance's losses are relative to always-zero's, so that a rare one is not ignored."""
    on_watts = np.array([np.clip(lookup(name).running_watts / 2, 10, 100) for name in remixer.appliances], np.float32)
    sample = remixer.batch(0, 256)["target"]
    continuous = [remixer.pools[name].rhythm is Rhythm.CONTINUOUS for name in remixer.appliances]
    weights = np.where(continuous, recipe.continuous_weight, 1).astype(np.float32)
    power_weights = weights / np.maximum(np.nan_to_num(sample).mean(axis=(0, 1)), 1) / len(on_watts)
    on = np.clip((sample >= on_watts).mean(axis=(0, 1)), 0.002, 0.5).astype(np.float32)
    gate_weights = weights * recipe.gate_weight / -(on * np.log(on) + (1 - on) * np.log(1 - on)) / len(on_watts)
    quantiles = np.array([recipe.quantiles.get(name, 0.5) for name in remixer.appliances], np.float32)
    if gated is None:
        return lambda batch, training: absolute_error(
            batch["target"], network(batch["mains"], training=training), power_weights, quantiles
        )
    with_gates = keras.Model(network.input, [network.output, gated.input[0]])

    def loss(batch: dict[str, Any], training: bool) -> Any:
        watts, gates = with_gates(batch["mains"], training=training)
        power_loss = absolute_error(batch["target"], watts - gated.standby, power_weights, quantiles)
        return power_loss + gate_error(batch["target"], gates, on_watts, gate_weights)

    return loss


def _inherit(network: keras.Model, gated: GatedPower, names: tuple[str, ...], earlier: ScaledNetwork) -> None:
    """Copy a trained network's weights. The outputs of appliances that it lacks keep their fresh ones."""
    shared = [name for name in names if name in earlier.appliances]
    here, there = [names.index(name) for name in shared], [earlier.appliances.index(name) for name in shared]
    for layer, trained in zip(network.layers, earlier.network.layers, strict=True):
        for variable, weights in zip(layer.weights, trained.get_weights(), strict=True):
            if layer is gated or layer.name.startswith(_OUTPUT_LAYERS):
                by_appliance = np.array(variable.numpy()).reshape(-1, len(names))
                by_appliance[:, here] = weights.reshape(-1, len(earlier.appliances))[:, there]
                weights = by_appliance.reshape(variable.shape)
            variable.assign(weights)
