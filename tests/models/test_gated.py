import keras
import numpy as np
import pytest

import nilm_tf
from nilm_tf.inference import sliding
from nilm_tf.layers import GatedPower, PowerFeatures, ResidualConvolution
from nilm_tf.models import gated


def run(network, mains):
    return keras.ops.convert_to_numpy(network(np.float32(mains)[None, :, None]))[0]


def test_features_by_hand():
    features = run(PowerFeatures(block=2, baseline_blocks=1), [100, 100, 150, 1100, 1100, 1100, 1100])
    above = np.array([0, 0, 50, 1000, 950, 950, 0, 0])
    np.testing.assert_allclose(features[:, 0], [0, 0, 0.05, 1, 0.95, 0.95, 0.5, 0.5], atol=1e-6)
    np.testing.assert_allclose(features[:, 1], np.log1p(above / 50) / 2, atol=1e-6)
    np.testing.assert_allclose(features[:, 2], np.log1p(np.array([0, 0, 50, 950, 0, 0, 0, 0]) / 20) / 2, atol=1e-6)
    np.testing.assert_allclose(
        features[:, 3], np.log1p(np.array([50, 1000, 1000, 1000, 950, 0, 0, 0]) / 20) / 2, atol=1e-6
    )


def test_residual_convolution_by_hand():
    layer = ResidualConvolution(dilation=2)
    layer.build((1, None, 1))
    layer.set_weights([np.array([[1], [0], [-1]]), np.array([0.5])])
    np.testing.assert_allclose(run(layer, [5, 1, 2, 3, 0])[:, 0], [5, 1, 7.5, 4.5, 2.5])


def test_gated_power_by_hand():
    layer = GatedPower()
    inputs = [np.float32([[[0], [np.log(3)], [9]]]), np.float32([[[1], [-2], [9]]]), np.zeros((1, 2, 1), np.float32)]
    layer.build([each.shape for each in inputs])
    layer.set_weights([np.array([3]), np.array([100])])
    np.testing.assert_allclose(layer(inputs)[0, :, 0], [53, 153], rtol=1e-6)


@pytest.mark.parametrize("period", [1, 6, 30, 300])
def test_nothing_beyond_the_declared_reach_changes_an_output(period):
    sizes = gated.ARCHITECTURE.sizes_for(("fridge",), period, {"widths": (8, 8, 8, 8)})
    network, (reach, stride) = gated.build(**sizes), gated.reach(sizes)
    middle = -(-reach // stride) * stride + stride
    mains = np.random.default_rng(0).uniform(500, 3000, 2 * middle + stride)
    for position in (middle, middle + stride - 1):
        changed = np.where(np.abs(np.arange(len(mains)) - position) > reach, 0, mains)
        np.testing.assert_array_equal(run(network, changed)[position], run(network, mains)[position])


@pytest.mark.parametrize("length", [1, 255, 256, 1000])
def test_any_length_and_any_always_on_load(length):
    network, mains = nilm_tf.models.build("gated"), np.random.default_rng(0).integers(0, 3000, length)
    mains[::100] = 50
    assert run(network, mains).shape == (length, 5)
    np.testing.assert_allclose(run(network, mains + 400), run(network, mains), rtol=1e-5)


def test_estimates_do_not_depend_on_the_size_of_blocks(monkeypatch):
    model, house = nilm_tf.load("uk"), nilm_tf.simulate(1, days=5, period=30, gaps_per_day=1)[1]
    whole = model.predict(house)
    monkeypatch.setattr(sliding, "_BLOCK_SAMPLES", 2000)
    np.testing.assert_allclose(model.predict(house), whole, atol=0.02)


def test_the_preset_finds_each_appliance_in_new_simulated_homes():
    scores = nilm_tf.load("uk").evaluate(nilm_tf.simulate(4, days=7, period=10, seed=77))
    assert list(scores.index) == ["kettle", "microwave", "fridge", "dishwasher", "washing_machine"]
    assert (scores["mae"] < 0.8 * scores["zero_mae"]).all()


def test_fine_tuning_learns_a_new_appliance_and_keeps_the_unmetered_ones():
    house = nilm_tf.simulate(1, days=4, period=30, seed=3)[1]
    pump = np.float32(650 * (np.arange(len(house)) % 310 < 25))
    own = nilm_tf.House(house.start, 30, house.mains + pump, {"pump": pump})
    truth = nilm_tf.House(house.start, 30, own.mains, {**house.appliances, "pump": pump})
    before = nilm_tf.load("uk").evaluate(truth)["mr"]
    after = (
        nilm_tf.Disaggregator(appliances=["pump", "kettle"], start_from="uk").fit(own, steps=200).evaluate(truth)["mr"]
    )
    assert after["pump"] > 0.7
    assert after["kettle"] > before["kettle"] - 0.1
