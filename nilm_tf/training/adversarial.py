"""The GAN paper's training: a generator of cycles first, then an encoder into that frozen generator."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import keras
import numpy as np

from nilm_tf.appliances import lookup
from nilm_tf.data.batches import Batch
from nilm_tf.inference.cycles import compare_cycles, sample_cycles
from nilm_tf.models.gan_parts import ENCODER, GENERATOR, build_discriminator
from nilm_tf.models.gan_recipes import AdversarialRecipe
from nilm_tf.training.autoencoder_plan import Learner, prepare_learners
from nilm_tf.training.losses import cross_entropy, squared_error
from nilm_tf.training.task import Findings, Job, Objective, Plan, Task, seeded_weights

_REVIEWED_CYCLES = 256


def plan_adversarial(job: Job, recipe: AdversarialRecipe) -> Plan:
    learners = prepare_learners(job, recipe)
    # Fine-tuning keeps a trained generator: a new one would leave its encoder pointing at the wrong cycles.
    contests = [_contest(job, recipe, learner) for learner in learners if not job.earlier(*learner.scaled.appliances)]
    encodings = [_encoding(job, recipe, learner) for learner in learners]
    stages = [stage for stage in (contests, encodings) if stage]
    return Plan([learner.scaled for learner in learners], stages, job.period, partial(_review, learners, job.period))


def _contest(job: Job, recipe: AdversarialRecipe, learner: Learner) -> Task:
    """The discriminator's update and then the generator's, on each batch."""
    appliance, generator = learner.scaled.appliances[0], learner.scaled.network.get_layer(GENERATOR)
    with seeded_weights(job.seed_for(appliance, "discriminator")):
        discriminator = build_discriminator(generator)

    def as_measured(power: Any, batch: dict[str, Any]) -> Any:
        """How far the discriminator is from taking these for measured windows of the batch's classes."""
        labels = {**batch, "measured": 1.0}
        return sum(cross_entropy(labels[name], logits) for name, logits in discriminator(power).items())

    def generated(batch: dict[str, Any], training: bool) -> Any:
        return generator({name: batch[name] for name in generator.input}, training=training)

    def discriminator_loss(batch: dict[str, Any], training: bool) -> Any:
        # The classes are learned from measured windows alone, or a generator that ignores them would blur them.
        fooled = cross_entropy(0.0, discriminator(generated(batch, training))["measured"])
        return as_measured(batch["power"], batch) + fooled

    def generator_loss(batch: dict[str, Any], training: bool) -> Any:
        return as_measured(generated(batch, training), batch)

    def adam(rate: float) -> keras.Optimizer:
        # Slower last steps calm the contest, and let the moving statistics catch up with the weights.
        rates = keras.optimizers.schedules.PiecewiseConstantDecay([recipe.adversarial_steps * 4 // 5], [rate, rate / 5])
        return keras.optimizers.Adam(rates, recipe.adversarial_beta_1)

    return Task(
        name=f"{appliance} GAN",
        objectives=[
            Objective(discriminator_loss, discriminator.trainable_variables, adam(recipe.discriminator_rate)),
            Objective(generator_loss, generator.trainable_variables, adam(recipe.generator_rate)),
        ],
        variables=[*generator.variables, *discriminator.variables],
        batch=partial(_contest_batch, learner, size=recipe.batch_size, seed=job.seed_for(appliance, "noise")),
        steps=recipe.adversarial_steps,
        epoch_steps=recipe.epoch_steps,
        execution=job.architecture.execution,
    )


def _contest_batch(learner: Learner, step: int, size: int, seed: int) -> Batch:
    """Measured cycles and the generator's inputs. For a conditional generator, a quarter are zero load."""
    rng, inputs = np.random.default_rng([seed, step]), learner.scaled.network.get_layer(GENERATOR).input
    batch = {
        "power": learner.scaled.scaling.scale_target(
            learner.training.activations.cycles(rng, size, learner.training.window)
        ),
        "noise": rng.standard_normal((size, inputs["noise"].shape[1]), np.float32),
    }
    if "running" in inputs:
        # An exact share keeps batch normalisation's statistics steady.
        batch["running"] = (np.arange(1, size + 1) % 4 > 0).astype(np.float32)[:, None]
        batch["power"] *= batch["running"]
    return batch


def _encoding(job: Job, recipe: AdversarialRecipe, learner: Learner) -> Task:
    encoder, generator = (learner.scaled.network.get_layer(name) for name in (ENCODER, GENERATOR))

    on_level = learner.scaled.scaling.scale_target(lookup(learner.scaled.appliances[0]).running_watts)

    def loss(batch: dict[str, Any], training: bool) -> Any:
        code = encoder(batch["mains"], training=training)
        error = squared_error(batch["target"], generator(code, training=False))
        if "running" not in code:
            return error
        # On the squared error alone, an untrained encoder does best with zero load, and its class sticks there.
        runs = keras.ops.cast(keras.ops.any(batch["target"] >= on_level, axis=1), "float32")
        said = keras.ops.cast(code["running"][:, 0], "float32")
        return error + recipe.class_weight * keras.ops.binary_crossentropy(runs, said)

    return learner.task(job, recipe, loss, encoder.trainable_variables)


def _review(learners: Sequence[Learner], period: int) -> Findings:
    """Compare each generator's cycles with those that it learned from, and warn of collapse."""
    facts, warnings = {}, []
    for learner in learners:
        appliance, batches = learner.scaled.appliances[0], learner.training
        measured = batches.activations.cycles(np.random.default_rng(0), _REVIEWED_CYCLES, batches.window)
        comparison = compare_cycles(sample_cycles(learner.scaled, _REVIEWED_CYCLES), measured, period, appliance)
        facts[appliance] = asdict(comparison)
        if comparison.collapse:
            warnings.append(
                f"The generator of {appliance} collapsed to {comparison.collapse}, so its cycles and estimates are "
                "not to be trusted. Train for longer, on more activations, or with another seed."
            )
    return Findings({"cycles": facts}, warnings)
