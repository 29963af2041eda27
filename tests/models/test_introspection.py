import keras
import numpy as np
import pytest
from keras import ops

from nilm_tf.errors import NilmError
from nilm_tf.models import s2p, s2p_bahdanau, s2p_self_attention
from nilm_tf.models.introspection import bahdanau_weights, self_attention_weights, time2vector_features

NARROW = {"window": 9, "units": 4, "attention_units": 5, "dense_units": 6}
WINDOWS = 3 * np.random.default_rng(0).normal(size=(35, 9)).astype(np.float32)


def output_of(network, name):
    probe = keras.Model(network.input, keras.tree.flatten(network.get_layer(name).output)[0])
    return ops.convert_to_numpy(probe(WINDOWS[..., None]))


@pytest.mark.parametrize(("module", "encoder"), [(s2p_bahdanau, "encoder"), (s2p_self_attention, "self_attention")])
def test_bahdanau_weights_are_those_that_make_the_context(module, encoder):
    network = module.build(**NARROW)
    weights = bahdanau_weights(network, WINDOWS)
    np.testing.assert_allclose(weights.sum(axis=1), 1, atol=1e-5)
    context = np.einsum("nt,ntd->nd", weights, output_of(network, encoder))
    np.testing.assert_allclose(context, output_of(network, "bahdanau"), atol=1e-5)


def test_self_attention_weights_are_those_that_make_the_states():
    network = s2p_self_attention.build(**NARROW, heads=2)
    kernel, bias = network.get_layer("self_attention").value_dense.get_weights()
    values = (output_of(network, "embedding") @ kernel + bias).reshape(35, 9, 2, 2)
    states = np.einsum("nhqk,nkhd->nqhd", self_attention_weights(network, WINDOWS[..., None]), values)
    np.testing.assert_allclose(states.reshape(35, 9, 4), output_of(network, "self_attention"), atol=1e-5)


def test_a_loaded_network_gives_its_features_and_weights(tmp_path):
    network = s2p_self_attention.build(**NARROW)
    network.save(tmp_path / "network.keras")
    loaded = keras.saving.load_model(tmp_path / "network.keras")
    a, b, c, d = (each[:, 0] for each in network.get_layer("time2vector").get_weights())
    expected = np.stack([a * WINDOWS + b, np.sin(c * WINDOWS + d)], axis=2)
    np.testing.assert_allclose(time2vector_features(loaded, WINDOWS), expected, atol=1e-6)
    np.testing.assert_array_equal(bahdanau_weights(loaded, WINDOWS), bahdanau_weights(network, WINDOWS))


@pytest.mark.parametrize("measure", [bahdanau_weights, self_attention_weights, time2vector_features])
def test_a_network_without_the_layer_is_refused(measure):
    with pytest.raises(NilmError, match=r"s2p has no .* Use the model .*s2p_self_attention"):
        measure(s2p.build(9, [2], [3], 4), WINDOWS)


@pytest.mark.parametrize("shape", [(9,), (2, 8), (2, 9, 2), (0, 9)])
def test_windows_of_the_wrong_shape_are_refused(shape):
    with pytest.raises(NilmError, match="rows of 9 samples"):
        bahdanau_weights(s2p_self_attention.build(**NARROW), np.zeros(shape))
