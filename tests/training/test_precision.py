from functools import partial

import keras
import numpy as np
import pytest

import nilm_tf
from nilm_tf import models
from nilm_tf.data.scaling import Scaling
from nilm_tf.models.scaled_network import ScaledNetwork
from nilm_tf.training.precision import guarded, layers_in
from nilm_tf.training.task import Plan
from tests import tiny


@pytest.mark.parametrize("name", ["gated", "s2p"])
def test_it_learns_as_float32_does_and_leaves_a_float32_model(name, fitted, tmp_path, monkeypatch):
    # The usual first scale overflows, and the steps that it skips would leave nothing to compare.
    gentle = partial(keras.optimizers.LossScaleOptimizer, initial_scale=8.0)
    monkeypatch.setattr(keras.optimizers, "LossScaleOptimizer", gentle)
    half, full = tiny.model(name, mixed_precision=True).fit(tiny.homes()[2], steps=tiny.STEPS), fitted(name)
    apart = np.abs(tiny.weights(half) - tiny.weights(full))
    assert apart.any()
    assert np.median(apart) < 2e-4  # These steps move a weight twenty times as far.
    np.testing.assert_allclose(half.history["loss"], full.history["loss"], rtol=0.02)
    assert keras.config.dtype_policy().name == "float32"
    half.save(tmp_path / "half.keras")
    for network in (half.networks[0].network, keras.saving.load_model(tmp_path / "half.keras").get_layer("network_0")):
        assert {layer.compute_dtype for layer in network.layers} == {"float32"}
    assert nilm_tf.load(tmp_path / "half.keras").card.provenance["mixed_precision"]


def test_watts_neither_overflow_nor_round():
    with layers_in(mixed_precision=True):
        half = models.build("gated", outputs=1, **tiny.SIZES["gated"])
    guarded(Plan([ScaledNetwork(("fridge",), half, {}, Scaling())], [], 1))
    full = models.build("gated", outputs=1, **tiny.SIZES["gated"])
    full.set_weights(half.get_weights())
    # Half precision ends at 65,504, and cannot tell these two levels apart well before that.
    mains = np.float32(70_000 + 9 * (np.arange(64) // 8 % 2))[None, :, None]
    assert "float16" in {layer.compute_dtype for layer in half.layers}
    np.testing.assert_array_equal(half.get_layer("features")(mains), full.get_layer("features")(mains))
    rows = np.ones((8, half.get_layer("level_0").width), np.float16)
    assert np.asarray(half.get_layer("level_0")([rows, mains])).dtype == np.float16
    np.testing.assert_allclose(half(mains), full(mains), rtol=0.02, atol=5)
    half.get_layer("watts").set_weights([np.float32([3000.25]), np.float32([0])])
    np.testing.assert_array_equal(half(mains), np.full_like(mains, 3000.25))
