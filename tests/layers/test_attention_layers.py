import keras
import numpy as np
import pytest
from keras import ops
from scipy.special import softmax

from nilm_tf.errors import NilmError
from nilm_tf.layers import BahdanauAttention, SelfAttention, Time2Vector


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(np.float32)


def randomise(layer, *inputs):
    layer(*inputs)
    weights = [normal(*each.shape, seed=seed) for seed, each in enumerate(layer.weights, start=1)]
    layer.set_weights(weights)
    return [each.astype(np.float64) for each in weights]


def assert_close(tensor, expected):
    np.testing.assert_allclose(ops.convert_to_numpy(tensor), expected, atol=2e-5)


def test_time2vector_gives_each_position_its_own_line_and_sine():
    layer, windows = Time2Vector(), normal(3, 7, 1)
    a, b, c, d = (each[:, 0] for each in randomise(layer, windows))
    expected = [[[a[t] * x + b[t], np.sin(c[t] * x + d[t])] for t, x in enumerate(row)] for row in windows[:, :, 0]]
    assert_close(layer(windows), expected)
    assert layer.count_params() == 4 * 7


def test_time2vector_refuses_another_window_length():
    layer = Time2Vector()
    layer(normal(2, 7, 1))
    with pytest.raises(ValueError, match="incompatible"):
        layer(normal(2, 1, 1))


def test_bahdanau_attention_is_equations_1_to_3():
    layer, queries, states = BahdanauAttention(5), normal(3, 4), normal(3, 7, 6)
    w1, b1, w2, b2, v, b3 = randomise(layer, queries, states)
    scores = [
        [v[:, 0] @ np.tanh(w1.T @ s + b1 + w2.T @ h + b2) + b3[0] for h in sequence]
        for s, sequence in zip(queries, states, strict=True)
    ]
    alpha = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    assert_close(layer.attention_weights(queries, states), alpha)
    assert_close(layer(queries, states), (alpha[:, :, None] * states).sum(axis=1))


@pytest.mark.parametrize("heads", [1, 2, 6])
def test_self_attention_is_equation_4(heads):
    layer, sequences = SelfAttention(6, heads), normal(2, 7, 3)
    wq, bq, wk, bk, wv, bv = randomise(layer, sequences)
    outputs, weights = layer(sequences), layer.attention_weights(sequences)
    width = 6 // heads
    for row, x in enumerate(sequences):
        for head in range(heads):
            own = slice(head * width, (head + 1) * width)
            # As in the paper, positions are columns.
            q, k, v = ((x @ w + b)[:, own].T for w, b in ((wq, bq), (wk, bk), (wv, bv)))
            alpha = softmax(k.T @ q / np.sqrt(width), axis=0)
            assert_close(weights[row, head], alpha.T)
            assert_close(outputs[row, :, own], (v @ alpha).T)


@pytest.mark.parametrize("heads", [0, 4])
def test_heads_must_divide_the_width(heads):
    with pytest.raises(NilmError, match="divisor of 6"):
        SelfAttention(6, heads)


@pytest.mark.parametrize("layer", [Time2Vector, lambda: BahdanauAttention(5), lambda: SelfAttention(6, heads=3)])
def test_layers_are_registered_with_their_whole_configuration(layer):
    original = layer()
    copy = keras.saving.deserialize_keras_object(keras.saving.serialize_keras_object(original))
    assert type(copy) is type(original)
    assert all(getattr(copy, name, None) == getattr(original, name, None) for name in ("name", "units", "heads"))
