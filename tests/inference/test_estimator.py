"""Sliding a network along a series, against a window-by-window loop."""

import tracemalloc
from itertools import groupby

import keras
import numpy as np
import pytest

from nilm_tf import models
from nilm_tf.data.scaling import Scaling
from nilm_tf.inference import estimator, sliding
from nilm_tf.inference.estimator import Estimator
from nilm_tf.inference.forward import Forward
from nilm_tf.models.scaled_network import ScaledNetwork

PERIOD = 60  # Here two unknown samples are a dropout, and three are a gap.
SCALING = Scaling(500.0, 800.0, 3000.0, 400.0)


def linear(kernel, geometry, scaling=SCALING, predict_batch=5):
    mains = keras.Input((len(kernel), 1))
    network = keras.Model(mains, keras.layers.Dense(kernel.shape[1], use_bias=False)(keras.layers.Flatten()(mains)))
    network.set_weights([kernel])
    execution = models.Execution(predict_batch=predict_batch)
    architecture = models.Architecture("linear", lambda: network, geometry, execution=execution)
    return Estimator(architecture, [ScaledNetwork(("fridge",), network, {}, scaling)], PERIOD)


def gappy(seed, samples=300):
    rng = np.random.default_rng(seed)
    mains = rng.uniform(0, 3000, samples).astype(np.float32)
    for start in rng.integers(0, samples, 12):
        mains[start : start + rng.integers(1, 7)] = np.nan
    return mains


def stretch_by_stretch(mains, estimate):
    """Hold the last value over dropouts, and give `estimate` each gap-free stretch by itself."""

    def known_runs(series):
        return [(known, list(run)) for known, run in groupby(range(len(series)), lambda at: not np.isnan(series[at]))]

    held, watts = mains.copy(), np.full(len(mains), np.nan)
    for known, run in known_runs(mains)[1:-1]:
        if not known and len(run) <= 2:
            held[run] = mains[run[0] - 1]
    for known, run in known_runs(held):
        if known:
            watts[run] = estimate(held[run])
    return np.where(np.isnan(mains), np.nan, np.maximum(watts, 0))


def window_at(stretch, start, window):
    return stretch[np.clip(np.arange(start, start + window), 0, len(stretch) - 1)]


def centred_windows(stretch, window):
    return np.array([window_at(stretch, at - window // 2, window) for at in range(len(stretch))])


@pytest.mark.parametrize("window", [7, 8])
def test_window_to_point(window):
    kernel, mains = np.random.default_rng(0).normal(size=(window, 1)), gappy(window)
    model = linear(kernel, models.WindowToPoint())
    expected = stretch_by_stretch(mains, lambda x: (centred_windows(x, window) - 500) / 800 @ kernel[:, 0] * 400 + 3000)
    np.testing.assert_allclose(model(mains, capped=False)[0], expected, atol=0.01)
    sparse = model(mains, every=7, capped=False)[0]
    np.testing.assert_allclose(sparse, np.where(np.arange(len(mains)) % 7, np.nan, expected), atol=0.01)


@pytest.mark.parametrize(("window", "stride"), [(7, 1), (8, 3), (8, 8)])
def test_window_to_window(window, stride):
    kernel, mains = np.random.default_rng(0).normal(size=(window, window)), gappy(stride)

    def mean_of_overlaps(stretch):
        votes = [[] for _ in stretch]
        for start in range(-window * stride, len(stretch), stride):
            for at, value in enumerate((window_at(stretch, start, window) - 500) / 800 @ kernel * 400 + 3000, start):
                if 0 <= at < len(stretch):
                    votes[at].append(value)
        return [np.mean(each) for each in votes]

    watts = linear(kernel, models.WindowToWindow(stride))(mains, capped=False)[0]
    np.testing.assert_allclose(watts, stretch_by_stretch(mains, mean_of_overlaps), atol=0.01)


@pytest.mark.parametrize("block", [40, 256, 1 << 17])
@pytest.mark.parametrize("name", ["s2p", "gated"])
def test_blocks_change_nothing(fitted, monkeypatch, name, block):
    monkeypatch.setattr(sliding, "_BLOCK_SAMPLES", block)
    monkeypatch.setattr(estimator, "_PIECE_SAMPLES", block)
    [scaled], mains = fitted(name).networks, gappy(1, 900)
    mains[20:-20] = np.nan_to_num(mains[20:-20], nan=100)
    mains[[300, 301, 302, 500]] = np.nan

    def plain(stretch):
        if name == "gated":
            return np.asarray(scaled.network(np.pad(stretch, 256, "edge")[None, :, None]))[0, 256:-256, 0]
        windows = (centred_windows(stretch, 11)[..., None] - 522) / 814
        return np.asarray(scaled.network(windows))[:, 0] * 400 + 200

    watts = Estimator(models.get(name), [scaled], PERIOD)(mains, capped=False)[0]
    np.testing.assert_allclose(watts, stretch_by_stretch(mains, plain), rtol=1e-4, atol=0.02)


@pytest.mark.parametrize("window", [7, 8])
@pytest.mark.parametrize("geometry", [models.WindowToPoint(), models.WindowToWindow(3)], ids=["point", "window"])
def test_a_spike_comes_back_at_the_same_instant(window, geometry):
    identity = np.eye(window)
    model = linear(identity[:, [window // 2]] if geometry == models.WindowToPoint() else identity, geometry, Scaling())
    for at in (0, 1, 25, 49):
        mains = np.zeros(50, np.float32)
        mains[at] = 2000
        np.testing.assert_array_equal(model(mains, capped=False)[0], mains)


def test_estimates_over_the_mains_are_scaled_down_together():
    networks = [linear(np.full((1, 1), gain), models.WindowToPoint(), Scaling()).networks[0] for gain in (1, 3, -1)]
    model = Estimator(networks[0].architecture, [each.scaled for each in networks], PERIOD)
    np.testing.assert_allclose(model(np.float32([100, 0])), [[25, 0], [75, 0], [0, 0], [0, 0]], atol=1e-3)


def test_windows_are_cut_on_demand():
    samples, window = 100_000, 599
    model = linear(np.ones((window, 1)), models.WindowToPoint(), predict_batch=1000)
    mains = np.ones(samples, np.float32)
    model(mains[:2000])
    tracemalloc.start()
    model(mains)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < samples * window * 4 / 8


@pytest.mark.parametrize("xla", [False, True])
def test_a_network_of_any_length_gets_whole_strides_and_few_lengths(xla):
    mains = keras.Input((None, 1))
    means = keras.layers.UpSampling1D(3)(keras.layers.AveragePooling1D(3)(mains))
    forward = Forward(keras.Model(mains, keras.layers.Add()([mains, means])), models.Execution(xla=xla), stride=3)
    lengths, run = set(), forward._run
    forward._run = lambda inputs: lengths.add(inputs.shape[1]) or run(inputs)
    for samples in range(387, 769, 3):
        watts = forward(np.arange(samples, dtype=np.float32)[None])[0, :, 0]
        np.testing.assert_allclose(watts, np.arange(samples) + np.arange(samples) // 3 * 3 + 1, rtol=1e-6)
    assert lengths == ({768} if xla else {480, 576, 672, 768})
