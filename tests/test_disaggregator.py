"""The estimator on awkward data, and the faults that users of other tools report."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import nilm_tf
from nilm_tf import Disaggregator, NilmError
from nilm_tf.metrics import format_scores
from tests import tiny

pytestmark = pytest.mark.usefixtures("own_models")


@pytest.fixture
def house():
    return tiny.homes()[2]


@pytest.fixture(scope="module")
def pair(own_models):
    return tiny.model("own_window", ["kettle", "fridge"]).fit(tiny.homes()[2], steps=1)


def with_fridge(house, watts):
    return replace(house, appliances={"fridge": np.broadcast_to(np.float32(watts), len(house))})


def test_mains_alone_gives_estimates_and_only_scoring_asks_for_truth(pair, house):
    series = house.to_frame()["mains"][:100]
    watts = pair.predict(series)
    assert watts.index.equals(series.index)
    np.testing.assert_allclose(watts, pair.predict(house[:100]), atol=0.01)
    with pytest.raises(NilmError, match="kettle has no submeter; fridge has no submeter"):
        pair.evaluate(series)
    with pytest.raises(NilmError, match="Training needs submeters"):
        tiny.model("s2p").fit(series)


def test_a_plug_with_no_data_beside_the_mains_is_named_with_its_span(pair, caplog):
    mains, kettle = np.full((2, 240), 100.0)
    mains[:60] = kettle[20:] = np.nan
    house = nilm_tf.House(pd.Timestamp("2026-01-01"), 30, mains, {"kettle": kettle, "fridge": np.full(240, 40)})
    scores = pair.evaluate(house)
    assert "kettle has readings from 2026-01-01 00:00:00 to 2026-01-01 00:10:00" in caplog.text
    assert scores["samples"].to_dict() == {"kettle": 0, "fridge": 180}
    assert scores.loc["fridge", "zero_mae"] == 40
    with pytest.raises(NilmError, match="kettle has readings from"):
        pair.evaluate(replace(house, appliances={"kettle": kettle}))


def test_scores_pool_the_houses(pair):
    errors = pd.concat(pair.predict(home)["fridge"] - home.appliances["fridge"] for home in tiny.homes().values())
    assert pair.evaluate(tiny.homes()).loc["fridge", "mae"] == pytest.approx(errors.abs().mean(), rel=1e-5)


def test_a_model_that_finds_nothing_is_called_out(fitted, house, tmp_path):
    fitted("own_any_length").save(tmp_path / "copy.keras")
    model = nilm_tf.load(tmp_path / "copy.keras")
    model.networks[0].network.set_weights([np.zeros((3, 1, 1)), np.zeros(1)])
    scores = model.evaluate(house)
    assert scores.loc["fridge", "mae"] == scores.loc["fridge", "zero_mae"]
    assert "the estimate is constant" in format_scores(scores)


def test_one_activation_is_counted_and_warned_of(house, caplog):
    once = np.where((np.arange(len(house)) // 10) == 3, 100, 0)
    model = tiny.model("own_window").fit(with_fridge(replace(house, mains=once + 50), once), steps=1)
    assert model.card.provenance["activations"] == {"fridge": 1}
    assert "fridge has only 1 activation" in caplog.text


@pytest.mark.parametrize("name", ["own_window", "own_any_length", "autoencoder"])
@pytest.mark.parametrize("target", [0, 80, "patchy"])
def test_a_constant_or_patchy_target_gives_a_finite_loss(house, name, target):
    patchy = np.where(np.random.default_rng(0).random(len(house)) < 0.7, np.nan, house.appliances["fridge"])
    model = tiny.model(name).fit(with_fridge(house, patchy if target == "patchy" else target), steps=1)
    assert np.isfinite(model.history["loss"]).all()
    assert np.isfinite(tiny.weights(model)).all()


@pytest.mark.parametrize(
    ("options", "data", "message"),
    [
        ({}, lambda house: house[:50], "Too little data"),
        ({"sizes": {"window": 500}}, lambda house: house[:300], "one window is 500"),
        ({}, lambda house: with_fridge(house, np.nan), "do not overlap"),
        ({}, lambda house: [], "No house"),
        ({}, lambda house: "redd/", "nilm_tf.read"),
        ({}, lambda house: house.mains, "not ndarray"),
        ({"appliances": ["sauna"]}, lambda house: house, "no submeter for 'sauna'"),
        ({"period": 3600}, lambda house: house, "too coarse"),
        ({"seed": -1}, lambda house: house, "seed"),
        ({"sizes": {"depth": 3}}, lambda house: house, "no size 'depth'"),
        ({"sizes": {"window": object()}}, lambda house: house, "cannot hold"),
        ({"recipe": nilm_tf.models.RemixRecipe()}, lambda house: house, "trains by a WindowRecipe"),
    ],
)
def test_refusals_come_before_training_and_leave_nothing(house, tmp_path, options, data, message):
    with pytest.raises(NilmError, match=message):
        tiny.model("own_window", **options).fit(data(house), save_to=tmp_path / "home.keras")
    assert not list(tmp_path.iterdir())


def test_an_untrained_model_and_coarse_data_are_refused(pair, house):
    with pytest.raises(NilmError, match="not trained"):
        Disaggregator().predict(house)
    with pytest.raises(NilmError, match="too coarse"):
        pair.predict(house.resample(120))


def test_a_timed_run_repeats_by_its_steps(house):
    timed = tiny.model("own_window").fit(house, max_minutes=0.03)
    again = tiny.model("own_window").fit(house, steps=timed.card.provenance["steps"])
    np.testing.assert_array_equal(tiny.weights(timed), tiny.weights(again))
    assert timed.card.history == again.card.history


def test_fitting_again_with_another_seed_changes_the_estimates(house, tmp_path):
    model = tiny.model("own_window", seed=np.int64(0), sizes={"window": np.int64(9)})
    first = model.fit(house, steps=1, save_to=tmp_path / "home.keras").predict(house)
    model.seed = 1
    assert not model.fit(house, steps=1).predict(house).equals(first)


def test_fine_tuning_starts_from_the_weights_and_leaves_the_original(pair, house):
    before = tiny.weights(pair)
    tuned = Disaggregator(start_from=pair).fit(with_fridge(house, 80), steps=1)
    assert tuned.card.appliances == ["kettle", "fridge"]
    assert 0 < np.abs(tiny.weights(tuned) - before).max() <= 0.00101  # Adam's first step is at most its rate.
    np.testing.assert_array_equal(tiny.weights(pair), before)
    with pytest.raises(NilmError, match="Fine-tuning keeps"):
        Disaggregator(start_from=pair, sizes={"window": 5}).fit(house)
