import keras
import numpy as np
import pytest
from keras import ops
from scipy.special import expit, softmax

from nilm_tf.models import s2p, s2p_bahdanau, s2p_self_attention, s2s_self_attention

NARROW = {"units": 4, "attention_units": 5, "dense_units": 6}


def windows(window):
    return np.random.default_rng(0).normal(size=(3, window, 1)).astype(np.float32)


def randomised(network):
    generator = np.random.default_rng(1)
    network.set_weights([generator.normal(scale=0.5, size=each.shape) for each in network.weights])
    return network


def run(network, mains):
    return ops.convert_to_numpy(network(mains))


def gru_step(x, state, kernel, recurrent, bias):
    (xz, xr, xn), (hz, hr, hn) = np.split(x @ kernel + bias[0], 3), np.split(state @ recurrent + bias[1], 3)
    update = expit(xz + hz)
    return update * state + (1 - update) * np.tanh(xn + expit(xr + hr) * hn)


def embedding(network, x):
    a, b, c, d = network.get_layer("time2vector").get_weights()
    return np.hstack([x, a * x + b, np.sin(c * x + d)])


def context(network, query, states):
    w1, b1, w2, b2, v, _ = network.get_layer("bahdanau").get_weights()
    return softmax(np.tanh(query @ w1 + b1 + states @ w2 + b2) @ v[:, 0]) @ states


def dense_layers(network, features):
    w1, b1, w2, b2 = (*network.get_layer("hidden").get_weights(), *network.get_layer("power").get_weights())
    return np.maximum(features @ w1 + b1, 0) @ w2 + b2


@pytest.mark.parametrize(
    ("module", "sizes", "parameters", "outputs"),
    [
        (s2p, {}, 30_708_249, 1),
        (s2p_bahdanau, {}, 1_359_838, 1),
        (s2p_self_attention, {}, 943_806, 1),
        (s2p_self_attention, {"heads": 8}, 943_806, 1),
        (s2s_self_attention, {}, 943_806 + 598 * 1025, 599),
    ],
)
def test_default_sizes(module, sizes, parameters, outputs):
    network = module.build(**sizes)
    assert network.count_params() == parameters
    assert (network.input_shape, network.output_shape) == ((None, 599, 1), (None, outputs))


@pytest.mark.parametrize("window", [7, 8])
def test_model_2_against_numpy(window):
    network = randomised(s2p_bahdanau.build(window, **NARROW))
    encoder, decoder = (network.get_layer(name).get_weights() for name in ("encoder", "decoder"))
    for x, output in zip(windows(window), run(network, windows(window)), strict=True):
        embedded = embedding(network, x)
        forward, backward = [np.zeros(4)], [np.zeros(4)]
        for t in range(window):
            forward.append(gru_step(embedded[t], forward[-1], *encoder[:3]))
            backward.append(gru_step(embedded[-1 - t], backward[-1], *encoder[3:]))
        summary = forward[-1] + backward[-1]
        attended = context(network, summary, np.hstack([forward[1:], backward[:0:-1]]))
        decoded = gru_step(np.r_[attended, embedded[window // 2]], summary, *decoder)
        np.testing.assert_allclose(output, dense_layers(network, decoded), atol=1e-5)


@pytest.mark.parametrize(
    ("module", "window"), [(s2p_self_attention, 7), (s2p_self_attention, 8), (s2s_self_attention, 8)]
)
def test_models_3_and_4_against_numpy(module, window):
    network = randomised(module.build(window, **NARROW))
    wq, bq, wk, bk, wv, bv = network.get_layer("self_attention").get_weights()
    for x, output in zip(windows(window), run(network, windows(window)), strict=True):
        embedded = embedding(network, x)
        states = softmax((embedded @ wq + bq) @ (embedded @ wk + bk).T / 2, axis=1) @ (embedded @ wv + bv)
        middle = states[window // 2]
        expected = dense_layers(network, np.r_[context(network, middle, states), middle])
        np.testing.assert_allclose(output, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("module", "sizes"),
    [
        (s2p, {"filters": [3, 2], "kernel_sizes": [4, 3], "dense_units": 6}),
        (s2p_bahdanau, NARROW),
        (s2p_self_attention, {**NARROW, "heads": 2}),
        (s2s_self_attention, NARROW),
    ],
)
def test_saved_networks_load_without_custom_objects(module, sizes, tmp_path):
    network = randomised(module.build(9, **sizes))
    network.save(tmp_path / "network.keras")
    loaded = keras.saving.load_model(tmp_path / "network.keras")
    np.testing.assert_array_equal(run(loaded, windows(9)), run(network, windows(9)))
