import keras
import numpy as np
import pytest
from keras import ops

from nilm_tf.models import s2p_bahdanau, s2p_self_attention, s2s_self_attention

pytestmark = pytest.mark.filterwarnings("ignore:You are using a softmax over axis")


def network_and_windows(module, window, **sizes):
    generator = np.random.default_rng(window)
    network = module.build(window, **{"units": 8, "attention_units": 5, "dense_units": 16, **sizes})
    network.set_weights([generator.normal(scale=0.5, size=each.shape) for each in network.weights])
    return network, generator.normal(size=(3, window, 1)).astype(np.float32)


def outputs_and_gradients(network, windows, training=True, compiled=False):
    """The outputs, then the gradients of a loss by the windows and by each variable."""
    if keras.backend.backend() == "jax":
        import jax

        def loss(windows, values):
            fixed = [each.value for each in network.non_trainable_variables]
            outputs, _ = network.stateless_call(values, fixed, windows, training=training)
            return ops.sum((outputs - 1) ** 2), outputs

        values = [each.value for each in network.trainable_variables]
        gradients, outputs = jax.jit(jax.grad(loss, (0, 1), has_aux=True))(windows, values)
    else:
        import tensorflow as tf

        def step(windows):
            with tf.GradientTape() as tape:
                tape.watch(windows)
                outputs = network(windows, training=training)
                loss = ops.sum((outputs - 1) ** 2)
            return tape.gradient(loss, (windows, network.trainable_variables)), outputs

        step = tf.function(step, jit_compile=True, autograph=False) if compiled else step
        gradients, outputs = step(tf.constant(windows))
    return [ops.convert_to_numpy(each) for each in keras.tree.flatten([outputs, gradients])]


def assert_same(module, plain, windows, tolerance=3e-5, **options):
    fast = module.ARCHITECTURE.fast_form(plain)
    expected = outputs_and_gradients(plain, windows)
    # Some gradients are zero but for rounding, so theirs is judged against the others' size.
    floor = 0.01 * max(np.abs(each).max() for each in expected[1:])
    for ours, theirs in zip(outputs_and_gradients(fast, windows, **options), expected, strict=True):
        assert np.isfinite(theirs).all()
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * max(np.abs(theirs).max(), floor))
    np.testing.assert_allclose(ops.convert_to_numpy(fast(windows)), expected[0], rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(
    ("module", "window", "sizes"),
    [
        *((s2p_bahdanau, window, {}) for window in (1, 2, 9)),
        (s2p_bahdanau, 6, {"units": 1, "attention_units": 1}),
        *((s2p_self_attention, window, {}) for window in (1, 2, 9, 40)),
        *((s2p_self_attention, 12, {"heads": heads}) for heads in (2, 4, 8)),
        (s2s_self_attention, 10, {}),
        (s2s_self_attention, 11, {"heads": 2, "units": 6}),
    ],
)
def test_outputs_and_gradients_equal_the_plain_networks(module, window, sizes):
    assert_same(module, *network_and_windows(module, window, **sizes))


@pytest.mark.parametrize("module", [s2p_bahdanau, s2p_self_attention])
def test_they_are_equal_when_compiled(module):
    assert_same(module, *network_and_windows(module, 13), compiled=True)


@pytest.mark.parametrize("module", [s2p_bahdanau, s2p_self_attention])
def test_gradients_are_equal_outside_training_too(module):
    assert_same(module, *network_and_windows(module, 5), training=False)


@pytest.mark.parametrize("scale", [1, 2, 4, 16, 64])
def test_scores_far_past_the_range_of_exp(scale):
    plain, windows = network_and_windows(s2p_self_attention, 15)
    windows[1, 4], windows[2] = 9, -0.6
    query = plain.get_layer("self_attention").query_dense
    query.set_weights([scale * each for each in query.get_weights()])
    # Rounding in the scores, of both forms, grows with their size.
    assert_same(s2p_self_attention, plain, windows, tolerance=3e-5 * scale)


@pytest.mark.parametrize("module", [s2p_bahdanau, s2p_self_attention])
def test_saturated_tanh_layers_and_gates(module):
    plain, windows = network_and_windows(module, 9)
    for variable in plain.get_layer("bahdanau").weights:
        variable.assign(4 * variable)
    assert_same(module, plain, 4 * windows, tolerance=3e-4)


@pytest.mark.parametrize("module", [s2p_bahdanau, s2p_self_attention])
def test_the_form_shares_the_variables_and_takes_any_batch(module):
    plain, windows = network_and_windows(module, 7)
    fast = module.ARCHITECTURE.fast_form(plain)
    assert list(map(id, fast.trainable_variables)) == list(map(id, plain.trainable_variables))
    assert (fast.input_shape, fast.output_shape) == (plain.input_shape, plain.output_shape)
    fast.jit_compile = True
    for rows in (3, 1):
        plain.set_weights([0.9 * each for each in plain.get_weights()])
        expected = ops.convert_to_numpy(plain(windows[:rows]))
        np.testing.assert_allclose(fast.predict_on_batch(windows[:rows]), expected, atol=2e-5)


@pytest.mark.parametrize("module", [s2p_bahdanau, s2p_self_attention])
def test_mixed_precision_stays_close(module):
    exact, windows = network_and_windows(module, 7)
    keras.config.set_dtype_policy("mixed_float16")
    try:
        mixed, _ = network_and_windows(module, 7)
        outputs, *gradients = outputs_and_gradients(module.ARCHITECTURE.fast_form(mixed), windows)
    finally:
        keras.config.set_dtype_policy("float32")
    np.testing.assert_allclose(outputs, ops.convert_to_numpy(exact(windows)), atol=0.05)
    assert all(np.isfinite(each).all() for each in gradients)
