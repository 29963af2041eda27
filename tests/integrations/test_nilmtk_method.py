"""The adapter against the calls that NILMTK's `API` makes. These need no NILMTK."""

import numpy as np
import pandas as pd
import pytest

from nilm_tf import Disaggregator, NilmError
from nilm_tf.integrations.nilmtk import NilmtkMethod
from tests.untrained import rough_mains, untrained


def frame(watts, start="2026-01-15", period=30):
    index = pd.date_range(start, periods=len(watts), freq=f"{period}s", tz="US/Eastern")
    return pd.DataFrame({("power", "active"): watts}, index)


def test_chunks_are_joined_into_their_buildings_and_trained_on_once(monkeypatch):
    calls = []
    monkeypatch.setattr(Disaggregator, "fit", lambda model, houses, **limits: calls.append((houses, limits)))
    watts, method = rough_mains(300), NilmtkMethod("gated", steps=7)
    whole = frame(watts).drop(frame(watts).index[120:130])
    chunks = [whole[:101], whole[100:200], whole[:0], whole[200:], whole[:50]]
    for epoch in (0, 1):
        for chunk in chunks:
            method.partial_fit([chunk], [("dish washer", [chunk / 2]), ("fridge", [pd.DataFrame()])], epoch)
    assert method.chunk_wise_training and not calls
    assert method.model.appliances == method.model.appliances == ["dishwasher", "fridge"]

    ((houses, limits),) = calls
    watts[120:130] = np.nan
    assert [len(house) for house in houses] == [300, 50] and limits["steps"] == 7
    assert (houses[0].start, houses[0].period) == (whole.index[0], 30)
    np.testing.assert_array_equal(houses[0].mains, watts)
    np.testing.assert_array_equal(houses[0].appliances["dishwasher"], watts / 2)
    assert np.isnan(houses[0].appliances["fridge"]).all()


@pytest.mark.parametrize("period", [6, 30, 60])
def test_a_trained_model_answers_on_the_index_that_it_is_given(period):
    model = untrained("gated", ("fridge", "washing_machine"))
    method = NilmtkMethod(model)
    method.partial_fit([], [("washing machine", [])])
    mains = frame(rough_mains(400), period=period)
    mains.iloc[100:160] = np.nan
    holed, empty = method.disaggregate_chunk([mains.dropna(), mains[:0]])

    predicted = model.predict(mains.iloc[:, 0])["washing_machine"]
    expected = predicted.resample("60s").mean() if period == 60 else predicted.reindex(mains.index, method="ffill")
    assert list(holed) == list(empty) == ["washing machine"] and holed.index.equals(mains.dropna().index)
    np.testing.assert_allclose(holed["washing machine"], expected[holed.index], atol=0.02)


def test_samples_hidden_by_solar_count_as_zero_with_a_warning(caplog):
    mains = frame(rough_mains(50))
    mains.iloc[10], mains.iloc[20] = -500, np.nan
    (watts,) = NilmtkMethod(untrained("gated")).disaggregate_chunk([mains])
    assert watts["fridge"].iloc[10] == 0 and np.isnan(watts["fridge"].iloc[20]) and "0 W" in caplog.text


def test_mistakes_are_named():
    with pytest.raises(NilmError, match="no 'kettle'"):
        NilmtkMethod(untrained("gated")).partial_fit([], [("kettle", [])])
    with pytest.raises(NilmError, match="no training data"):
        NilmtkMethod("gated").partial_fit([frame([])], [("kettle", [frame([])])])
