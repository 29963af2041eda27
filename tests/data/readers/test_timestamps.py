import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from nilm_tf import NilmError

EVENING = pd.Timestamp("2026-02-20 18:30:00")


def table(times, header="time,mains", watts=None):
    watts = [100 * (row + 1) for row in range(len(times))] if watts is None else watts
    return header + "\n" + "".join(f"{time},{value}\n" for time, value in zip(times, watts, strict=True))


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-02-20T18:30:{}",
        "2026-02-20 18:30:{}.000",
        "2026/2/20 18:30:{}",
        "20/02/2026 18:30:{}",
        "2/20/2026 6:30:{} PM",
        '"2/20/26, 6:30:{}\u202fpm"',
        "20.02.26 18:30:{}",
        "20.2.2026 18.30.{}",
        "20-Feb-2026 18:30:{}",
        "20 February 2026 18:30:{}",
        '"Fri, Feb 20, 2026 18:30:{}"',
        "202602201830{}",
        "20260220T1830{}",
    ],
)
def test_a_clock_without_a_zone_is_kept(read_text, spelling):
    house = read_text(table([spelling.format(second) for second in ("00", "10", "20")]))
    assert (house.start, house.period, list(house.mains)) == (EVENING, 10, [100, 200, 300])


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-02-20T18:30:{}Z",
        "2026-02-21T00:00:{}+05:30",
        "2026-02-20 13:30:{} -0500",
        "2026-02-20 18:30:{} UTC",
        "Fri Feb 20 2026 19:30:{} GMT+0100 (Central European Time)",
        "17716122{}",
        "17716122{}.000",
        "17716122{}000",
        "17716122{}000000000",
        '"1,771,612,2{}"',
    ],
)
def test_an_instant_is_kept(read_text, spelling):
    house = read_text(table([spelling.format(second) for second in ("00", "10", "20")]))
    assert (house.start, house.period, list(house.mains)) == (EVENING.tz_localize("UTC"), 10, [100, 200, 300])


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("Date,Time,mains", ["20/02/2026,18:30", "20/02/2026,18:31"]),
        ("Date,Time,mains", ["2026-02-20 00:00:00,18:30:00", "2026-02-20 00:00:00,18:31:00"]),
        ("Date,Time,mains", ["46073,18:30", "46073,18:31"]),
        ("Date,mains", ["46073.7708333333", "46073.7715277778"]),
        (",mains", ["2026-02-20 18:30", "2026-02-20 18:31"]),
        ("End,Start,mains", ["2026-02-20 18:31,2026-02-20 18:30", "2026-02-20 18:32,2026-02-20 18:31"]),
        ("Interval end,mains", ["2026-02-20 18:31", "2026-02-20 18:32"]),
    ],
)
def test_the_time_may_lie_in_other_columns(read_text, header, times):
    house = read_text(table(times, header))
    assert (house.start, house.period, list(house.mains), house.appliances) == (EVENING, 60, [100, 200], {})


@pytest.mark.parametrize(
    "times",
    [
        ["2/20/2026 11:59 PM", "2/21/2026 12:00 AM"],
        ["20/02/2026 23:59", "21/02/2026"],
        ["2026-02-20 23:59", "2026-02-20 24:00"],
    ],
)
def test_midnight_in_each_spelling(read_text, times):
    assert read_text(table(times)).end == pd.Timestamp("2026-02-21 00:01")


def test_an_ambiguous_date_needs_its_order(read_text):
    text = table(["03/05/2026 10:00", "03/05/2026 10:01"])
    with pytest.raises(NilmError, match=r"03/05/2026.*--day-first or --month-first"):
        read_text(text)
    assert [read_text(text, day_first=order).start.month for order in (True, False)] == [5, 3]


@pytest.mark.parametrize(("next_day", "month"), [("04/05/2026", 5), ("03/06/2026", 3)])
def test_running_through_midnight_shows_the_order(read_text, next_day, month):
    house = read_text(table(["03/05/2026 23:59", f"{next_day} 00:00"]))
    assert (house.start.month, len(house)) == (month, 2)


@pytest.mark.parametrize(
    ("times", "options", "cause"),
    [
        (["20/02/2026 10:00", "02/20/2026 10:01"], {}, "one way"),
        (["20/02/2026 10:00", "20/02/2026 10:01"], {"day_first": False}, "--day-first"),
        (["26-02-20 10:00", "26-02-20 10:01"], {}, "day or the year"),
        (["2026-02-20 10:00", "2026-02-20 10:01+01:00"], {}, "some have none"),
        (["1.77157E+09"] * 6, {}, "same time"),
        (["2026-02-20"] * 6, {}, "no times of day"),
        (["2026-02-20 10:00", "2026-02-20 10:01"], {"timezone": "Mars/Olympus"}, "not a time zone"),
        ([f"2026-03-29 01:0{minute}" for minute in range(9)], {"timezone": "Europe/London"}, "never happened"),
    ],
)
def test_doubtful_times_are_refused(read_text, times, options, cause):
    with pytest.raises(NilmError, match=cause):
        read_text(table(times), **options)


@pytest.mark.parametrize(
    "stray", ["1970-01-01 00:00:07", "2000-01-01 00:00:07", "2106-02-07 06:28:15", "2026-02-30 18:30:00"]
)
@pytest.mark.parametrize("row", [0, 2, 4])
def test_a_stray_time_is_dropped_with_a_notice(read_text, caplog, stray, row):
    times = [f"2026-02-20 18:30:{second}0" for second in range(4)]
    times.insert(row, stray)
    house = read_text(table(times))
    assert (house.start, len(house)) == (EVENING, 4)
    assert "dropped 1 row" in caplog.text


def test_unix_times_from_before_the_clock_was_set_are_dropped(read_text, caplog):
    assert list(read_text("5,0\n15,0\n1771612200,300\n1771612210,400\n").mains) == [300, 400]
    assert "dropped 2 rows" in caplog.text


def autumn_night(minutes):
    instants = pd.date_range("2025-10-25 22:00", "2025-10-26 04:00", freq=f"{minutes}min", tz="UTC")
    return instants.tz_convert("Europe/Berlin").tz_localize(None), 100 + 7 * np.arange(len(instants)) % 500


@pytest.mark.parametrize("minutes", [1, 15, 60])
@pytest.mark.parametrize("order", ["oldest first", "newest first", "sorted by clock"])
def test_a_repeated_hour_needs_a_zone_and_then_comes_apart(read_text, minutes, order):
    clock, watts = autumn_night(minutes)
    rows = (
        np.argsort(clock, kind="stable")
        if order == "sorted by clock"
        else slice(None, None, -1 if "newest" in order else 1)
    )
    text = table(clock[rows], watts=watts[rows])
    with pytest.raises(NilmError, match="--timezone"):
        read_text(text)
    house = read_text(text, timezone="europe/berlin")
    assert house.start == pd.Timestamp("2025-10-25 22:00Z")
    assert_array_equal(house.mains, watts)


def test_a_shuffled_repeated_hour_is_unknown(read_text, caplog):
    clock, watts = autumn_night(1)
    rows = np.random.default_rng(0).permutation(len(clock))
    house = read_text(table(clock[rows], watts=watts[rows]), timezone="Europe/Berlin")
    assert np.isnan(house.mains).sum() == 120
    assert "dropped 120 rows" in caplog.text


def test_overlapping_exports_are_not_a_repeated_hour(read_text):
    clock = pd.date_range("2026-02-20 13:00", periods=60, freq="min")
    assert len(read_text(table([*clock, *clock], watts=[300] * 120))) == 60


def test_a_zone_in_the_header_places_the_times_and_the_option_only_shows_them(read_text):
    house = read_text(table(["2026-02-20 18:30", "2026-02-20 18:31"], "Time (UTC),mains"), timezone="Asia/Tokyo")
    assert house.start.isoformat() == "2026-02-21T03:30:00+09:00"
