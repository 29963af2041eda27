"""The layers and sizes of the GAN paper's models."""

import keras
import numpy as np
import pytest

from nilm_tf import NilmError, models
from nilm_tf.appliances import APPLIANCES
from nilm_tf.models.gan_parts import build_discriminator

SMALL = {"filters": 2, "hidden_units": 4, "code_units": 4}


def sizes(appliance, period):
    return models.get("autoencoder").sizes_for((appliance,), period, {})


def test_the_autoencoder_has_kellys_parameters():
    wide = 8 * 125
    expected = (4 * 8 + 8) + (wide * wide + wide) + (wide * 128 + 128) + (128 * wide + wide) + (4 * 8 + 1)
    assert models.build("autoencoder", **sizes("kettle", 6)).count_params() == expected


def test_windows_are_kellys_durations():
    windows = {"kettle": 128, "microwave": 288, "fridge": 512, "dishwasher": 1536, "washing_machine": 1024}
    assert {name: sizes(name, 6)["window"] for name in APPLIANCES} == windows
    assert [sizes(name, 30)["window"] for name in ("kettle", "fridge", "washing_machine")] == [32, 128, 224]
    assert sizes("washing_machine", 6)["hidden_units"] is None


@pytest.mark.parametrize("period", [1, 3, 6])
def test_five_appliances_fit_in_memory_at_any_period(period):
    weights = 0
    for chosen in (sizes(name, period) for name in APPLIANCES):
        wide = 8 * (chosen["window"] - 3)
        weights += wide * (chosen["hidden_units"] or wide)
    assert weights * 4 < 1.3e9


@pytest.mark.parametrize("name", ["dcgan", "acgan"])
def test_both_adversaries_have_five_convolutions(name):
    network = models.build(name, window=50, channels=[6, 5, 4, 3, 2], **SMALL)
    generator = network.get_layer("generator")
    discriminator = build_discriminator(generator)
    doublings = [layer.filters for layer in generator.layers if isinstance(layer, keras.layers.Conv1DTranspose)]
    halvings = [layer.filters for layer in discriminator.layers if isinstance(layer, keras.layers.Conv1D)]
    assert (doublings, halvings) == ([5, 4, 3, 2, 1], [2, 3, 4, 5, 6])
    assert generator.input["noise"].shape == (None, 100)
    assert ("running" in generator.input) == ("running" in discriminator.output) == (name == "acgan")
    assert network(np.ones((3, 50, 1), np.float32)).shape == (3, 50)


def test_a_window_shorter_than_the_stride_is_refused():
    with pytest.raises(NilmError, match="at least 16"):
        models.build("autoencoder", window=15)


@pytest.mark.parametrize("name", ["dcgan", "acgan"])
def test_an_encoders_codes_cannot_gather_at_one_point(name):
    encoder = models.build(name, window=32, latent_size=9, channels=[2], **SMALL).get_layer("encoder")
    encoder.set_weights([np.full_like(weights, 0.1) for weights in encoder.get_weights()])
    noise = np.array(encoder(np.random.default_rng(0).uniform(size=(16, 32, 1)), training=True)["noise"])
    np.testing.assert_allclose([noise.mean(axis=0), noise.std(axis=0) - 1], 0, atol=1e-2)
