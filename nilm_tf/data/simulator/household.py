"""Whole homes: machines, habits, a base load, meter noise and gaps."""

import zlib
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from numpy.random import Generator

from nilm_tf.data.house import House, Watts
from nilm_tf.data.simulator.catalogue import REGIONS, TARGET_KINDS, check_region, draw_device
from nilm_tf.data.simulator.other_loads import OTHER_LOADS
from nilm_tf.data.simulator.shapes import DAY, HOUR, MINUTE, between, wander
from nilm_tf.errors import NilmError

_ZONES = {"uk": "Europe/London", "us": "America/New_York"}


def simulate(
    houses: int = 3,
    days: float = 7,
    period: int = 6,
    seed: int = 0,
    region: str = "uk",
    *,
    without: Mapping[int, Collection[str]] | None = None,
    gaps_per_day: float = 0.3,
    other_loads: bool = True,
) -> dict[int, House]:
    """Simulated homes, keyed from 1, each with its own machines. Every appliance is used at least once.

    A home keeps its machines whatever `houses`, `days` and `period` are.

    Args:
        houses: How many homes.
        days: The length of each, from local midnight on Monday 8 January 2024.
        period: Seconds per sample.
        seed: The same seed gives the same homes.
        region: `uk` or `us`, for the machines and the time zone.
        without: The appliances that a home does not own, such as `{2: ["dishwasher"]}`.
        gaps_per_day: How often all meters fall silent. Each plug also drops out alone, a quarter as often.
        other_loads: Whether the mains also holds unmetered machines, such as ovens and lights.

    Example:
        >>> homes = simulate(houses=2, days=1)
        >>> len(homes[1]), len(homes[1].appliances)
        (14400, 5)
    """
    check_region(region)
    if houses < 1 or period < 1 or period % 1 or days * DAY < period or min(seed, gaps_per_day) < 0:
        raise NilmError(
            "Cannot simulate that. Give at least one house, a period in whole seconds, "
            "days that hold at least one period, and no negative seed or gap rate."
        )
    without, period = without or {}, int(period)
    for number, names in without.items():
        if number not in range(1, houses + 1) or not set(names) <= set(TARGET_KINDS):
            raise NilmError(
                f"Cannot leave {names!r} out of house {number}. "
                f"Give a house from 1 to {houses}, and a list of any of {', '.join(TARGET_KINDS)}."
            )
    samples = round(days * DAY / period)
    midnight = pd.Timestamp("2024-01-08", tz=_ZONES[region])
    start = midnight - pd.Timedelta(seconds=int(midnight.timestamp()) % period)
    homes = {}
    for number in range(1, houses + 1):
        home = (seed, number)
        appliances = {
            kind: _metered(_stream(home, kind), kind, region, samples, period, used=True)
            for kind in TARGET_KINDS
            if kind not in without.get(number, ())
        }
        mains = sum(appliances.values(), _base_load(_stream(home, "base"), samples, period))
        if other_loads:
            mains += _other_loads(home, region, samples, period)
        _cut_gaps(_stream(home, "gaps"), [mains, *appliances.values()], period, gaps_per_day)
        for kind, watts in appliances.items():
            _cut_gaps(_stream(home, f"{kind} gaps"), [watts], period, gaps_per_day / 4)
        homes[number] = House(start, period, mains, appliances, f"simulated house {number}", period)
    return homes


def _stream(home: tuple[int, int], purpose: str) -> Generator:
    """Random numbers for one purpose, so that changing one part of a home leaves the others as they were."""
    return np.random.default_rng([*home, zlib.crc32(purpose.encode())])


def _metered(rng: Generator, kind: str, region: str, samples: int, period: int, *, used: bool = False) -> Watts:
    device = draw_device(kind, rng, region)
    return device.series(rng, samples, period, used=used) + np.float32(device.standby_watts)


def _other_loads(home: tuple[int, int], region: str, samples: int, period: int) -> Watts:
    watts, census = np.zeros(samples, np.float32), _stream(home, "census")
    for kind, load in OTHER_LOADS.items():
        for copy in range(int(load.owned[REGIONS.index(region)] + census.random())):
            watts += _metered(_stream(home, f"{kind} {copy}"), kind, region, samples, period)
    return watts


def _base_load(rng: Generator, samples: int, period: int) -> Watts:
    """Routers, chargers and alarms, with the meter's noise."""
    level, noise = between(rng, 35, 160), between(rng, 2, 8) / period**0.5
    watts = level * wander(rng, samples, 0.06, HOUR / period) + noise * rng.standard_normal(samples)
    return watts.clip(0).astype(np.float32)


def _cut_gaps(rng: Generator, meters: list[Watts], period: int, per_day: float) -> None:
    samples = len(meters[0])
    for _ in range(rng.poisson(per_day * samples * period / DAY)):
        # Long enough that a reader sees a gap rather than a late reading, and never at either end.
        length = max(round(between(rng, 5, 60) * MINUTE / period), 5)
        if length < samples // 4:
            first = rng.integers(1, samples - length)
            for watts in meters:
                watts[first : first + length] = np.nan
