"""What every model does, whether it ships with the package or a user registered it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import nilm_tf
from nilm_tf import models
from tests import tiny

pytestmark = pytest.mark.usefixtures("own_models")


@pytest.fixture(params=tiny.NAMES)
def model(request, fitted):
    return fitted(request.param)


@pytest.fixture
def house():
    """Gaps at both ends, a long gap, a dropout, a lone reading, no load at all, and a clamp's zero error."""
    whole = tiny.homes()[1][1000:1200]
    mains = np.nan_to_num(whole.mains, nan=100)
    mains[[0, 1, 30, 199]] = np.nan
    mains[60:80] = mains[81:100] = np.nan
    mains[120:125], mains[130] = 0, -3
    return replace(whole, mains=mains)


def test_every_registered_model_is_under_contract():
    assert sorted(models.names()) == sorted(tiny.NAMES)


def test_fit_describes_itself(model):
    assert model.card.appliances == ["fridge"]
    assert model.card.period == tiny.PERIOD
    assert set(model.card.provenance["steps"]) == {tiny.STEPS}
    assert np.isfinite(model.history["loss"]).all()


def test_estimates_lie_within_the_mains_and_are_unknown_only_where_it_is(model, house):
    watts = model.predict(house)
    known = ~np.isnan(house.mains)
    assert list(watts) == ["fridge", "other"]
    assert (watts.dtypes == np.float32).all()
    pd.testing.assert_index_equal(watts.index, house.index)
    assert watts[~known].isna().all().all()
    assert (watts[known] >= 0).all().all()
    np.testing.assert_allclose(watts[known].sum(axis=1), np.maximum(house.mains[known], 0), rtol=1e-5)


@pytest.mark.parametrize("mains", [[], [np.nan], [150], [150, 2000, 150]], ids=str)
def test_very_short_input(model, house, mains):
    watts = model.predict(nilm_tf.House(house.start, house.period, mains))
    np.testing.assert_allclose(watts.sum(axis=1, skipna=False), mains, rtol=1e-5)


def test_nothing_beyond_a_gap_changes_an_estimate(model, house):
    whole, alone = (model.predict(part, capped=False)["fridge"] for part in (house, house[100:]))
    np.testing.assert_allclose(whole[100:], alone, rtol=1e-4, atol=0.01)


def test_a_saved_model_gives_the_same_watts(model, house, tmp_path):
    model.save(tmp_path / "home.keras")
    loaded = nilm_tf.load(tmp_path / "home.keras")
    pd.testing.assert_frame_equal(*(each.predict(house, capped=False) for each in (loaded, model)), check_exact=True)
    assert loaded.card.history == model.card.history


def test_the_same_seed_gives_the_same_weights(model):
    # With another appliance trained first, where that must change nothing, so that the fridge runs on shared code.
    apart = isinstance(models.get(model.card.model).recipe, models.WindowRecipe)
    again = tiny.model(model.card.model, ["kettle"] * apart + ["fridge"]).fit(tiny.homes()[2], steps=tiny.STEPS)
    for first, second in zip(*(each.networks[-1].network.get_weights() for each in (model, again)), strict=True):
        np.testing.assert_array_equal(first, second)
