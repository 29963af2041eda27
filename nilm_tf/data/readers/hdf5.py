"""NILMTK's HDF5 files, read without NILMTK and without running anything pickled in them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, tzinfo
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tables

from nilm_tf.appliances import APPLIANCES, canonical_name
from nilm_tf.data.house import House
from nilm_tf.data.readers.account import Account
from nilm_tf.data.readers.channels import with_stand_ins
from nilm_tf.data.readers.grid import MAINS, Grid, Readings
from nilm_tf.data.readers.pickles import Inert, plain_data
from nilm_tf.data.readers.request import Request
from nilm_tf.data.readers.zones import zone_named
from nilm_tf.errors import NilmError

_ROWS = 2**20
DATA_SET_PERIODS = {"REDD": 3, "UK-DALE": 6, "REFIT": 8}
_POWER = {("power", "active"): "W", ("power", "apparent"): "VA"}


class _Rows(tables.Table):
    """A table opened without its search index. We only read it in order, and repacked files' indexes fail to load."""

    def _g_post_init_hook(self) -> None:
        self._flavor = "numpy"


def building_numbers(path: Path) -> list[int]:
    """The buildings in a file."""
    with _opened(path) as file:
        numbers = [int(match[1]) for name in file.root._v_groups if (match := re.fullmatch(r"building(\d+)", name))]
    if not numbers:
        raise NilmError("This HDF5 file has no /buildingN groups, so it is not NILMTK's. Export its table as CSV.")
    return sorted(numbers)


def read_building(path: Path, number: int, request: Request, account: Account) -> House:
    """One building. Only the meters asked for are read."""
    account.format = "NILMTK HDF5"
    with _opened(path) as file:
        building = file.root._v_groups[f"building{number}"]
        data_set, metadata = _attribute(file.root, "metadata") or {}, _attribute(building, "metadata") or {}
        groups = building._v_groups["elec"]._v_groups
        meters = {int(match[1]): groups[name] for name in groups if (match := re.fullmatch(r"meter(\d+)", name))}
        described = metadata.get("elec_meters", {})
        sites = [meter for meter in sorted(meters) if described.get(meter, {}).get("site_meter")]
        mains = _asked(request.mains, meters) or [one for one in sites if not described[one].get("disabled")] or sites
        if not mains:
            raise NilmError(f"Building {number} has no site meter. Give --mains one of {_listed(meters)}.")
        names = {meter: appliance_on_meter(meter, metadata.get("appliances", [])) for meter in sorted(meters)}
        names = with_stand_ins(names) if data_set.get("name") == "UK-DALE" else names

        zone = request.zone or _zone(metadata.get("timezone") or data_set.get("timezone"), meters[mains[0]])
        grid = Grid(
            request,
            account,
            zone,
            DATA_SET_PERIODS.get(data_set.get("name", "")),
            1 + sum(map(request.wants, names.values())),
        )
        for meter in mains:
            _add(grid, MAINS, meters[meter], account)
        for meter, name in names.items():
            if meter in mains:
                continue
            if meter in sites or described.get(meter, {}).get("disabled"):
                account.use(f"meter{meter}", "ignored", "disabled, or another measure of the whole home")
            elif request.wants(name):
                _add(grid, name, meters[meter], account)
            else:
                account.use(f"meter{meter}", "ignored", f"{name}, not asked for")
    return grid.house(f"house_{number}")


@contextmanager
def _opened(path: Path) -> Iterator[tables.File]:
    if tuple(map(int, re.findall(r"\d+", tables.__version__)[:2])) < (3, 12):
        raise NilmError(
            f"PyTables {tables.__version__} would run any code pickled in this file. Install tables>=3.12, or open "
            "a file that you trust with NILMTK and use the adapter in nilm_tf.integrations.nilmtk."
        )
    try:
        with tables.open_file(path, allow_pickle=False) as file:
            yield file
    except (tables.HDF5ExtError, tables.NodeError, LookupError, AttributeError, TypeError) as error:
        raise NilmError("It is damaged, or not laid out as NILMTK does. Convert or copy the data set again.") from error


def _attribute(node: tables.Node, name: str) -> Any:
    return plain_data(bytes(node._v_attrs[name])) if name in node._v_attrs else None


def _listed(meters: dict[int, tables.Group]) -> str:
    return ", ".join(f"meter{meter}" for meter in sorted(meters))


def _asked(names: tuple[str, ...], meters: dict[int, tables.Group]) -> list[int]:
    numbers = {spelling: meter for meter in meters for spelling in (str(meter), f"meter{meter}", f"meter_{meter}")}
    for name in names:
        if name.lower() not in numbers:
            raise NilmError(f"No meter is called {name!r}. Give --mains one of {_listed(meters)}.")
    return list(dict.fromkeys(numbers[name.lower()] for name in names))


def appliance_on_meter(meter: int, appliances: list[dict[str, Any]]) -> str:
    """A meter's name. One that several appliances share is named for the dominant one, unless two are well known."""
    on_meter = [one for one in appliances if meter in one.get("meters", ()) and isinstance(one.get("type"), str)]
    kinds = list(dict.fromkeys(canonical_name(one["type"]) for one in on_meter))
    dominant = [canonical_name(one["type"]) for one in on_meter if one.get("dominant_appliance")]
    name = dominant[0] if dominant and len(APPLIANCES.keys() & kinds) < 2 else "_".join(kinds)
    return f"meter_{meter}" if name in ("", "unknown", "time", MAINS) else name


def _zone(name: Any, meter: tables.Group) -> tzinfo:
    """The data set's zone, or else the one that pandas pickled with the index. The index itself is in UTC."""
    name = name or (_attribute(meter, "info") or {}).get("index", {}).get("tz")
    name = next(iter(name.arguments), None) if isinstance(name, Inert) else name
    return zone_named(name) if isinstance(name, str) else UTC


def _add(grid: Grid, channel: str, meter: tables.Group, account: Account) -> None:
    table = _Rows(meter, "table")
    columns = {
        tuple(column): (field, place)
        for field in table.dtype.names[1:]
        for place, column in enumerate(_attribute(table, f"{field}_kind") or ())
    }
    power = next((column for column in _POWER if column in columns), None)
    if power and grid.add(channel, partial(_chunks, table, *columns[power])):
        account.use(meter._v_name, *((MAINS, "") if channel == MAINS else ("appliance", channel)), _POWER[power])
    else:
        account.use(meter._v_name, "ignored", "no readings of active or apparent power")


def _chunks(table: tables.Table, field: str, place: int) -> Iterator[Readings]:
    kind = np.array(table.attrs.index_kind).astype(str).item()
    if not kind.startswith("datetime64"):
        raise NilmError(f"{table._v_pathname} is not indexed by time. Convert the data set again.")
    for first in range(0, table.nrows, _ROWS):
        rows = table.read(first, first + _ROWS)
        times = rows["index"].astype(kind if "[" in kind else "M8[ns]").astype("M8[ns]")
        watts = rows[field].reshape(len(rows), -1)[:, place].astype(np.float32)
        timed = ~np.isnat(times)
        yield times[timed].view(np.int64), watts[timed]
