import datetime
import os
import pickle
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
import tables

from nilm_tf import NilmError, read

T0 = 1771574400
ACTIVE, APPARENT, VOLTS = ("power", "active"), ("power", "apparent"), ("voltage", "")
METERS = {
    1: {APPARENT: 990},
    2: {ACTIVE: 70},
    3: {ACTIVE: 500},
    4: {VOLTS: 240, APPARENT: 950, ACTIVE: 900},
    5: {ACTIVE: 60},
    6: {VOLTS: 240},
}
BUILDING = {
    "elec_meters": {1: {"site_meter": True, "disabled": True}, 4: {"site_meter": True}},
    "appliances": [
        {"type": "fridge freezer", "meters": [2], "bought": datetime.date(2020, 1, 1)},
        {"type": "washer dryer", "meters": [3], "dominant_appliance": True},
        {"type": "microwave", "meters": [3]},
        {"type": "food processor", "meters": [5]},
        {"type": "kettle", "meters": [5], "dominant_appliance": True},
    ],
}

safe_tables = pytest.mark.skipif(
    tuple(map(int, tables.__version__.split(".")[:2])) < (3, 12), reason="needs tables 3.12"
)


def pickled(value):
    return np.bytes_(pickle.dumps(value, 0))


def write(path, data_set=None, building=BUILDING, kind="datetime64", ticks=10**9):
    """Twelve seconds of each meter, laid out as NILMTK does."""
    with tables.open_file(path, "w") as file:
        for number, columns in METERS.items():
            rows = np.zeros(4, [("index", "i8"), ("values_block_0", "f4", (len(columns),))])
            rows["index"], rows["values_block_0"] = (T0 + 3 * np.arange(4)) * ticks, list(columns.values())
            table = file.create_table(
                f"/building2/elec/meter{number}", "table", rows, filters=tables.Filters(9, "blosc"), createparents=True
            )
            table.attrs.index_kind, table.attrs.values_block_0_kind = np.bytes_(kind), pickled(list(columns))
            table._v_parent._v_attrs.info = pickled({"index": {"tz": ZoneInfo("Asia/Tokyo")}})
            table.cols.index.create_index()
        file.root._v_attrs.metadata = pickled(data_set or {})
        file.root.building2._v_attrs.metadata = pickled(building)
    return path


@safe_tables
@pytest.mark.parametrize(
    ("kind", "ticks"), [("datetime64", 10**9), ("datetime64[ns]", 10**9), ("datetime64[us]", 10**6)]
)
def test_the_mains_is_the_enabled_site_meters_active_power(tmp_path, kind, ticks):
    house = read(write(tmp_path / "a.h5", {"name": "UK-DALE", "timezone": "Europe/London"}, kind=kind, ticks=ticks))[2]
    assert (house.start, str(house.start.tz), list(house.mains)) == (
        pd.Timestamp(T0, unit="s", tz="UTC"),
        "Europe/London",
        [900, 900],
    )
    assert {name: watts[0] for name, watts in house.appliances.items()} == {
        "fridge": 70,
        "washing_machine_microwave": 500,
        "kettle": 60,
    }


@safe_tables
def test_without_metadata_the_mains_is_asked_for_and_the_zone_is_the_indexs(tmp_path):
    path = write(tmp_path / "a.h5", building={})
    with pytest.raises(NilmError, match=r"no site meter.*--mains"):
        read(path)
    house = read(path, mains="meter2,3", appliances=["meter_5"])[2]
    assert (list(house.mains), list(house.appliances), str(house.start.tz)) == ([570] * 4, ["meter_5"], "Asia/Tokyo")


@safe_tables
def test_nothing_pickled_in_the_file_runs(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    path = write(tmp_path / "a.h5", {"note": MakesFolder()}, BUILDING | {"note": MakesFolder()})
    with tables.open_file(path, "a", allow_pickle=False) as file:
        file.root.building2.elec.meter4.table.attrs.note = pickled(MakesFolder())
    assert read(path)[2].mains[0] == 900
    assert not (tmp_path / "ran").exists()


def test_a_pytables_that_cannot_stop_pickles_is_refused(tmp_path, monkeypatch):
    path = write(tmp_path / "a.h5")
    monkeypatch.setattr(tables, "__version__", "3.10.2")
    with pytest.raises(NilmError, match="adapter"):
        read(path)


@safe_tables
def test_a_damaged_or_foreign_file_is_refused(tmp_path):
    path = write(tmp_path / "a.h5")
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(NilmError, match="damaged"):
        read(path)
    tables.open_file(tmp_path / "b.h5", "w").close()
    with pytest.raises(NilmError, match="not NILMTK's"):
        read(tmp_path / "b.h5")
