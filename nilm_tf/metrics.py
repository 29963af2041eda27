"""Scores of an estimate against a submeter.

Samples where either series is unknown are left out, sums are in float64, and an undefined score is NaN.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import pandas as pd

from nilm_tf.appliances import Appliance, lookup
from nilm_tf.errors import NilmError

Columns: TypeAlias = Mapping[str, npt.ArrayLike] | pd.DataFrame

# Each column's heading and format, for every place that shows scores to people.
SHOWN = {
    "mae": ("MAE (W)", ".1f"),
    "zero_mae": ("Always-zero MAE (W)", ".1f"),
    "sae": ("SAE", ".2f"),
    "mr": ("Match rate", ".2f"),
    "f1": ("On/off F1", ".2f"),
    "on_watts": ("On at (W)", "g"),
    "energy_precision": ("Energy precision", ".2f"),
    "energy_recall": ("Energy recall", ".2f"),
    "energy_f1": ("Energy F1", ".2f"),
    "balanced_accuracy": ("Balanced accuracy", ".2f"),
    "mcc": ("MCC", ".2f"),
    "samples": ("Samples", ",.0f"),
}
COLUMNS = (*SHOWN, "constant", "tp_watts", "fp_watts", "fn_watts", "tn_watts")


@dataclass(frozen=True)
class EnergyConfusion:
    """The energy confusion matrix of Bao et al. (2018). Each cell is a sum of watts over samples."""

    tp: float
    fp: float
    fn: float
    tn: float

    @property
    def precision(self) -> float:
        """The share of the estimated energy that was really used."""
        return _ratio(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float:
        """The share of the energy used that was found."""
        return _ratio(self.tp, self.tp + self.fn)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall; 0 when no energy matches."""
        return _ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    @property
    def match_rate(self) -> float:
        """The energy that both series hold, over the energy that either holds."""
        return _ratio(self.tp, self.tp + self.fp + self.fn)

    @property
    def balanced_accuracy(self) -> float:
        """The mean of recall and specificity."""
        return (self.recall + _ratio(self.tn, self.tn + self.fp)) / 2

    @property
    def mcc(self) -> float:
        """Matthews' correlation coefficient."""
        margins = (self.tp + self.fp) * (self.tp + self.fn) * (self.tn + self.fp) * (self.tn + self.fn)
        return _ratio(self.tp * self.tn - self.fp * self.fn, math.sqrt(margins))


def mae(truth: npt.ArrayLike, estimate: npt.ArrayLike) -> float:
    """Mean absolute error, in watts."""
    true, estimated = _known(truth, estimate)
    return _ratio(np.abs(estimated - true).sum(), len(true))


def sae(truth: npt.ArrayLike, estimate: npt.ArrayLike) -> float:
    """Signal aggregate error: the error of the total energy, relative to the true total."""
    true, estimated = _known(truth, estimate)
    return _ratio(abs(estimated.sum() - true.sum()), true.sum())


def match_rate(truth: npt.ArrayLike, estimate: npt.ArrayLike) -> float:
    """Equation 7 of Yang et al. (2021): the sum of minima over the sum of maxima. 1 is perfect."""
    return energy_confusion(truth, estimate, max_watts=0).match_rate


def on_off_f1(truth: npt.ArrayLike, estimate: npt.ArrayLike, on_watts: float) -> float:
    """F1 of the samples at or above `on_watts`."""
    truly_on, called_on = (watts >= on_watts for watts in _known(truth, estimate))
    return _ratio(2 * (truly_on & called_on).sum(), truly_on.sum() + called_on.sum())


def energy_confusion(truth: npt.ArrayLike, estimate: npt.ArrayLike, max_watts: float) -> EnergyConfusion:
    """The energy confusion matrix under the load limit `max_watts`.

    Negative watts count as 0. A sample above the limit adds nothing to TN, where the paper's formula would subtract.
    """
    true, estimated = (np.maximum(watts, 0) for watts in _known(truth, estimate))
    shared = np.minimum(true, estimated)
    return EnergyConfusion(
        tp=float(shared.sum()),
        fp=float((estimated - shared).sum()),
        fn=float((true - shared).sum()),
        tn=float(np.maximum(max_watts - np.maximum(true, estimated), 0).sum()),
    )


def score(truth: npt.ArrayLike, estimate: npt.ArrayLike, appliance: Appliance) -> dict[str, Any]:
    """Every score of one appliance, keyed by `COLUMNS`. The confusion cells are in mean watts per sample."""
    true, estimated = _known(truth, estimate)
    energy = energy_confusion(true, estimated, appliance.max_watts)
    return {
        "mae": mae(true, estimated),
        "zero_mae": _ratio(np.abs(true).sum(), len(true)),
        "sae": sae(true, estimated),
        "mr": energy.match_rate,
        "f1": on_off_f1(true, estimated, appliance.on_watts),
        "on_watts": float(appliance.on_watts),
        "energy_precision": energy.precision,
        "energy_recall": energy.recall,
        "energy_f1": energy.f1,
        "balanced_accuracy": energy.balanced_accuracy,
        "mcc": energy.mcc,
        "samples": len(true),
        # Overlap merging leaves rounding noise on a constant, so exact equality would miss it.
        "constant": len(true) > 1 and bool(np.ptp(estimated) < 0.01),
        **{f"{cell}_watts": _ratio(watts, len(true)) for cell, watts in vars(energy).items()},
    }


def score_table(truths: Columns, estimates: Columns) -> pd.DataFrame:
    """A row of scores for each estimated appliance that has a truth, indexed by appliance."""
    names = [name for name in estimates if name in truths]
    rows = [score(truths[name], estimates[name], lookup(name)) for name in names]
    return pd.DataFrame(rows, index=pd.Index(names, name="appliance"), columns=COLUMNS)


def score_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The table's rows as plain values for JSON, with None where a score is undefined."""
    return [
        {key: None if isinstance(value, float) and not math.isfinite(value) else value for key, value in row.items()}
        for row in table.reset_index().to_dict("records")
    ]


def score_cells(table: pd.DataFrame) -> pd.DataFrame:
    """The table as text under readable headings, with "undefined" for NaN."""
    cells = {
        heading: ["undefined" if pd.isna(value) else format(value, spec) for value in table[column]]
        for column, (heading, spec) in SHOWN.items()
        if column in table
    }
    return pd.DataFrame(cells, index=table.index)


def score_warnings(table: pd.DataFrame) -> list[str]:
    """A sentence for each appliance whose scores could be mistaken for success."""
    warnings = []
    for name, row in table.iterrows():
        if row.get("samples") == 0:
            warnings.append(f"{name}: no sample has both a reading and an estimate.")
        elif row.get("constant"):
            warnings.append(f"{name}: the estimate is constant, so it found nothing.")
        elif row.get("mae", math.nan) >= row.get("zero_mae", math.nan):
            warnings.append(f"{name}: the MAE is no better than always answering zero.")
    return warnings


def format_scores(table: pd.DataFrame) -> str:
    """The table for a terminal: a column per appliance, then the always-zero baseline and any warnings."""
    if table.empty:
        return "No appliance has both a submeter and an estimate."
    lines = [
        score_cells(table).T.rename_axis(columns=None).to_string(),
        "",
        "Always-zero has SAE 1, balanced accuracy 0.5, and match rate and F1 0, wherever the appliance ran.",
        *score_warnings(table),
    ]
    return "\n".join(lines)


def _known(truth: npt.ArrayLike, estimate: npt.ArrayLike) -> tuple[npt.NDArray[np.float64], npt.NDArray[np.float64]]:
    true, estimated = np.asarray(truth, np.float64), np.asarray(estimate, np.float64)
    if true.shape != estimated.shape:
        raise NilmError(
            f"The truth has shape {true.shape} and the estimate {estimated.shape}. Give both on the same time grid."
        )
    known = ~(np.isnan(true) | np.isnan(estimated))
    return (true.ravel(), estimated.ravel()) if known.all() else (true[known], estimated[known])


def _ratio(numerator: float, denominator: float) -> float:
    return float(numerator) / float(denominator) if denominator > 0 else math.nan
