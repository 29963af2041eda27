import numpy as np
import pandas as pd
import pytest

from nilm_tf import House, NilmError
from nilm_tf.inference.lookahead import estimate_early
from nilm_tf.streaming import Stream
from nilm_tf.streaming.timeline import LATE, STRAY
from tests.untrained import rough_mains, untrained

START = pd.Timestamp("2026-01-15 00:00:07", tz="UTC")
GEOMETRIES = ["gated", "s2p", "autoencoder"]


def readings(count, step=10, seed=0):
    return pd.Series(rough_mains(count, seed), START + pd.to_timedelta(np.arange(count) * step, "s"), np.float64)


def rough_feed(seed, count=700):
    """Gaps, dropouts of every length around the longest that is bridged, repeats, glitches and late readings."""
    rng = np.random.default_rng(seed)
    steps = rng.choice([10, 0, 3, 170, 200, 1000, 100_000], count, p=[0.89, 0.03, 0.05, 0.01, 0.01, 0.008, 0.002])
    steps[:20] = 10
    seconds, watts = steps.cumsum(), rough_mains(count, seed).astype(float)
    for first in rng.integers(20, count, 10):
        watts[first : first + rng.integers(1, 22)] = np.nan
    watts[rng.integers(20, count)] = -4000
    watts[rng.integers(20, count) :][:9] = -5
    order = np.argsort(seconds + rng.uniform(0, 55, count) * (rng.random(count) < 0.05), kind="stable")
    return pd.Series(watts[order], START + pd.to_timedelta(seconds[order], "s"))


def streamed(stream, feed, size):
    pieces = [feed.iloc[first : first + size] for first in range(0, len(feed), size)]
    return pd.concat([*(stream.push(piece.index, piece) for piece in pieces), stream.finish()])


def assert_equals_batch(rows, model, feed):
    house = House.from_pandas(feed, 30)
    batch = pd.concat([house.to_frame(), model.predict(house)], axis=1)
    assert rows.index.is_unique and rows.index.is_monotonic_increasing and rows.index.isin(batch.index).all()
    assert list(rows.columns) == list(batch.columns)
    np.testing.assert_allclose(rows.reindex(batch.index), batch, rtol=1e-4, atol=0.02)


@pytest.mark.parametrize("name", GEOMETRIES)
@pytest.mark.parametrize(("seed", "size"), [(0, 4), (1, 23), (2, 61), (3, 10_000)])
def test_rows_equal_the_batch_result_however_the_readings_arrive(name, seed, size):
    model, feed = untrained(name), rough_feed(seed)
    stream = Stream(model)
    assert_equals_batch(streamed(stream, feed, size), model, feed)
    assert stream.exact and not stream.skips.counts


@pytest.mark.parametrize("max_delay", [None, 0, 100])
def test_each_row_comes_at_the_stated_delay(max_delay):
    stream = Stream(untrained("s2p"), max_delay)
    assert stream.delay == {None: 5 * 30 + 60, 0: 0, 100: 90}[max_delay]
    waits = []
    for time, watts in readings(60).items():
        waits += [(time - start).total_seconds() - 30 for start in stream.push(time, watts).index]
    assert set(waits) == {stream.delay + 7}  # The first reading after each bin's edge is 7 s past it.


@pytest.mark.parametrize("name", GEOMETRIES)
def test_an_early_estimate_is_that_of_the_mains_cut_short(name):
    estimator, mains = untrained(name).estimator, rough_mains(400)
    mains[:3] = mains[150:154] = mains[200:230] = np.nan
    positions = np.array([1, 3, 4, 140, 149, 151, 154, 177, 199, 230, 333, 390, 399])
    for lookahead in (0, 3):
        expected = np.stack([estimator(mains[: at + lookahead + 1])[:, at] for at in positions], axis=1)
        np.testing.assert_allclose(estimate_early(estimator, mains, positions, lookahead), expected, atol=0.02)


def test_a_replay_with_max_delay_gives_what_a_live_feed_would():
    model, feed = untrained("gated"), readings(300)
    live, replayed = (streamed(Stream(model, 60), feed, size) for size in (7, 300))
    np.testing.assert_allclose(live, replayed, atol=0.02)
    assert (live["fridge"] - model.predict(feed)["fridge"]).abs().max() > 0.1


def test_wrong_dates_cost_only_their_own_readings(caplog):
    model, feed = untrained("gated"), readings(900)

    def dated(time, count=1):
        return pd.Series(9000.0, pd.date_range(time, periods=count, freq="10s", tz="UTC"))

    parts = [dated("1970-01-01 00:00:05", 5), feed[:500], dated("2099-01-01"), feed[500:600], dated("2026-01-15 09:00")]
    parts += [feed[600:700], dated("1970-01-01", 3), feed[:40], feed[700:], dated("2099-01-01")]
    stream = Stream(model)
    assert_equals_batch(streamed(stream, pd.concat(parts), 50), model, feed)
    assert stream.skips.counts == {STRAY: 8, LATE: 43}
    assert "43 in all" in caplog.text and len(caplog.records) < 8


def test_a_feed_that_starts_with_a_clock_in_the_future_recovers():
    model, feed = untrained("s2p"), readings(100)
    wrong = pd.Series(500.0, pd.date_range("2099-01-01", periods=2, freq="10s", tz="UTC"))
    assert_equals_batch(streamed(Stream(model), pd.concat([wrong, feed]), 9), model, feed)


def test_solar_export_hides_what_has_not_been_answered():
    model, feed = untrained("gated"), readings(1500, 30)
    feed.iloc[600:640] = -800
    assert_equals_batch(streamed(Stream(model), feed, 10_000), model, feed)
    live, batch = streamed(Stream(model), feed, 20), model.predict(feed)
    assert live["fridge"].iloc[590:880].isna().all() and live["mains"].min() == -800
    np.testing.assert_allclose(live["fridge"].iloc[590:], batch["fridge"].iloc[590:], atol=0.02)


@pytest.mark.parametrize("value", [500.0, np.nan])
def test_memory_does_not_grow(value, monkeypatch):
    monkeypatch.setattr("nilm_tf.streaming.recording.INTERVAL_READINGS", 1000)
    stream, sizes = Stream(untrained("gated")), []
    for day in range(5):
        stream.push(START.timestamp() + day * 86400 + np.arange(0, 86400, 30), np.full(2880, value))
        sizes.append(sum(getattr(part, "nbytes", 0) for part in vars(stream._recording).values()))
    assert sizes[4] <= sizes[1]


def test_a_feed_that_a_file_would_be_refused_for_is_refused():
    model = untrained("s2p")
    with pytest.raises(NilmError, match=r"too coarse.*900 s"):
        Stream(model).push(*zip(*readings(20, 900).items(), strict=True))
    kilowatts = readings(90) / 1000
    with pytest.raises(NilmError, match="--unit kW"):
        Stream(model).push(kilowatts.index, kilowatts)
    assert_equals_batch(streamed(Stream(model, unit="kW"), kilowatts, 30), model, readings(90))
    assert_equals_batch(streamed(Stream(model), readings(90, 60), 30), model, readings(90, 60))


def test_times_keep_their_zone_or_their_clock():
    model = untrained("s2p")
    for feed in (readings(1), readings(40).tz_convert("Asia/Kolkata"), readings(40).tz_localize(None)):
        rows = streamed(Stream(model), feed, 9)
        assert rows.index.tz == feed.index.tz and rows.index[0] == feed.index[0].floor("30s")
    assert Stream(model).finish().empty


@pytest.mark.parametrize("options", [{"max_delay": -1}, {"max_delay": np.nan}, {"unit": "kWh"}, {"unit": "volts"}])
def test_senseless_options_are_refused(options):
    with pytest.raises(NilmError):
        Stream(untrained("s2p"), **options)
