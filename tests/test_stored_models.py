"""Files that a release wrote must give the same watts in every later one. Never regenerate them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nilm_tf

STORED = Path(__file__).parent / "stored"
EXPECTED = pd.read_csv(STORED / "format_1.csv", index_col="time", parse_dates=True)


@pytest.mark.parametrize("name", EXPECTED.columns.drop("mains"))
def test_format_1(name):
    model = nilm_tf.load(STORED / f"format_1_{name}.keras")
    assert (model.card.model, model.card.period, model.card.appliances) == (name, 30, ["fridge"])
    assert EXPECTED[name].std() > 0.5
    np.testing.assert_allclose(model.predict(EXPECTED["mains"], capped=False)["fridge"], EXPECTED[name], atol=0.02)
