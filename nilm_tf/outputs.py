"""One home's results as files: the table of estimates, and the report."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from nilm_tf.data.house import House
from nilm_tf.data.usage import usage
from nilm_tf.data.writing import write_table
from nilm_tf.disaggregator import Disaggregator
from nilm_tf.errors import NilmError
from nilm_tf.metrics import score_table

logger = logging.getLogger(__name__)


def write_estimates(
    model: Disaggregator, house: House, out: Path, report: Path | None = None, *, simulated: bool = False
) -> pd.DataFrame:
    """Write the mains and each estimate to `out`, and any report. Return each appliance's energy and cycles."""
    house = model.prepare(house)
    if np.isnan(house.mains).all():
        raise NilmError(f"{house.name} has no mains reading in this span. Check it with `nilm-tf inspect`.")
    estimates = model.predict(house)
    columns = {"mains": house.mains, **{name: watts.to_numpy() for name, watts in estimates.items()}}
    write_table(pd.DataFrame(columns, estimates.index, copy=False), out)
    if report:
        from nilm_tf.report import write_report  # Matplotlib is slow to import.

        card = model.card
        scores = score_table(house.appliances, estimates.drop(columns="other"))
        write_report(
            report,
            house,
            estimates,
            model_name=card.model,
            known_error=card.known_error,
            known_error_source=card.scores_source,
            scores=scores if len(scores) else None,
            notes=card.notes,
            simulated=simulated,
        )
    logger.info("Wrote %s%s.", out, f" and {report}" if report else "")
    return usage(estimates, house.period)


def format_usage(table: pd.DataFrame) -> str:
    """A table from `write_estimates`, for a terminal."""
    text = {
        "kWh": table["kwh"].map(lambda kwh: "unknown" if pd.isna(kwh) else f"{kwh:,.2f}"),
        "share": table["share"].map(lambda share: "" if pd.isna(share) else f"{share:.0%}"),
        "cycles": ["" if pd.isna(count) else f"{count:,}" for count in table["cycles"]],
    }
    return str(pd.DataFrame(text).rename_axis(None).to_string(col_space=8))
