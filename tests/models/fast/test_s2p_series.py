import numpy as np
import pytest
from keras import ops
from numpy.lib.stride_tricks import sliding_window_view

from nilm_tf.models import s2p
from nilm_tf.models.fast import s2p_series
from nilm_tf.models.fast.long_convolution import LongConvolution

PAPER_KERNELS = [10, 8, 6, 5, 5]


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def network(window, kernel_sizes):
    plain = s2p.build(window, [3, 2, 4, 3, 2][: len(kernel_sizes)], kernel_sizes, dense_units=70)
    generator = np.random.default_rng(window)
    plain.set_weights([generator.normal(0.03, 0.3, each.shape) for each in plain.weights])
    return plain


def assert_equal_to_plain(form, plain, count):
    window = plain.input_shape[1]
    series = normal(count + window - 1)
    expected = ops.convert_to_numpy(plain(sliding_window_view(series, window)[..., None].copy()))[:, 0]
    assert count == 1 or expected.std() > 0.01
    outputs = form(series)
    assert (outputs.shape, outputs.dtype) == ((count,), np.float32)
    np.testing.assert_allclose(outputs, expected, rtol=0, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize(("taps", "outputs"), [(1, 1), (2, 50), (7, 3), (36, 61), (100, 500), (570, 961)])
def test_long_convolution_is_the_sum_over_taps(taps, outputs):
    kernel, series = normal(taps, 3, 67), normal(outputs + taps - 1, 3)
    expected = sum(series[tap : tap + outputs].astype(np.float64) @ kernel[tap] for tap in range(taps))
    result = ops.convert_to_numpy(LongConvolution(kernel)(series))[:outputs]
    np.testing.assert_allclose(result, expected, atol=3e-6 * np.abs(expected).max())


@pytest.mark.parametrize(
    ("window", "kernel_sizes"),
    [
        (99, PAPER_KERNELS),
        (30, PAPER_KERNELS),  # One position is clear of the padding.
        (29, PAPER_KERNELS),  # None is.
        (20, [1, 2, 1, 3]),
        (12, [2]),
        (5, [1]),
    ],
)
def test_the_series_form_equals_the_plain_network(window, kernel_sizes):
    plain = network(window, kernel_sizes)
    assert_equal_to_plain(s2p.ARCHITECTURE.series_form(plain), plain, 2600)


def test_one_form_serves_every_length_and_sets_up_only_when_it_pays(monkeypatch):
    built = []
    monkeypatch.setattr(s2p_series, "LongConvolution", lambda kernel: built.append(1) or LongConvolution(kernel))
    plain = network(16, [4, 3])
    form = s2p.ARCHITECTURE.series_form(plain)
    for count in (1, 1200):
        assert_equal_to_plain(form, plain, count)
    assert not built
    for count in (1968, 1969, 31_489, 100, 7):
        assert_equal_to_plain(form, plain, count)
    assert built == [1]
    assert form(normal(15)).shape == (0,)
