"""One household's particular machine, and when it is used."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from nilm_tf.data.house import Watts
from nilm_tf.data.simulator.shapes import DAY, HOUR, Trace, about, wander

# Times of day at which uses cluster, as (hour, spread in hours).
Peaks = tuple[tuple[float, float], ...]
MORNING: Peaks = ((7.3, 0.8), (7.3, 0.8), (20, 1.5))
MEALS: Peaks = ((7.8, 0.8), (12.7, 0.9), (18.3, 1.0), (18.3, 1.6))
DINNER: Peaks = ((12.5, 1), (17.8, 0.9), (17.8, 0.9))
AFTER_MEALS: Peaks = ((9, 1.5), (13.7, 1), (19.5, 1), (21, 1))
DAYTIME: Peaks = ((9, 1.5), (12, 2.5), (17, 2))
WAKING: Peaks = ((7.5, 0.8), (11, 2), (16, 2), (20, 1.5))
EVENING: Peaks = ((7, 0.7), (17.5, 1.2), (19, 1.5), (20.5, 1.2))
ANY_TIME: Peaks = ((12, 24),)


@dataclass(frozen=True)
class Habit:
    """People start the machine `uses_per_day` times on average, around the `peaks`."""

    uses_per_day: float
    peaks: Peaks


@dataclass(frozen=True)
class Thermostat:
    """The machine restarts itself after about `rest_seconds`, which varies by the relative `spread`."""

    rest_seconds: float
    spread: float


@dataclass(frozen=True)
class Device:
    """A machine whose ratings and programmes are fixed, and whose every use differs a little.

    Attributes:
        run: Draws one use, in watts at one value a second.
        schedule: What starts a use.
        standby_watts: The constant draw. Neither `cycle` nor `series` includes it.
        extras: Parts that run on their own schedule, such as a fridge's door light.
    """

    run: Callable[[Generator], Trace]
    schedule: Habit | Thermostat
    standby_watts: float = 0
    extras: tuple["Device", ...] = ()

    def cycle(self, rng: Generator, period: int, reading_interval: int = 1) -> Watts:
        """One use as bin means, starting anywhere in the first bin.

        Args:
            rng: The source of this use's variation.
            period: Seconds per bin.
            reading_interval: Seconds between a meter's spot readings, each held until the next.
        """
        return _binned(self._use(rng, reading_interval), int(rng.integers(period)), period)

    def series(
        self, rng: Generator, samples: int, period: int, reading_interval: int = 1, *, used: bool = False
    ) -> Watts:
        """`samples` bins of ordinary life from midnight on. With `used`, they hold at least one start."""
        watts = np.zeros(samples, np.float32)
        for second, trace in self._uses(rng, samples * period, reading_interval, used):
            first, lead = divmod(second, period)
            bins = _binned(trace, lead, period)[max(-first, 0) :]
            covered = watts[max(first, 0) :][: len(bins)]
            covered += bins[: len(covered)]
        for extra in self.extras:
            watts += extra.series(rng, samples, period, reading_interval)
        return watts

    def _use(self, rng: Generator, reading_interval: int) -> Trace:
        trace = self.run(rng)
        # The supply voltage differs from use to use, and drifts during one.
        trace = trace * about(rng, 1, 0.012) * wander(rng, len(trace), 0.006, 25)
        if reading_interval == 1:
            return trace
        first_reading = rng.integers(min(reading_interval, len(trace)))
        return np.repeat(trace[first_reading::reading_interval], reading_interval)

    def _uses(self, rng: Generator, seconds: int, reading_interval: int, used: bool) -> Iterator[tuple[int, Trace]]:
        if isinstance(self.schedule, Thermostat):
            rest, spread = self.schedule.rest_seconds, self.schedule.spread
            trace = self._use(rng, reading_interval)
            second = -int(rng.integers(len(trace) + round(rest)))
            while second < seconds:
                yield second, trace
                # A kitchen is warmest in the early evening, so rests are shortest then.
                warmth = math.cos(2 * math.pi * (second / DAY - 0.75))
                second += len(trace) + round(about(rng, rest, spread) * (1 - 0.12 * warmth))
                trace = self._use(rng, reading_interval)
            return
        free = 0
        for wanted in _starts(rng, self.schedule, seconds, used):
            second = max(wanted, free)
            if second < seconds:
                trace = self._use(rng, reading_interval)
                yield second, trace
                free = second + len(trace) + len(trace) // 4


def _starts(rng: Generator, habit: Habit, seconds: int, used: bool) -> list[int]:
    days = math.ceil(seconds / DAY)
    # Steadier than a Poisson count, as chores are.
    counts = (habit.uses_per_day * rng.uniform(0.5, 1.5, days) + rng.random(days)).astype(int)
    hour, spread = np.array(habit.peaks)[rng.integers(len(habit.peaks), size=counts.sum())].T
    starts = np.repeat(np.arange(days), counts) * DAY + rng.normal(hour, spread) % 24 * HOUR
    starts = starts[starts < seconds]
    if used and not len(starts):
        starts = rng.uniform(0.1, 0.6, 1) * seconds
    return np.sort(starts).astype(int).tolist()


def _binned(trace: Trace, lead: int, period: int) -> Watts:
    padded = np.zeros(math.ceil((lead + len(trace)) / period) * period, np.float32)
    padded[lead : lead + len(trace)] = trace
    return padded.reshape(-1, period) @ np.full(period, 1 / period, np.float32)
