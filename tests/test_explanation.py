import numpy as np
import pandas as pd
import pytest

import nilm_tf


@pytest.fixture(scope="module")
def house():
    return nilm_tf.simulate(1, days=1, period=30, gaps_per_day=0)[1]


@pytest.fixture(scope="module")
def model(house):
    sizes = {"window": 9, "units": 4, "attention_units": 4, "dense_units": 4}
    return nilm_tf.Disaggregator("s2p_self_attention", ["kettle"], sizes=sizes).fit(house, steps=1)


def test_the_window_is_centred_on_the_moment(model, house):
    seen = nilm_tf.explain(model, house, "kettle", house.index[100].tz_localize(None) + pd.Timedelta(seconds=29))
    np.testing.assert_array_equal(seen.window, house.mains[96:105])
    assert seen.attention.sum() == pytest.approx(1, abs=1e-5)
    assert (seen.attention.shape, seen.self_attention.shape, seen.time2vector.shape) == ((9,), (1, 9, 9), (9, 2))


def test_mistakes(model, house):
    with pytest.raises(nilm_tf.NilmError, match="unknown at 1999"):
        nilm_tf.explain(model, house, "kettle", "1999-01-01")
    with pytest.raises(nilm_tf.NilmError, match="Choose from: kettle"):
        nilm_tf.explain(model, house, "fridge", house.start)
    with pytest.raises(nilm_tf.NilmError, match="no attention"):
        nilm_tf.explain(nilm_tf.load("uk"), house, "fridge", house.start)
