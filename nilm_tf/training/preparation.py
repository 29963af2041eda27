"""Making a job of what was asked, and checking before any training starts that the houses can teach it."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from nilm_tf.appliances import APPLIANCES, canonical_name, lookup
from nilm_tf.data.activations import find_activations
from nilm_tf.data.house import House
from nilm_tf.data.intake import check_resolution, loads_only
from nilm_tf.data.splitting import split, usable
from nilm_tf.errors import NilmError

logger = logging.getLogger(__name__)

_COARSEST_SECONDS = 300
_FEW_ACTIVATIONS = 5
_FEWEST_SAMPLES = 100
_RESERVED = ("time", "mains", "other")


def at_period(houses: Sequence[House], period: int, max_period: float | None) -> list[House]:
    """The houses on the grid that they train on. One too coarse for `max_period`, or for any model, is refused."""
    for house in houses:
        check_resolution(house, max_period or _COARSEST_SECONDS)
    if period > _COARSEST_SECONDS:
        raise NilmError(f"A period of {period} s is too coarse for any model. Give at most {_COARSEST_SECONDS} s.")
    return [loads_only(house.resample(period)) for house in houses]


def with_submeters(houses: list[House], names: Sequence[str]) -> list[House]:
    """The houses that meter any of these, or of the usual five. The others must not set the model's period."""
    kept = [house for house in houses if usable(house, [*names, *APPLIANCES]).any()]
    for house in houses:
        if kept and house not in kept:
            logger.warning("Warning: %s is left out, since it has no submeter to learn from.", house.name)
    return kept or houses


def with_estimates(houses: list[House], names: Sequence[str], predict: Callable[[House], pd.DataFrame]) -> list[House]:
    """The houses with a model's estimates in place of missing submeters, so that fine-tuning does not forget them."""
    missing = [name for name in names if not _metered(houses, name)]
    if not missing:
        return houses
    return [replace(each, appliances={**each.appliances, **dict(predict(each)[missing].items())}) for each in houses]


def _metered(houses: Sequence[House], name: str) -> bool:
    return any(usable(house, [name]).any() for house in houses)


def choose_appliances(
    asked: Iterable[str] | None, houses: Sequence[House], known: Sequence[str] = ()
) -> tuple[str, ...]:
    """The appliances to train: those asked for, or else `known` and those of the usual five that are metered."""
    metered = list(dict.fromkeys(name for house in houses for name in house.appliances if name not in _RESERVED))
    if not metered:
        raise NilmError(
            "Training needs submeters, and this data has only the mains. Add a column for each appliance, "
            "or use the preset: `nilm-tf disaggregate` needs no training."
        )
    offer = f"The data has: {', '.join(metered)}."
    if asked is None:
        return _default_appliances(houses, known, offer)
    chosen = tuple(dict.fromkeys(name if name in metered else canonical_name(name) for name in asked))
    if not chosen:
        raise NilmError(f"No appliance was named. {offer}")
    for name in chosen:
        if name not in metered and name not in known:
            raise NilmError(f"There is no submeter for {name!r}. {offer} Choose from those with --appliances.")
        if name not in known and not _metered(houses, name):
            raise NilmError(
                f"The readings of {name} and of the mains do not overlap in time. "
                "Check their clocks with `nilm-tf inspect`, or leave it out of --appliances."
            )
    if dropped := [name for name in known if name not in chosen]:
        logger.info("The new model will not estimate %s. To keep them, add them to --appliances.", ", ".join(dropped))
    return chosen


def _default_appliances(houses: Sequence[House], known: Sequence[str], offer: str) -> tuple[str, ...]:
    candidates = dict.fromkeys([*known, *APPLIANCES])
    samples = {name: sum(int(usable(house, [name]).sum()) for house in houses) for name in candidates}
    if not any(samples.values()):
        raise NilmError(
            f"None of {', '.join(candidates)} has readings that overlap the mains. "
            f"Name others with --appliances. {offer}"
        )
    # One dead or new plug must not stop the others.
    scant = [name for name, count in samples.items() if 0 < count < 2 * _FEWEST_SAMPLES < max(samples.values()) / 2]
    if skipped := [name for name in scant if name not in known]:
        logger.warning("Warning: too few readings to train %s, so left out.", ", ".join(skipped))
    return tuple(name for name in candidates if name in known or (samples[name] and name not in scant))


def count_activations(houses: Sequence[House], appliances: Sequence[str]) -> dict[str, int]:
    """Each metered appliance's activations in the training part. Too little data is refused, or warned of."""
    counts = {}
    for name in (name for name in appliances if _metered(houses, name)):
        training, _ = split(houses, [name])
        series = [np.where(np.isnan(house.mains), np.nan, house.appliances[name]) for house in training]
        samples = sum(int(np.isfinite(watts).sum()) for watts in series)
        if samples < _FEWEST_SAMPLES:
            raise NilmError(f"Too little data for {name}: {samples} training samples. Give at least a day's recording.")
        if sum(float(np.nansum(watts)) for watts in series) < -samples:
            raise NilmError(
                f"{name} is negative on average, as from a clamp that faces the wrong way. Change its sign."
            )
        counts[name] = sum(len(find_activations(watts, houses[0].period, lookup(name))) for watts in series)
    logger.info("Activations to train on: %s.", ", ".join(f"{name} {count}" for name, count in counts.items()))
    for name, count in counts.items():
        if count < _FEW_ACTIVATIONS:
            logger.warning("Warning: %s has only %d activation(s); do not expect good estimates of it.", name, count)
    return counts
