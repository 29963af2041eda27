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
def test_it_learns_as_float32_does_and_leaves_a_float32_model(name, fitted, tmp_path):
    # Enough steps that the few which overflow, while the loss scale settles, matter little.
    recipe = tiny.recipe(name, **({"epoch_windows": None} if name == "s2p" else {}))
    half, full = (
        tiny.model(name, recipe=recipe, mixed_precision=each).fit(tiny.homes()[2], steps=150) for each in (True, False)
    )
    apart, learned = (np.linalg.norm(tiny.weights(each) - tiny.weights(full)) for each in (half, fitted(name)))
    assert 0 < apart < learned * 0.7
    np.testing.assert_allclose(half.history["loss"], full.history["loss"], rtol=0.15)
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
    half.layers[-1].standby.assign([3000.25])
    full.set_weights(half.get_weights())
    # Half precision ends at 65,504, and cannot tell these two levels apart well before that.
    mains = np.float32(70_000 + 9 * (np.arange(64) // 8 % 2))[None, :, None]
    assert "float16" in {layer.compute_dtype for layer in half.layers}
    np.testing.assert_allclose(half(mains), full(mains), atol=0.5)
