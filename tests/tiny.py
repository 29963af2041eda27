"""Every registered model at a size that trains in a moment. Tests and the processes that they start share it."""

from dataclasses import replace
from functools import cache

import keras
import numpy as np

import nilm_tf
from nilm_tf import models
from nilm_tf.data.remix.remixer import Mix
from nilm_tf.models.gan_recipes import AutoencoderRecipe

STEPS = 4
PERIOD = 30
# An odd batch, so that two replicas get unequal shares.
BATCH = 7

_ATTENTION = {"window": 10, "units": 4, "attention_units": 3, "dense_units": 8}
_ENCODER = {"window": 32, "filters": 2, "hidden_units": 8, "code_units": 8}
_GAN = {**_ENCODER, "latent_size": 4, "channels": [4]}
SIZES = {
    "gated": {"strides": [2, 4], "widths": [4, 4], "depths": [1, 0], "dilations": [2]},
    "s2p": {"window": 11, "filters": [3], "kernel_sizes": [3], "dense_units": 8},
    "s2p_bahdanau": _ATTENTION,
    "s2p_self_attention": _ATTENTION,
    "s2s_self_attention": _ATTENTION,
    "autoencoder": _ENCODER,
    "dcgan": _GAN,
    "acgan": _GAN,
}


def _own_point(window=8):
    mains = keras.Input((window, 1))
    hidden = keras.layers.BatchNormalization()(keras.layers.Dense(3, use_bias=False)(keras.layers.Flatten()(mains)))
    return keras.Model(mains, keras.layers.Dense(1)(hidden))


def _own_window(window=9):
    mains = keras.Input((window, 1))
    return keras.Model(mains, keras.layers.Dense(window)(keras.layers.Flatten()(mains)))


def _own_any_length(outputs=1):
    mains = keras.Input((None, 1))
    return keras.Model(mains, keras.layers.Conv1D(outputs, 3, padding="same", kernel_initializer="ones")(mains))


# What a user would register: one of each geometry.
OWN = [
    models.Architecture("own_point", _own_point, execution=models.Execution(micro_batch=3)),
    models.Architecture("own_window", _own_window, models.WindowToWindow(stride=2)),
    models.Architecture(
        "own_any_length",
        _own_any_length,
        models.AnyLength(lambda sizes: (1, 1)),
        models.RemixRecipe(),
    ),
]
NAMES = [*SIZES, *(architecture.name for architecture in OWN)]


@cache
def homes():
    return nilm_tf.simulate(houses=2, days=1, period=PERIOD, gaps_per_day=2)


def recipe(name, **changes):
    usual = models.get(name).recipe
    if isinstance(usual, models.WindowRecipe):
        settings = {"epoch_windows": 2 * BATCH, "validation_windows": BATCH, "active_share": 0.3}
    elif isinstance(usual, AutoencoderRecipe):
        settings = {"epoch_steps": 2}
    else:
        settings = {"mix": Mix(simulated_share=0), "learning_rate": 0.1}
    batch_size = 6 if name == "own_point" else BATCH  # Two micro-batches, each with its own statistics.
    return replace(usual, **{"batch_size": batch_size, **settings, **changes})


def model(name, appliances=("fridge",), **options):
    options = {"sizes": SIZES.get(name), "recipe": recipe(name), **options}
    return nilm_tf.Disaggregator(name, list(appliances), **options)


def weights(fitted):
    return np.concatenate([each.ravel() for scaled in fitted.networks for each in scaled.network.get_weights()])
