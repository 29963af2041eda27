"""Every kind of machine that can be drawn."""

from collections.abc import Callable

from numpy.random import Generator

from nilm_tf.data.simulator.device import Device
from nilm_tf.data.simulator.dishwashers import dishwasher
from nilm_tf.data.simulator.kitchen import fridge, kettle, microwave
from nilm_tf.data.simulator.other_loads import OTHER_LOADS
from nilm_tf.data.simulator.washers import washing_machine
from nilm_tf.errors import NilmError

_TARGETS = {maker.__name__: maker for maker in (kettle, microwave, fridge, dishwasher, washing_machine)}
_MAKERS: dict[str, Callable[[Generator, str], Device]] = {**_TARGETS, **OTHER_LOADS}

TARGET_KINDS = tuple(_TARGETS)
OTHER_KINDS = tuple(OTHER_LOADS)
REGIONS = ("uk", "us")


def draw_device(kind: str, rng: Generator, region: str = "uk") -> Device:
    """One household's machine of a kind in `TARGET_KINDS` or `OTHER_KINDS`, as sold in `region`."""
    check_region(region)
    if kind not in _MAKERS:
        raise NilmError(f"The simulator has no {kind!r}. Choose from {', '.join(_MAKERS)}.")
    return _MAKERS[kind](rng, region)


def check_region(region: str) -> None:
    """Refuse a region whose machines the simulator does not know."""
    if region not in REGIONS:
        raise NilmError(f"The simulator has no region {region!r}. Choose {' or '.join(REGIONS)}.")
