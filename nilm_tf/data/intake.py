"""What a model does to any data before it trains on it or estimates from it."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from nilm_tf.data.house import House
from nilm_tf.data.solar import hidden_by_generation
from nilm_tf.errors import NilmError

logger = logging.getLogger(__name__)

Home: TypeAlias = House | pd.Series | pd.DataFrame
Homes: TypeAlias = Home | Iterable[Home] | Mapping[object, Home]

# Meters' intervals jitter, so data is too coarse only when it is clearly past the limit.
_INTERVAL_TOLERANCE = 1.1
_ZERO_ERROR_WATTS = 10


def as_house(data: object, period: int | None) -> House:
    """A house as it is, or timed readings on a grid of `period`."""
    if isinstance(data, House):
        return data
    if not isinstance(data, pd.Series | pd.DataFrame):
        raise NilmError(
            f"Expected a House, or a pandas Series indexed by time, not {type(data).__name__}. "
            "For a file, use one of the houses that nilm_tf.read returns."
        )
    return House.from_pandas(data, period)


def as_houses(data: Homes, period: int | None) -> list[House]:
    """One home, several, or a mapping of them, as a list."""
    several = isinstance(data, Iterable) and not isinstance(data, Home | str | Path | np.ndarray)
    homes = data.values() if isinstance(data, Mapping) else data if several else [data]
    houses = [as_house(home, period) for home in homes]  # type: ignore[union-attr]
    if not houses:
        raise NilmError("No house was given. Pass at least one.")
    return houses


def check_resolution(house: House, limit: float) -> None:
    """Refuse a house whose readings are more than `limit` seconds apart."""
    if house.resolution > limit * _INTERVAL_TOLERANCE:
        raise NilmError(
            f"{house.name} is too coarse: it has a reading every {house.resolution:g} s, and the limit is {limit:g} s. "
            "Log the meter more often, or train a model at a period that suits the data."
        )


def loads_only(house: House) -> House:
    """The house with its mains unknown where generation hides the loads, and a clamp's zero error raised to 0 W."""
    if not (house.mains < 0).any():
        return house
    hidden = hidden_by_generation(house)
    exporting = (house.mains < -_ZERO_ERROR_WATTS).sum()
    # No sun shines for this long without a night.
    if exporting * house.period > 20 * 3600 and (house.mains > 0).sum() < 0.01 * exporting:
        raise NilmError(
            f"The mains of {house.name} is negative day and night, as from a clamp that faces the wrong way. "
            "Change its sign."
        )
    if hidden.any():
        hours = hidden.sum() * house.period / 3600
        logger.warning("%s: %.1f hours are left unknown, because solar generation hides the loads.", house.name, hours)
    return replace(house, mains=np.where(hidden, np.float32(np.nan), np.maximum(house.mains, 0)))
