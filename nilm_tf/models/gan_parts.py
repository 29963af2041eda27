"""The encoder, generator and discriminator that `dcgan` and `acgan` have in common.

A generator's inputs are named: `noise`, and if it is conditional `running`, which is 0 for zero load and 1 for a cycle.
"""

from collections.abc import Sequence

import keras
from keras import KerasTensor, layers, ops

from nilm_tf.models.autoencoder import trunk

GENERATOR = "generator"
ENCODER = "encoder"
CHANNELS = (512, 256, 128, 64, 32)
_KERNEL = 4
# Inside both networks power is in tenths of the maximum, so that a motor beside a heater is still of order one.
_OUTPUT_SCALE = 0.1
# One class beside a hundred noise values would barely be heard, so it enters as -5 or 5.
_CLASS_LEVEL = 5.0


def _initializer() -> keras.Initializer:
    return keras.initializers.RandomNormal(stddev=0.02)


def build_encoder(
    window: int, filters: int, hidden_units: int | None, code_units: int, latent_size: int, conditional: bool
) -> keras.Model:
    """The autoencoder with its last layer replaced: from the mains to a generator's inputs."""
    mains = keras.Input((window, 1), name="mains")
    features = trunk(mains, filters, hidden_units, code_units)
    # Spread out like noise. Left free, all codes gather where the generator is silent, and no gradient leads back.
    spread = layers.BatchNormalization(momentum=0.9, epsilon=1e-5, center=False, scale=False, name="spread")
    outputs = {"noise": spread(layers.Dense(latent_size, use_bias=False, name="latent")(features))}
    if conditional:
        outputs["running"] = layers.Dense(1, "sigmoid", name="class")(features)
    return keras.Model(mains, outputs, name=ENCODER)


def build_generator(window: int, latent_size: int, channels: Sequence[int], conditional: bool) -> keras.Model:
    """A dense layer, then a transposed convolution that doubles the length for each entry of `channels`."""
    inputs = {"noise": keras.Input((latent_size,), name="noise")}
    hidden = inputs["noise"]
    if conditional:
        inputs["running"] = keras.Input((1,), name="running")
        level = layers.Rescaling(2 * _CLASS_LEVEL, -_CLASS_LEVEL, name="class_level")(inputs["running"])
        hidden = layers.Concatenate(name="conditioned")([hidden, level])
    steps = -(-window // 2 ** len(channels))
    hidden = layers.Dense(steps * channels[0], use_bias=False, kernel_initializer=_initializer(), name="project")(
        hidden
    )
    hidden = layers.Reshape((steps, channels[0]), name="unflatten")(hidden)
    for number, width in enumerate(channels[1:], start=1):
        doubling = layers.Conv1DTranspose(
            width, _KERNEL, 2, "same", use_bias=False, kernel_initializer=_initializer(), name=f"double_{number}"
        )
        hidden = doubling(_normalised(hidden, number))
    last = layers.Conv1DTranspose(1, _KERNEL, 2, "same", name=f"double_{len(channels)}")
    # Tanh would cap the power, and an output that saturates at zero leaves a silent cycle no gradient to return by.
    power = layers.LeakyReLU(0.1, name="floor")(last(_normalised(hidden, len(channels))))
    power = layers.Cropping1D((0, power.shape[1] - window), name="crop")(power)
    power = layers.Rescaling(_OUTPUT_SCALE, name="power")(layers.Flatten(name="flatten")(power))
    return keras.Model(inputs, power, name=GENERATOR)


def _normalised(hidden: KerasTensor, number: int) -> KerasTensor:
    # At Keras's momentum of 0.99, the statistics that the frozen generator uses would lag its weights by 100 passes.
    hidden = layers.BatchNormalization(momentum=0.9, epsilon=1e-5, name=f"norm_{number}")(hidden)
    return layers.ReLU(name=f"relu_{number}")(hidden)


def build_discriminator(generator: keras.Model) -> keras.Model:
    """A generator's mirror image: from `(batch, window)` to the logit of `measured`, and of `running` if conditional.

    In place of batch normalisation, which would hide that a whole batch has the wrong power, it sees how much the
    batch varies (Karras et al., 2018). A generator that makes one shape is then easy to catch.
    """
    window = generator.output_shape[1]
    channels = [layer.input.shape[-1] for layer in generator.layers if isinstance(layer, layers.Conv1DTranspose)]
    power = keras.Input((window,), name="power")
    hidden = layers.Rescaling(1 / _OUTPUT_SCALE, name="scaled")(layers.Reshape((window, 1), name="channel")(power))
    for number, width in enumerate(reversed(channels), start=1):
        hidden = layers.Conv1D(width, _KERNEL, 2, "same", name=f"halve_{number}")(hidden)
        hidden = layers.LeakyReLU(0.2, name=f"leaky_{number}")(hidden)
    features = layers.Flatten(name="flatten")(hidden)
    spread = layers.Lambda(_batch_spread, features.shape[1:], dtype="float32", name="spread")(features)
    logits = {"measured": layers.Dense(1, name="measured")(features) + layers.Dense(1, name="variety")(spread)}
    if "running" in generator.input:
        logits["running"] = layers.Dense(1, name="running")(features)
    return keras.Model(power, logits, name="discriminator")


def _batch_spread(features: KerasTensor) -> KerasTensor:
    # Only TensorFlow shares a batch out between devices, and only it can gather their statistics.
    _, variance = ops.moments(features, [0], keepdims=True, synchronized=keras.backend.backend() == "tensorflow")
    return ops.sqrt(variance + 1e-4)


def join(encoder: keras.Model, generator: keras.Model, name: str) -> keras.Model:
    """The disaggregator: `(batch, window, 1)` through both networks to `(batch, window)`."""
    mains = keras.Input(encoder.input_shape[1:], name="mains")
    return keras.Model(mains, generator(encoder(mains)), name=name)


def find_generator(network: keras.Model) -> keras.Model | None:
    """The network's generator of cycles, if it has one."""
    return next((layer for layer in network.layers if layer.name == GENERATOR), None)
