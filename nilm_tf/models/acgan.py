"""The GAN paper's second disaggregator: `dcgan` with a class that tells a cycle from zero load."""

from collections.abc import Sequence
from dataclasses import replace

import keras

from nilm_tf.models import autoencoder, dcgan
from nilm_tf.models.gan_parts import CHANNELS, build_encoder, build_generator, join


def build(
    window: int = 512,
    filters: int = autoencoder.FILTERS,
    hidden_units: int | None = None,
    code_units: int = 128,
    latent_size: int = 100,
    channels: Sequence[int] = CHANNELS,
) -> keras.Model:
    """`dcgan` whose encoder also gives the generator its class. The arguments are those of `dcgan.build`.

    Reference:
        Odena et al., "Conditional Image Synthesis with Auxiliary Classifier GANs", 2016.
    """
    encoder = build_encoder(window, filters, hidden_units, code_units, latent_size, conditional=True)
    return join(encoder, build_generator(window, latent_size, channels, conditional=True), "acgan")


ARCHITECTURE = replace(dcgan.ARCHITECTURE, name="acgan", build=build)
