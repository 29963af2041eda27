"""Scoring estimates against the submeters of one or more houses."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from nilm_tf.data.house import House, Watts
from nilm_tf.data.splitting import usable
from nilm_tf.errors import NilmError
from nilm_tf.metrics import score_table

logger = logging.getLogger(__name__)


def check_scorable(houses: Sequence[House], appliances: Sequence[str]) -> None:
    """Name each appliance that cannot be scored, with the span that it does have. If none can, refuse."""
    faults = {name: _fault(houses, name) for name in appliances if not any(usable(h, [name]).any() for h in houses)}
    if len(faults) == len(appliances):
        raise NilmError(
            f"Scoring needs a submeter that overlaps the mains, but {'; '.join(faults.values())}. "
            "For estimates without scores, use `nilm-tf disaggregate`."
        )
    for fault in faults.values():
        logger.warning("Not scored: %s.", fault)


def _fault(houses: Sequence[House], name: str) -> str:
    metered = [house for house in houses if name in house.appliances]
    if not metered:
        return f"{name} has no submeter"
    house = next((house for house in metered if not np.isnan(house.appliances[name]).all()), None)
    if house is None:
        return f"{name} has no readings in this span"
    return f"{name} has readings {_span(house, house.appliances[name])}, and the mains {_span(house, house.mains)}"


def _span(house: House, watts: Watts) -> str:
    known = np.flatnonzero(~np.isnan(watts))
    if not len(known):
        return "has none"
    part = house[known[0] : known[-1] + 1]
    return f"from {part.start} to {part.end}"


def score_houses(results: Sequence[tuple[House, pd.DataFrame]]) -> pd.DataFrame:
    """One score table over all the houses' samples, with a row for each estimated appliance that has a submeter."""
    truths, estimates = {}, {}
    for name in results[0][1].columns.drop("other"):
        if metered := [(house, watts) for house, watts in results if name in house.appliances]:
            truths[name] = np.concatenate([house.appliances[name] for house, _ in metered])
            estimates[name] = np.concatenate([watts[name] for _, watts in metered])
    return score_table(truths, estimates)
