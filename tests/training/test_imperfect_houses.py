from dataclasses import replace

import numpy as np
import pytest

import nilm_tf
from nilm_tf import Disaggregator, NilmError
from tests import tiny


def with_plugs(**plugs):
    house = tiny.homes()[2]
    return replace(house, appliances={"fridge": house.appliances["fridge"], **plugs})


def small(**options):
    return Disaggregator("s2p", sizes=tiny.SIZES["s2p"], recipe=tiny.recipe("s2p"), **options)


def test_a_house_without_submeters_does_not_set_the_period(caplog):
    coarse = replace(tiny.homes()[1], appliances={}).resample(300)
    card = small().fit([with_plugs(), coarse], steps=1).card
    assert (card.period, card.max_period) == (30, 30)
    assert "is left out" in caplog.text


@pytest.mark.parametrize("readings", [0, 1, 60])
def test_a_dead_or_new_plug_does_not_stop_the_others(readings):
    kettle = np.where(np.arange(2880) < readings, 0, np.nan)
    assert small().fit(with_plugs(kettle=kettle), steps=1).card.appliances == ["fridge"]


def test_reversed_clamps_are_named():
    house = with_plugs()
    with pytest.raises(NilmError, match="fridge is negative"):
        small().fit(replace(house, appliances={"fridge": -house.appliances["fridge"]}), steps=1)
    with pytest.raises(NilmError, match="negative day and night"):
        nilm_tf.load("uk").predict(replace(house, mains=-np.nan_to_num(house.mains, nan=100)))


def test_a_model_of_only_custom_appliances_is_fine_tuned_by_default():
    house = replace(with_plugs(), appliances={"pump": tiny.homes()[2].appliances["fridge"]})
    start = small(appliances=["pump"]).fit(house, steps=1)
    assert Disaggregator(start_from=start).fit(house, steps=1).card.appliances == ["pump"]


def test_fitting_the_loaded_preset_fine_tunes_it_and_keeps_its_credit():
    house, model = with_plugs(kettle=np.full(2880, np.nan)), nilm_tf.load("uk")
    before, notes = model.predict(house), model.card.notes
    model.fit(house, steps=1)
    assert (model.predict(house) - before).abs().mean().max() < 10
    assert model.card.notes == notes
    assert any("CC BY" in note for note in notes)
