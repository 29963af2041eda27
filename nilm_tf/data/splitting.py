"""Holding out the end of each house for validation."""

from collections.abc import Sequence

import numpy as np

from nilm_tf.data.house import House

VALIDATION_SHARE = 0.1


def usable(house: House, appliances: Sequence[str]) -> np.ndarray:
    """Where the mains and at least one of the appliances are known."""
    metered = np.zeros(len(house), bool)
    for name in house.appliances.keys() & set(appliances):
        metered |= ~np.isnan(house.appliances[name])
    return metered & ~np.isnan(house.mains)


def split(houses: Sequence[House], appliances: Sequence[str]) -> tuple[list[House], list[House]]:
    """Training and validation parts: the last tenth of each house's usable samples validates.

    The parts are separate houses, so no window holds samples of both.
    """
    training, validation = [], []
    for house in houses:
        positions = np.flatnonzero(usable(house, appliances))
        if len(positions) > 1:
            boundary = int(positions[int(len(positions) * (1 - VALIDATION_SHARE))])
            training.append(house[:boundary])
            validation.append(house[boundary:])
    return training, validation
