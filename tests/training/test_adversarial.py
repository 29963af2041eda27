"""The GAN paper's training, on a fridge whose cycles are plain pulses."""

import logging
from dataclasses import replace

import keras
import numpy as np
import pandas as pd
import pytest

import nilm_tf
from nilm_tf import Disaggregator, House, NilmError, models
from nilm_tf.training.adversarial import plan_adversarial
from nilm_tf.training.autoencoder_plan import plan_autoencoder
from nilm_tf.training.task import Job

ENCODER = {"window": 32, "filters": 2, "hidden_units": 64, "code_units": 32}
SIZES = {**ENCODER, "latent_size": 8, "channels": [16, 8]}
RECIPE = models.AdversarialRecipe(32, steps=1000, epoch_steps=200, adversarial_steps=600, generator_rate=1e-3)


def home(seed, name="fridge"):
    rng = np.random.default_rng(seed)
    lengths = np.column_stack([rng.integers(30, 70, 80), rng.integers(8, 20, 80)]).ravel()
    watts = np.repeat([0.0, 120.0] * 80, lengths)
    return House(pd.Timestamp("2024-01-01"), 30, watts + rng.uniform(50, 70, len(watts)), {name: watts})


def job(name, sizes, house=None):
    house = house or home(0)
    return Job(models.get(name), [house], tuple(house.appliances), 30, sizes, 0)


def generator_of(model):
    return model.networks[0].network.get_layer("generator")


def generate(model, running, training=False):
    inputs = {"noise": np.random.default_rng(0).standard_normal((len(running), 8), np.float32), "running": running}
    return 300 * keras.ops.convert_to_numpy(generator_of(model)(inputs, training=training))


@pytest.fixture(scope="module")
def acgan():
    return Disaggregator("acgan", sizes=SIZES, recipe=RECIPE).fit(home(0))


@pytest.fixture
def copy(acgan, tmp_path):
    acgan.save(tmp_path / "acgan.keras")
    return nilm_tf.load(tmp_path / "acgan.keras")


def test_the_generator_learns_the_cycles_and_the_classes(acgan):
    found = acgan.card.provenance["cycles"]["fridge"]
    assert found["collapse"] is None and not acgan.card.notes
    # The pulses last 13.5 samples on average: 6.75 minutes, and 13.5 Wh.
    assert found["generated_wh"] == pytest.approx(13.5, rel=0.3)
    assert found["generated_minutes"] == pytest.approx(6.75, rel=0.3)
    assert np.abs(generate(acgan, np.zeros((64, 1), np.float32))).mean() < 5


def test_the_encoder_learns_to_disaggregate(acgan):
    assert acgan.evaluate(home(1)).loc["fridge", "energy_f1"] > 0.7


def test_the_autoencoder_learns_to_disaggregate():
    model = Disaggregator("autoencoder", sizes=ENCODER).fit(home(0), steps=400)
    assert model.evaluate(home(1)).loc["fridge", "energy_f1"] > 0.8


def test_the_frozen_generator_gives_what_it_gave_in_training(copy):
    running = (np.arange(2048) % 4 > 0).astype(np.float32)[:, None]
    frozen, live = generate(copy, running), generate(copy, running, training=True)
    assert np.abs(frozen - live).mean() < 0.1 * live.mean()


def test_fine_tuning_moves_the_encoder_alone(acgan):
    tuned = Disaggregator(start_from=acgan, recipe=RECIPE).fit(replace(home(2), mains=2 * home(2).mains), steps=3)
    assert tuned.card.provenance["steps"] == [3]
    assert tuned.networks[0].scaling == acgan.networks[0].scaling
    for before, after in zip(generator_of(acgan).get_weights(), generator_of(tuned).get_weights(), strict=True):
        np.testing.assert_array_equal(after, before)
    assert not tuned.predict(home(1)[:200]).equals(acgan.predict(home(1)[:200]))


def test_sampling_is_seeded_and_survives_saving(acgan, copy):
    cycles = acgan.sample_cycles("fridge", 300, seed=5)
    assert cycles.shape == (300, 32) and cycles.min() >= 0 and len(np.unique(cycles, axis=0)) == 300
    np.testing.assert_array_equal(copy.sample_cycles("Refrigerator", 300, seed=5), cycles)
    assert not np.array_equal(acgan.sample_cycles("fridge", 300, seed=6), cycles)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("kettle",), "Choose one of: fridge"),
        (("fridge", 0), "count is 0"),
        (("fridge", 2.5), "count is 2.5"),
        (("fridge", 10**12), "Give a whole number from 1 to"),
        (("fridge", 1, -1), "seed is -1"),
    ],
)
def test_sampling_refuses_mistakes(acgan, arguments, message):
    with pytest.raises(NilmError, match=message):
        acgan.sample_cycles(*arguments)


def test_a_model_without_a_generator_cannot_sample(acgan):
    plan = plan_autoencoder(job("autoencoder", ENCODER), models.AutoencoderRecipe())
    with pytest.raises(NilmError, match="no generator"):
        Disaggregator.from_networks(replace(acgan.card, model="autoencoder"), plan.networks).sample_cycles("fridge")


def test_collapse_is_logged_and_saved(caplog, tmp_path):
    idle = replace(home(0), appliances={"fridge": np.zeros(len(home(0)))})
    with caplog.at_level(logging.WARNING):
        Disaggregator("dcgan", sizes=SIZES).fit(idle, steps=1, save_to=tmp_path / "idle.keras")
    card = nilm_tf.load(tmp_path / "idle.keras").card
    assert card.provenance["cycles"]["fridge"]["collapse"] == "zero"
    assert "fridge collapsed to zero" in card.notes[0] and card.notes[0] in caplog.text


def test_the_stages_follow_the_paper():
    plan = plan_adversarial(job("dcgan", SIZES), models.AdversarialRecipe())
    [contest], [encoding] = plan.stages
    assert [type(objective.optimizer) for objective in contest.objectives] == [keras.optimizers.Adam] * 2
    assert all(8 <= np.count_nonzero(cycle) < 20 for cycle in contest.batch(0)["power"])
    [objective] = encoding.objectives
    encoder = plan.networks[0].network.get_layer("encoder")
    assert set(map(id, objective.variables)) == set(map(id, encoder.trainable_variables))
    assert objective.optimizer.nesterov and objective.optimizer.momentum == 0.9
    rates = []
    for step in (0, 49_999, 50_001, 75_001):
        objective.optimizer.iterations.assign(step)
        rates.append(float(objective.optimizer.learning_rate))
    assert rates == pytest.approx([0.1, 0.1, 0.01, 0.001])


def test_a_limited_run_narrows_only_what_the_user_left_alone():
    recipe = models.get("dcgan").recipe.adapted(limited=True, fine_tuning=False)
    [scaled] = plan_adversarial(job("dcgan", {"channels": [4]}), recipe).networks
    assert (scaled.sizes["hidden_units"], scaled.sizes["channels"], scaled.sizes["window"]) == (128, [4], 128)


@pytest.mark.parametrize(("name", "watts"), [("fridge", 300), ("pump", 120)])
def test_targets_are_over_kellys_maximum_or_else_the_usual_peak(name, watts):
    [scaled] = plan_autoencoder(job("autoencoder", ENCODER, home(0, name)), models.AutoencoderRecipe()).networks
    assert (scaled.scaling.mains_mean, scaled.scaling.target_std) == (None, watts)
