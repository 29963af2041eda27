"""NILMTK's objects as houses, by the rules for its files."""

import logging
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from nilm_tf.data.house import House
from nilm_tf.data.readers.account import Account
from nilm_tf.data.readers.channels import with_stand_ins
from nilm_tf.data.readers.grid import MAINS, Grid, Readings
from nilm_tf.data.readers.hdf5 import DATA_SET_PERIODS, appliance_on_meter
from nilm_tf.data.readers.request import Names, Request
from nilm_tf.errors import NilmError

logger = logging.getLogger(__name__)

_CHUNK_ROWS = 2**20


def from_dataset(
    dataset: Any, period: int | None = None, *, houses: Iterable[int] | None = None, appliances: Names | None = None
) -> dict[int, House]:
    """The buildings of a `nilmtk.DataSet`, or those numbered in `houses`. See `from_building`."""
    numbers = sorted(dataset.buildings) if houses is None else list(houses)
    if missing := [number for number in numbers if number not in dataset.buildings]:
        raise NilmError(f"The data set has no building {missing[0]}. Choose from {sorted(dataset.buildings)}.")
    return {number: from_building(dataset.buildings[number], period, appliances=appliances) for number in numbers}


def from_building(building: Any, period: int | None = None, *, appliances: Names | None = None) -> House:
    """A `nilmtk.Building` within its data set's window, resampled from each meter's own readings.

    Args:
        building: The building. Its site meters sum to the mains, as do the meters of one appliance.
        period: Seconds per sample. By default, the one that suits the data set.
        appliances: Read only these submeters.
    """
    name, data_set = f"house_{building.identifier.instance}", building.identifier.dataset
    meters = {meter.instance(): meter for meter in _meters(building.elec)}
    sites = [meter for meter in meters.values() if meter.is_site_meter()]
    opening = next((chunk for meter in sites for chunk in _power(meter)), None)
    if opening is None:
        raise NilmError(f"{name} has no site meter with readings. Choose another building, or widen set_window().")
    names = {
        number: appliance_on_meter(number, [appliance.metadata for appliance in meter.appliances])
        for number, meter in sorted(meters.items())
        if not meter.is_site_meter()
    }
    request, account = Request.of(period, appliances=appliances), Account()
    names = with_stand_ins(names) if data_set == "UK-DALE" else names
    wanted = {number: appliance for number, appliance in names.items() if request.wants(appliance)}
    grid = Grid(request, account, opening.index.tz, DATA_SET_PERIODS.get(data_set), 1 + len(wanted))
    for meter in sites:
        grid.add(MAINS, partial(_readings, meter))
    for number, appliance in wanted.items():
        grid.add(appliance, partial(_readings, meters[number]))
    house = grid.house(name)
    for warning in account.warnings():
        logger.warning("%s: %s", name, warning)
    return house


def _meters(group: Any) -> Iterator[Any]:
    """A group's enabled meters. NILMTK's own sum of a group counts an unknown leg as zero, so each is read alone."""
    for member in group.meters:
        yield from _meters(member) if hasattr(member, "meters") else [member]


def _power(meter: Any) -> Iterator[pd.Series]:
    for kind in [kind for kind in ("active", "apparent") if ("power", kind) in meter.available_columns()][:1]:
        yield from (chunk for chunk in meter.power_series(ac_type=kind, chunksize=_CHUNK_ROWS) if len(chunk))


def _readings(meter: Any) -> Iterator[Readings]:
    for chunk in _power(meter):
        yield chunk.index.as_unit("ns").asi8, chunk.to_numpy(np.float32)
