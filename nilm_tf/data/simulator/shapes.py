"""Pieces of power traces. A trace holds watts at one value a second."""

import math

import numpy as np
import numpy.typing as npt
from numpy.random import Generator

Trace = npt.NDArray[np.float64]

MINUTE = 60
HOUR = 3600
DAY = 86400


def between(rng: Generator, low: float, high: float) -> float:
    """A log-uniform draw, for quantities that vary by factors."""
    return low * (high / low) ** rng.random()


def about(rng: Generator, value: float, spread: float) -> float:
    """`value`, off by a log-normal factor of relative size `spread`."""
    return value * math.exp(spread * rng.standard_normal())


def maybe(rng: Generator, chance: float, low: float, high: float) -> float:
    """A draw between `low` and `high` with probability `chance`, else 0."""
    return between(rng, low, high) * (rng.random() < chance)


def flat(seconds: float, watts: float) -> Trace:
    """A constant load."""
    return np.full(round(seconds), watts, np.float64)


def ramp(seconds: float, first: float, last: float) -> Trace:
    """A load that changes evenly."""
    return np.linspace(first, last, round(seconds))


def settling(seconds: float, excess: float, time_constant: float) -> Trace:
    """A factor that starts at `1 + excess` and decays to 1."""
    return 1 + excess * np.exp(np.arange(round(seconds)) / -time_constant)


def wander(rng: Generator, seconds: float, spread: float, pace: float) -> Trace:
    """A factor near 1 that takes a new direction every `pace` seconds."""
    knots = 1 + spread * rng.standard_normal(int(seconds / pace) + 2).clip(-2.5, 2.5)
    return np.interp(np.arange(round(seconds)) / pace, np.arange(len(knots)), knots)


def pulses(rng: Generator, seconds: float, on: float, off: float, jitter: float = 0, swing: float = 0) -> Trace:
    """A switch that is 1 for `on` seconds and 0 for `off`. Durations vary by `jitter`, and heights by `swing`."""
    length, pairs = round(seconds), int(1.5 * seconds / (on + off)) + 2
    durations = np.array([on, off]) * np.exp(jitter * rng.standard_normal((pairs, 2)))
    heights = np.array([1.0, 0.0]) * np.exp(swing * rng.standard_normal((pairs, 1)))
    return np.resize(np.repeat(heights.ravel(), np.maximum(durations.round(), 1).astype(int).ravel()), length)


def started(trace: Trace, inrush: float) -> Trace:
    """`trace` with a motor's starting surge of `inrush` watts added to its first second."""
    trace[:1] += inrush
    return trace
