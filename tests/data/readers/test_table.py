"""Which column is the mains, and in what unit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nilm_tf import NilmError


def table(header, *rows, step=60):
    lines = [f"{1771574400 + step * number},{row}" for number, row in enumerate(rows if len(rows) > 1 else rows * 3)]
    return "\n".join([f"time,{header}", *lines])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("watts", "600"),
        ("my clamp", "600"),
        ("Power [kW]", "0.6"),
        ("activePowerKW", "0.6"),
        ("power_kw", "0.6"),
        ("Current Power (W)", "600"),
        ("Energy (Wh)", "10"),
        ("Consumption kWh", "0.01"),
        ("L1,L2,L3", "100,200,300"),
        ("Phase A (W),Phase B (kW),Phase C (W)", "100,0.5,"),
        ("mains_1,mains_2", "250,350"),
        ("power_a,power_b,power_c", "100,200,300"),
        ("L1 (W),L2 (W),Total (W)", "100,499,600"),
        ("Power (W),Power (VA),Reactive power,Energy (kWh)", "600,700,360,1234.5"),
        ("import (W),export (W)", "900,300"),
        ("consumption (W),export (W)", "900,300"),
        ("consumption (W),export (W),generation (W)", "600,300,900"),
        ("Import power (kW),Export power (kW),Import energy (kWh),Export energy (kWh)", "0.6,0,5000,800"),
        ("grid (W),solar (W),pv_power", "600,1500,1500"),
    ],
)
def test_the_mains_is_found_and_put_in_watts(read_text, header, row):
    house = read_text(table(header, row))
    assert_allclose(house.mains, [600] * 3)
    assert not house.appliances


@pytest.mark.parametrize(
    "name",
    [
        *("voltage", "Voltage L1 (V)", "Vrms", "U1", "L1_V", "current", "L1 (A)", "L1_A", "current_a", "Amps", "I1"),
        *("L1 max W", "peak_power", "power_factor", "PF", "Frequency (Hz)", "Q (var)", "temp", "Outside (°C)"),
        *("Issues", "valid", "kettle_on", "kettle_voltage", "Gas (m3)", "gas", "cost", "Unnamed: 0", "hour", "RSSI"),
    ],
)
def test_a_column_that_is_not_power_is_neither_mains_nor_appliance(read_text, name):
    house = read_text(table(f"{name},clamp", "231,600"))
    assert (house.mains[0], house.appliances) == (600, {})
    with pytest.raises(NilmError, match="No column has readings of power"):
        read_text(table(name, "231"))


def test_zeros_and_ones_or_text_are_no_appliance(read_text):
    assert not read_text(table("power,door,remark", "600,0,shut", "600,1,ajar")).appliances


def test_values_that_cannot_be_a_plugs_watts_are_no_appliance(read_text):
    text = table("power,kettle_w,kettle_a,input_0,pt", "600,0,0.1,120.4,500000", "2600,2000,8.7,119.8,500007")
    assert list(read_text(text).appliances) == ["kettle"]


def test_a_feed_of_volts_with_no_header_is_not_the_mains(read_text):
    with pytest.raises(NilmError, match="looks like volts"):
        read_text("".join(f"{1771574400 + row},{229 + row % 7}\n" for row in range(100)))


def test_appliances_get_their_usual_names(read_text):
    header = "Aggregate,Dish Washer (W),kitchen_kettle_power,Refrigerator,fridge_freezer,gas_boiler,amp_livingroom"
    appliances = read_text(table(header, "900,10,20,30,40,50,60")).appliances
    first = {name: watts[0] for name, watts in appliances.items()}
    assert first == {"dishwasher": 10, "kettle": 20, "fridge": 70, "gas_boiler": 50, "amp_livingroom": 60}


@pytest.mark.parametrize("header", ["ct1,ct2", "power1,power2", "grid,consumption", "mains,mains", "kettle,fridge"])
def test_an_ambiguous_mains_is_refused(read_text, header):
    with pytest.raises(NilmError, match="--mains"):
        read_text(table(header, "250,350"))


@pytest.mark.parametrize(
    ("mains", "watts", "rest"), [("CT2", 350, ["ct1"]), ("ct1, ct2", 600, []), (["3"], 350, ["ct1"])]
)
def test_the_mains_can_be_named_or_numbered(read_text, mains, watts, rest):
    house = read_text(table("ct1,ct2", "250,350"), mains=mains)
    assert (house.mains[0], list(house.appliances)) == (watts, rest)


@pytest.mark.parametrize(("mains", "cause"), [("ct9", "'ct1'"), ("volts", "not power")])
def test_a_wrong_mains_is_refused(read_text, mains, cause):
    with pytest.raises(NilmError, match=cause):
        read_text(table("ct1,volts", "250,231"), mains=mains)


def test_a_sum_is_unknown_where_a_leg_is(read_text):
    assert_array_equal(read_text(table("L1,L2", "100,200", "100,", "100,300")).mains, [300, np.nan, 400])


@pytest.mark.parametrize(
    ("header", "rows", "unit", "watts"),
    [
        ("power", ["0.3", "2.4"], "kW", 300),
        ("energy", ["50", "40"], "Wh", 3000),
        ("value", ["5120.00", "5120.01", "5120.02", "5120.04", "5120.05"], "kWh", 600),
        ("power", ["300000", "2400000"], "mW", 300),
    ],
)
def test_values_implausible_as_watts_need_a_unit(read_text, header, rows, unit, watts):
    with pytest.raises(NilmError, match="--unit"):
        read_text(table(header, *rows))
    assert read_text(table(header, *rows), unit=unit).mains[0] == pytest.approx(watts)


def test_a_stated_unit_outranks_the_option_and_a_plug_cannot_draw_megawatts(read_text, caplog):
    house = read_text(table("mains,fridge (W),kettle", "2.5,90,2000"), unit="kW")
    assert [watts[0] for watts in (house.mains, *house.appliances.values())] == [2500, 90, 2000]
    assert "'kettle' is taken as watts" in caplog.text


def test_a_small_plug_beside_kilowatts_needs_a_unit(read_text):
    with pytest.raises(NilmError, match=r"'kettle'.*--unit"):
        read_text(table("mains (kW),kettle", "2.5,2.1"))


@pytest.mark.parametrize(
    ("totals", "watts"),
    [
        ([0, 5, 10, 30, 35], [300, 300, 1200, 300, np.nan]),
        ([9000, 9005, 0, 10, 15], [300, np.nan, 600, 300, np.nan]),
        ([1200, 1205, 0, 1215, 1220], [300, np.nan, np.nan, 300, np.nan]),
        ([9000, 9005, "", 9015, 9020], [300, np.nan, np.nan, 300, np.nan]),
        ([5, 5, 40, 40, 5], [300, 300, 2400, 2400, 300]),
    ],
    ids=["counter", "reset", "dropout", "empty cell", "each row's own"],
)
def test_energy_becomes_power(read_text, totals, watts):
    assert_allclose(read_text(table("energy (Wh)", *totals)).mains, watts)


def test_each_row_of_energy_is_spread_over_its_own_interval(read_text):
    minutes = [*range(10), 10, 12, 14, 16]
    text = "time,Wh\n" + "".join(f"{1771574400 + 60 * minute},{10 if minute < 10 else 20}\n" for minute in minutes)
    assert_allclose(read_text(text).mains, 600)


@pytest.mark.parametrize("key", ["sensor", "what"])
def test_rows_that_name_their_sensor_are_not_averaged_together(read_text, key):
    rows = [
        f"{1771574400 + step},{name},{watts}"
        for step in (0, 6, 12)
        for name, watts in (("mains", 900), ("Kettle", 700))
    ]
    house = read_text("\n".join([f"time,{key},watts", *rows]))
    assert (list(house.mains), list(house.appliances["kettle"])) == ([900] * 3, [700] * 3)


def test_two_meters_in_one_table_are_not_summed_as_phases(read_text):
    rows = [f"{1771574400 + step},{meter},{meter}00" for step in (0, 6, 12) for meter in (1, 2)]
    text = "\n".join(["time,meter_id,mains", *rows])
    with pytest.raises(NilmError, match="--mains"):
        read_text(text)
    assert list(read_text(text, mains="2 mains").mains) == [200] * 3


def test_a_constant_label_renames_nothing(read_text):
    assert list(read_text(table("device_id,mains,toaster", "ab12,900,700")).appliances) == ["toaster"]


@pytest.mark.parametrize("seed", range(4))
def test_row_order_changes_nothing(read_text, seed):
    random = np.random.default_rng(seed)
    seconds = 1771574400 + random.choice([0, 3, 7, 300], 300, p=[0.1, 0.5, 0.38, 0.02]).cumsum()
    rows = [f"{second},{random.choice(['', '80', '310.5', '2400'])}\n" for second in seconds]
    houses = [read_text("time,mains\n" + "".join(order), 6) for order in (rows, random.permutation(rows))]
    assert houses[0].checksum() == houses[1].checksum()
