"""Dishwashers: fills, washes and drains in a fixed order, with an element that heats some of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from nilm_tf.data.simulator.device import AFTER_MEALS, Device, Habit
from nilm_tf.data.simulator.shapes import MINUTE, Trace, about, between, flat, maybe, pulses, settling, started, wander


class Stage(NamedTuple):
    """A step of a programme. A heated stage lasts as long as the water takes to warm."""

    seconds: float
    motor_watts: float
    heater_watts: float = 0


@dataclass(frozen=True)
class Parts:
    """The watts of one machine's parts, and its timing of a change of water."""

    heater: float
    pump: float
    drain: float
    valve: float
    drain_seconds: float
    fill_seconds: float

    def fill(self) -> Stage:
        return Stage(self.fill_seconds, self.valve)

    def wash(self, minutes: float) -> Stage:
        return Stage(minutes * MINUTE, self.pump)

    def heat(self, minutes: float) -> Stage:
        return Stage(minutes * MINUTE, self.pump, self.heater)

    def empty(self) -> Stage:
        return Stage(self.drain_seconds, self.drain)


def dishwasher(rng: Generator, region: str) -> Device:
    """A machine with three programmes, one of which its owners favour."""
    if region == "uk":
        heater, pump = rng.triangular(1600, 2050, 2600), between(rng, 30, 150)
        drain, plan = between(rng, 15, 60), _uk_programme
    else:
        heater = rng.uniform(500, 1200)
        pump = between(rng, 150, 480) if rng.random() < 0.7 else between(rng, 60, 150)
        # Older machines drain by reversing the main motor.
        drain, plan = pump * rng.uniform(0.5, 1.1) if rng.random() < 0.5 else between(rng, 25, 70), _us_programme
    parts = Parts(heater, pump, drain, between(rng, 4, 30), between(rng, 25, 110), between(rng, 40, 130))
    programmes = [plan(rng, parts) for _ in range(3)]
    cold_excess, cold_seconds = between(rng, 0.005, 0.1), between(rng, 15, 300)
    inrush, roughness = pump * maybe(rng, 0.5, 0.5, 4), between(rng, 0.01, 0.06)
    arm_swing, arm_seconds = maybe(rng, 0.35, 0.1, 0.4), between(rng, 20, 120)

    def run(rng: Generator) -> Trace:
        inlet = about(rng, 1, 0.1)
        traces: list[Trace] = []
        for stage in programmes[rng.choice(3, p=[0.7, 0.2, 0.1])]:
            seconds = about(rng, stage.seconds * inlet, 0.05) if stage.heater_watts else about(rng, stage.seconds, 0.02)
            trace = stage.motor_watts * wander(rng, seconds, roughness, 5)
            if stage.motor_watts == pump:
                trace *= 1 - arm_swing * pulses(rng, seconds, arm_seconds, arm_seconds)
                if traces and traces[-1][-1:].sum() < pump / 2:
                    started(trace, inrush * rng.random())
            traces.append(trace + stage.heater_watts * settling(seconds, cold_excess, cold_seconds))
        return np.concatenate([flat(5, parts.valve), *traces])

    return Device(run, Habit(between(rng, 0.6, 1.2), AFTER_MEALS), maybe(rng, 0.5, 0.3, 2.5))


def _uk_programme(rng: Generator, parts: Parts) -> list[Stage]:
    """Cold fill: a heated wash, cold rinses, and a hot rinse whose heat dries the load."""
    pace = between(rng, 0.45, 1.5)
    stages = [parts.empty()]
    if rng.random() < 0.6:
        warm = [parts.heat(rng.uniform(3, 9))] if rng.random() < 0.2 else []
        stages += [parts.fill(), parts.wash(rng.uniform(4, 16)), *warm, parts.empty()]
    stages += [parts.fill(), parts.wash(between(rng, 0.5, 7)), parts.heat(between(rng, 7, 24))]
    stages.append(parts.wash(pace * between(rng, 8, 45)))
    for _ in range(rng.choice(3, p=[0.6, 0.3, 0.1])):
        stages += [parts.heat(between(rng, 1.5, 12)), parts.wash(pace * between(rng, 3, 18))]
    stages.append(parts.empty())
    for _ in range(rng.integers(1, 3)):
        stages += [parts.fill(), parts.wash(rng.uniform(3, 10)), parts.empty()]
    stages += [parts.fill(), parts.wash(between(rng, 0.3, 4)), parts.heat(between(rng, 9, 23))]
    stages += [parts.wash(between(rng, 0.2, 6)), parts.empty()]
    if rng.random() < 0.15:
        stages += _pulsed_drying(rng, parts.heater, between(rng, 40, 120), between(rng, 120, 500), 2)
    return [*stages, Stage(rng.uniform(5, 35) * MINUTE, between(rng, 1, 12)), parts.empty()]


def _us_programme(rng: Generator, parts: Parts) -> list[Stage]:
    """Hot fill: short prewashes, a wash, rinses, a last rinse, and usually a heated dry."""
    stages = [parts.empty()] if rng.random() < 0.6 else []
    for _ in range(rng.integers(0, 4)):
        stages += [parts.fill(), parts.wash(rng.uniform(2.5, 8)), parts.empty()]
    stages += [parts.fill(), parts.wash(between(rng, 0.1, 5)), parts.heat(between(rng, 7, 35))]
    stages += [parts.wash(between(rng, 0.3, 20)), parts.empty()]
    for _ in range(rng.integers(1, 4)):
        stages += [parts.fill(), parts.wash(between(rng, 1.5, 8)), parts.empty()]
    stages += [parts.fill(), parts.wash(between(rng, 0.1, 3))]
    if rng.random() < 0.75:
        stages.append(parts.heat(between(rng, 6, 22)))
    stages += [parts.wash(between(rng, 0.3, 12)), parts.empty()]
    drying, heater = rng.random(), parts.heater * rng.choice([1, rng.uniform(0.5, 0.8)])
    if drying < 0.35:
        stages += [Stage(between(rng, 20, 240), 3), Stage(rng.uniform(8, 28) * MINUTE, 3, heater)]
    elif drying < 0.6:
        stages += [Stage(between(rng, 20, 240), 3), Stage(rng.uniform(3, 9) * MINUTE, 3, heater)]
        stages += _pulsed_drying(rng, heater, between(rng, 40, 150), between(rng, 40, 180), 7)
    return stages


def _pulsed_drying(rng: Generator, heater: float, on: float, off: float, most: int) -> list[Stage]:
    return [Stage(off, 3), Stage(on, 3, heater)] * int(rng.integers(1, most + 1))
