import json
import math

import numpy as np
import pandas as pd
import pytest

from nilm_tf import metrics
from nilm_tf.appliances import Appliance, lookup
from nilm_tf.errors import NilmError

TRUTH = [0, 100, 200, 0, np.nan, 50]
ESTIMATE = [20, 60, 250, 0, 999, np.nan]
PUMP = Appliance("pump", on_watts=100, max_watts=300)


def test_every_score_matches_a_worked_example():
    assert metrics.score(TRUTH, ESTIMATE, PUMP) == pytest.approx(
        {
            "mae": 110 / 4,
            "zero_mae": 300 / 4,
            "sae": 30 / 300,
            "mr": 260 / 370,
            "f1": 2 / 3,
            "on_watts": 100,
            "energy_precision": 260 / 330,
            "energy_recall": 260 / 300,
            "energy_f1": 520 / 630,
            "balanced_accuracy": (260 / 300 + 830 / 900) / 2,
            "mcc": (260 * 830 - 70 * 40) / math.sqrt(330 * 300 * 900 * 870),
            "samples": 4,
            "constant": False,
            "tp_watts": 260 / 4,
            "fp_watts": 70 / 4,
            "fn_watts": 40 / 4,
            "tn_watts": 830 / 4,
        }
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_papers_identities_hold(seed):
    truth, estimate = np.random.default_rng(seed).uniform(0, 300, (2, 500))
    scores = metrics.score(truth, estimate, PUMP)
    rate = np.minimum(truth, estimate).sum() / np.maximum(truth, estimate).sum()
    assert metrics.match_rate(truth, estimate) == pytest.approx(rate)
    assert scores["energy_f1"] == pytest.approx(2 * rate / (1 + rate))
    assert scores["fp_watts"] + scores["fn_watts"] == pytest.approx(scores["mae"])
    assert sum(scores[f"{cell}_watts"] for cell in ("tp", "fp", "fn", "tn")) == pytest.approx(300)


def test_mcc_of_two_level_series_is_their_correlation():
    truth, estimate = 300.0 * (np.random.default_rng(0).random((2, 200)) < 0.3)
    assert metrics.energy_confusion(truth, estimate, 300).mcc == pytest.approx(np.corrcoef(truth, estimate)[0, 1])


def test_no_cell_is_negative_above_the_limit_or_below_zero():
    assert metrics.energy_confusion([900, -5], [800, -1], 300) == metrics.EnergyConfusion(800, 0, 100, 300)


def test_float32_series_are_summed_in_float64():
    truth = np.r_[2.0**26, np.ones(3)].astype(np.float32)
    assert metrics.mae(truth, np.zeros(4, np.float32)) == (2**26 + 3) / 4


def test_always_zero_is_called_out_and_scores_what_the_footnote_says():
    table = metrics.score_table({"fridge": [0, 100, 100]}, {"fridge": [0, 0, 0]})
    row = table.loc["fridge"]
    assert (row.sae, row.balanced_accuracy, row.mr, row.f1, row.energy_f1) == (1, 0.5, 0, 0, 0)
    assert row.mae == row.zero_mae
    assert "fridge: the estimate is constant" in metrics.format_scores(table)


def test_an_estimate_worse_than_zero_is_called_out():
    table = metrics.score_table({"fridge": [0, 100], "kettle": [0, 100]}, {"fridge": [100, 0], "kettle": [0, 90]})
    assert metrics.score_warnings(table) == ["fridge: the MAE is no better than always answering zero."]


@pytest.mark.filterwarnings("error")
def test_undefined_scores_are_nan_then_words_or_null():
    table = metrics.score_table({"kettle": [0, 0], "fridge": [np.nan] * 2}, {"kettle": [0, 5], "fridge": [1, 2]})
    assert table.loc["kettle", ["sae", "f1", "energy_recall", "mcc"]].isna().all()
    text = metrics.format_scores(table)
    assert "undefined" in text and "nan" not in text.lower()
    assert "fridge: no sample" in text
    kettle, fridge = json.loads(json.dumps(metrics.score_records(table), allow_nan=False))
    assert (kettle["appliance"], kettle["mae"], kettle["sae"], kettle["constant"]) == ("kettle", 2.5, None, False)
    assert (fridge["samples"], fridge["mae"]) == (0, None)


def test_a_table_scores_the_appliances_that_both_sides_have():
    estimates = pd.DataFrame({"kettle": [0, 2500], "fridge": [1, 2], "other": [5, 5]})
    table = metrics.score_table({"kettle": [0, 2400], "toaster": [0, 0]}, estimates)
    assert list(table.index) == ["kettle"]
    assert table.loc["kettle", "on_watts"] == lookup("kettle").on_watts
    assert metrics.format_scores(metrics.score_table({}, estimates)).startswith("No appliance")


def test_series_of_different_shapes_are_refused_rather_than_broadcast():
    with pytest.raises(NilmError, match="same time grid"):
        metrics.mae(np.zeros(3), np.zeros((3, 1)))
