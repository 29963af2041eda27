"""Scoring estimates against the submeters of one or more houses."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from nilm_tf.data.house import House
from nilm_tf.metrics import score_table

logger = logging.getLogger(__name__)


def score_houses(results: Sequence[tuple[House, pd.DataFrame]], quiet: bool = False) -> pd.DataFrame:
    """One score table over all the houses' samples. An appliance that cannot be scored is named, unless `quiet`."""
    truths, estimates = {}, {}
    for name in results[0][1].columns.drop("other"):
        metered = [(house, watts) for house, watts in results if name in house.appliances]
        if metered:
            truths[name] = np.concatenate([house.appliances[name] for house, _ in metered])
            estimates[name] = np.concatenate([watts[name] for _, watts in metered])
        elif not quiet:
            logger.warning("%s has no submeter, so it is not scored.", name)
    return score_table(truths, estimates)
