"""The GAN paper's first disaggregator: an encoder into the latent space of a DC-GAN's generator."""

from collections.abc import Sequence
from dataclasses import replace

import keras

from nilm_tf.models import autoencoder
from nilm_tf.models.gan_parts import CHANNELS, build_encoder, build_generator, join
from nilm_tf.models.gan_recipes import AdversarialRecipe


def build(
    window: int = 512,
    filters: int = autoencoder.FILTERS,
    hidden_units: int | None = None,
    code_units: int = 128,
    latent_size: int = 100,
    channels: Sequence[int] = CHANNELS,
) -> keras.Model:
    """Two models in a row, which `get_layer("encoder")` and `get_layer("generator")` return.

    Args:
        window: Samples per window.
        filters: The channels of the encoder's convolution.
        hidden_units: The width of its first dense layer; by default `filters * (window - 3)`.
        code_units: The width of its second.
        latent_size: The length of the generator's noise vector.
        channels: The channels that enter each of the generator's transposed convolutions.

    Reference:
        Bao et al., "Enhancing neural non-intrusive load monitoring with generative adversarial networks", 2018.
    """
    encoder = build_encoder(window, filters, hidden_units, code_units, latent_size, conditional=False)
    return join(encoder, build_generator(window, latent_size, channels, conditional=False), "dcgan")


ARCHITECTURE = replace(autoencoder.ARCHITECTURE, name="dcgan", build=build, recipe=AdversarialRecipe())
