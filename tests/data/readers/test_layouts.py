"""Each maker's export, with watts worked out by hand from its rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nilm_tf import NilmError

nan = np.nan
EIGHT = pd.Timestamp("2026-02-20 08:00Z")


def history(**entities):
    rows = [
        f"{name.replace('__', '.')},{state},2026-02-20T{time}.000Z"
        for name, log in entities.items()
        for time, state in log
    ]
    return "\n".join(["entity_id,state,last_changed", *rows])


def at(house, time, channel="mains"):
    return house.to_frame().loc[pd.Timestamp(f"2026-02-20 {time}Z"), channel]


def test_home_assistant_holds_each_state_until_the_log_says_otherwise(read_text):
    text = history(
        sensor__home_power=[
            ("08:00:00", 210),
            ("08:00:05", 200),
            ("11:00:00", "unavailable"),
            ("11:30:00", 400),
            ("12:00:00", 90),
        ],
        sensor__kettle_plug_power=[("08:00:00", 0), ("09:00:30", 2000), ("09:02:00", 0)],
        sensor__kettle_plug_voltage=[("08:00:00", 231)],
        sensor__kettle_plug_energy=[("08:00:00", 12.5), ("09:02:00", 12.55)],
        switch__kettle_plug=[("08:00:00", "on")],
    )
    house = read_text(text, 60)
    assert_array_equal([at(house, time) for time in ("10:59", "11:15", "11:45")], [200, nan, 400])
    assert [at(house, time, "kettle") for time in ("09:00", "09:01", "11:59")] == [1000, 2000, 0]
    assert (list(house.appliances), house.reading_interval) == (["kettle"], 5)
    assert list(read_text(text, 60, start="2026-02-20 10:00", end="2026-02-20 10:02").mains) == [200, 200]


@pytest.mark.parametrize(("first", "start"), [("08:00:00", "08:00:00"), ("07:41:10", "07:41:10")])
def test_home_assistants_hourly_statistics_are_not_readings(read_text, caplog, first, start):
    hourly = [(f"0{hour}:00:00", 555) for hour in (5, 6, 7)]
    house = read_text(history(sensor__power=[*hourly, (first, 200), ("08:00:10", 210), ("08:00:20", 220)]), 10)
    assert house.start == pd.Timestamp(f"2026-02-20 {start}Z")
    assert 555 not in house.mains
    assert "dropped 3 rows of hourly statistics" in caplog.text


def test_home_assistants_statistics_alone_are_too_coarse(read_text):
    house = read_text(history(sensor__power=[(f"0{hour}:00:00", 500 + hour) for hour in range(8)]), 30)
    assert house.resolution == 3600


@pytest.mark.parametrize("hours", [1, 24, 744, 8760])
def test_home_assistants_energy_dashboard_points_to_the_history(read_text, hours):
    times = pd.date_range("2026-01-01", periods=hours, freq="h").strftime("%Y-%m-%dT%H:%M:%S.000Z")
    text = f"entity_id,type,unit,{','.join(times)}\nsensor.grid,grid_consumption,kWh{',0.41' * hours}\n"
    with pytest.raises(NilmError, match=r"too coarse.*History"):
        read_text(text)


def test_home_assistant_states_no_unit(read_text):
    text = history(sensor__grid_power=[("08:00:00", 0.4), ("08:00:10", 1.9)])
    with pytest.raises(NilmError, match="--unit"):
        read_text(text)
    assert_allclose(read_text(text, unit="kW").mains, [400, 1900])


def test_shelly_sums_its_phases_less_what_is_returned(read_text):
    fields = ("total_act_energy", "fund_act_energy", "total_act_ret_energy", "max_act_power", "avg_voltage")
    header = ",".join(["timestamp", *(f"{phase}_{field}" for phase in "abc" for field in fields)])
    rows = [
        f"{1771574400 + 60 * row},{wh},9,0,900,230,3,9,0,900,230,0,9,2,900,230"
        for row, wh in enumerate((1, 2, 3, 4, 5))
    ]
    house = read_text("\n".join([header, *rows]))
    assert (house.start, house.period, house.appliances) == (EIGHT, 60, {})
    assert_allclose(house.mains, [120, 180, 240, 300, 360])


@pytest.mark.parametrize(
    "text",
    [
        "timestamp,total_act_energy,total_act_ret_energy,max_act_power\n1771574400,5,0,900\n1771574460,0,2,900",
        "Date/time UTC,Active energy Wh (A),Returned energy Wh (A),Min V\n"
        "2026-02-20 08:00,5,0,230\n2026-02-20 08:01,0,2,230",
    ],
)
def test_shellys_single_phase_meters(read_text, text):
    house = read_text(text)
    assert (house.start, list(house.mains)) == (EIGHT, [300, -120])


@pytest.mark.parametrize(("unit", "scale"), [("kWatts", 1), ("kWhs", 1 / 60)])
def test_emporia_is_local_and_month_first(read_text, unit, scale):
    names = ["Mains_A", "Mains_B", "Mains_C", "Kitchen-Microwave", "Solar/Generation-Roof", "Circuit_9"]
    header = ",".join(["Time Bucket (America/Denver)", *(f"Oak-Lane-{name} ({unit})" for name in names)])
    cells = f"{1.2 * scale},{0.6 * scale},No CT,{0.9 * scale},0.5,No CT"
    house = read_text(f"{header}\n02/03/2026 01:00:00,{cells}\n02/03/2026 01:01:00,{cells}\n")
    assert (house.start, list(house.appliances)) == (pd.Timestamp("2026-02-03 08:00Z"), ["microwave"])
    assert_allclose([house.mains[1], house.appliances["microwave"][1]], [1800, 900])


@pytest.mark.parametrize(
    "text",
    [
        "1771574400,310\n1771574410,null\n1771574420,330\n",
        "1771574400000, 310\n1771574410000, null\n1771574420000, 330\n",
        "20/02/2026 08:00:00, 310\n20/02/2026 08:00:10, null\n20/02/2026 08:00:20, 330\n",
        "Feed export,\n\n1771574400,310\n1771574410,\n1771574420,330\n",
        "1771574400 310\n1771574410 nan\n1771574420 330\n",
    ],
)
def test_emoncms_and_iotawatt_have_no_header(read_text, text):
    house = read_text(text, timezone="UTC")
    assert house.start == EIGHT
    assert_array_equal(house.mains, [310, nan, 330])


def test_several_columns_without_a_header_need_the_mains_named(read_text):
    text = "1771574400,231,310\n1771574410,232,330\n"
    with pytest.raises(NilmError, match="--mains"):
        read_text(text)
    house = read_text(text, mains="3")
    assert (list(house.mains), house.appliances) == ([310, 330], {})


def test_homewizard_counts_up_by_tariff_and_may_reset(read_text):
    house = read_text(
        "time,Import T1 kWh,Import T2 kWh,Export T1 kWh,Export T2 kWh,L1 max W,L2 max W\n"
        "2026-02-20 09:00,800.000,400.000,20.000,0.000,3000,900\n"
        "2026-02-20 09:15,800.100,400.050,20.000,0.000,3000,900\n"
        "2026-02-20 09:30,800.100,400.050,20.200,0.000,3000,900\n"
        "2026-02-20 09:45,0.000,0.000,0.000,0.000,3000,900\n"
        "2026-02-20 10:00,0.000,0.075,0.000,0.000,3000,900\n",
        timezone="Europe/Amsterdam",
    )
    assert (house.start, house.appliances) == (EIGHT, {})
    assert_allclose(house.mains, [600, -800, nan, 300, nan])


def influx(tags, *tables):
    head = f"#datatype,string,long,{'dateTime:RFC3339,' * 3}double,string,string\n#default,_result,,,,,,,\n"
    head += f",result,table,_start,_stop,_time,_value,{tags}\n"
    span = "2026-02-01T00:00:00Z,2026-03-01T00:00:00Z"
    return "\n".join(
        head
        + "".join(f",,{number},{span},2026-02-20T08:00:{row}0Z,{value},{key}\n" for row, value in enumerate(values))
        for number, (key, values) in enumerate(tables)
    )


@pytest.mark.parametrize(
    "text",
    [
        influx(
            "_field,_measurement", ("power,home", [900, 800]), ("kettle,home", [700, 0]), ("voltage,home", [230, 231])
        ),
        influx("_field,_measurement,circuit", ("value,kW,mains", [0.9, 0.8]), ("value,W,kettle", [700, 0])),
        influx(
            "_field,_measurement,entity_id",
            ("value,W,house_power", [900, 800]),
            ("value,W,kettle", [700, 0]),
            ("value,°C,hall", [20, 21]),
        ),
        ",result,table,_start,_time,_measurement,mains,kettle\n"
        ",,0,2026-02-01T00:00:00Z,2026-02-20T08:00:00Z,m,900,700\n"
        ",,0,2026-02-01T00:00:00Z,2026-02-20T08:00:10Z,m,800,0\n",
    ],
    ids=["fields", "tags", "home assistant", "pivoted"],
)
def test_influxdb_keeps_its_series_apart(read_text, caplog, text):
    house = read_text(text)
    assert (house.start, list(house.appliances), caplog.text) == (EIGHT, ["kettle"], "")
    assert_allclose([house.mains, house.appliances["kettle"]], [[900, 800], [700, 0]])


@pytest.mark.parametrize(
    ("columns", "cells"),
    [("USAGE,UNITS,COST", "{},kWh,$0.04"), ("USAGE (kWh),COST", "{},$0.04"), ("IMPORT (kWh),EXPORT (kWh)", "{},0")],
)
def test_a_bill_is_read_as_coarse(read_text, columns, cells):
    rows = [
        f"Electric usage,2026-02-20,08:{start},08:{start + 14},{cells.format(kwh)}"
        for start, kwh in ((15, 0.1), (30, 0.3))
    ]
    house = read_text(
        "\n".join(
            [
                "Name,A Customer",
                "Account Number,1234567890",
                "",
                f"TYPE,DATE,START TIME,END TIME,{columns},NOTES",
                *rows,
            ]
        )
    )
    assert (house.start, house.resolution, house.appliances) == (pd.Timestamp("2026-02-20 08:15"), 900, {})
    assert_allclose(house.mains, [400, 1200])


REFIT = "Time,Unix,Aggregate," + ",".join(f"Appliance{plug}" for plug in range(1, 10)) + ",Issues\n"
REFIT += "".join(f"2026-02-20 08:00:0{second},{1771574400 + second},35,1,2,3,4,5,6,7,8,9,1\n" for second in (0, 8))


@pytest.mark.parametrize(
    ("name", "plugs"),
    [
        ("CLEAN_House2.csv", {"fridge": 1, "washing_machine": 2, "dishwasher": 3, "microwave": 5, "kettle": 8}),
        ("House_4.csv", {"fridge": 1 + 3, "washing_machine": 4 + 5, "microwave": 8, "kettle": 9}),
        ("House_13.csv", {"washing_machine": 3, "dishwasher": 4, "microwave": 7 + 8, "kettle": 9}),
        ("CLEAN_House21.csv", {"fridge": 1, "washing_machine": 3, "dishwasher": 4, "kettle": 7}),
        ("renamed.csv", {}),
    ],
)
def test_refit_names_its_plugs_by_house_and_keeps_rows_with_issues(read_text, name, plugs):
    house = read_text(REFIT, name=name)
    first = {appliance: watts[0] for appliance, watts in house.appliances.items()}
    assert (house.start, house.period, list(house.mains), sum(first.values())) == (EIGHT, 8, [35, 35], 45)
    assert {appliance: watts for appliance, watts in first.items() if appliance != f"plug_{watts:.0f}"} == plugs


@pytest.mark.parametrize(
    "names", [("octopus_energy_electricity_21l123_1900_current_demand",), ("em_channel_1_power", "em_channel_1_energy")]
)
def test_home_assistant_finds_the_one_meters_power(read_text, names):
    logs = [("08:00:00", 200), ("08:00:10", 400), ("08:00:20", 300)], [("08:00:00", 12.5), ("08:00:20", 12.6)]
    house = read_text(history(**{f"sensor__{name}": log for name, log in zip(names, logs, strict=False)}), 10)
    assert_array_equal(house.mains, [200, 400, 300])
    assert not house.appliances


@pytest.mark.parametrize("kept", [4, 13, 16, 19, 22])
def test_a_file_that_stops_inside_its_last_time_loses_only_that_row(read_text, caplog, kept):
    text = history(sensor__home_power=[("08:00:00", 200), ("08:00:10", 400), ("08:00:20", 300), ("08:00:30", 9)])
    assert_array_equal(read_text(text[: kept - 24], 10).mains, [200, 400, 300])
    assert "1 row cut short" in caplog.text
