"""Washing machines: front loaders, which heat their own water in the UK, and US top loaders."""

import numpy as np
from numpy.random import Generator

from nilm_tf.data.simulator.device import DAYTIME, Device, Habit
from nilm_tf.data.simulator.shapes import (
    MINUTE,
    Trace,
    about,
    between,
    flat,
    maybe,
    pulses,
    ramp,
    settling,
    started,
    wander,
)


def washing_machine(rng: Generator, region: str) -> Device:
    """A machine of the region's usual build."""
    if region == "uk":
        return _front_loader(rng, rng.triangular(1600, 1950, 2400), heated_chance=0.93)
    return _top_loader(rng) if rng.random() < 0.55 else _front_loader(rng, rng.uniform(800, 1100), heated_chance=0.2)


def _front_loader(rng: Generator, heater: float, heated_chance: float) -> Device:
    motor, idle, pump = between(rng, 70, 260), between(rng, 3, 14), between(rng, 20, 55)
    turning, resting = between(rng, 7, 30), between(rng, 3, 14)
    top_spin, rinses = between(rng, 260, 750), int(rng.integers(2, 5))
    wash_seconds, rinse_seconds = between(rng, 12, 70) * MINUTE, between(rng, 3, 10) * MINUTE
    heat_seconds, soak_seconds = between(rng, 7, 19) * MINUTE, between(rng, 1, 10) * MINUTE
    top_ups, heats_while_still = rng.choice(4, p=[0.45, 0.25, 0.15, 0.15]), rng.random() < 0.15
    final_seconds, easing_seconds = between(rng, 3, 11) * MINUTE, maybe(rng, 0.6, 40, 400)

    def tumble(rng: Generator, seconds: float, load: float) -> Trace:
        drum = pulses(rng, seconds, turning, resting, 0.08, 0.18)
        kick = np.diff(drum, prepend=0).clip(0)
        return idle + motor * load * (drum * wander(rng, seconds, 0.18, 2) + 0.7 * kick)

    def fill(rng: Generator, load: float) -> list[Trace]:
        return [flat(rng.uniform(20, 90), idle + 7), tumble(rng, rng.uniform(30, 90), 0.7 * load)]

    def spin(rng: Generator, seconds: float, watts: float, load: float) -> list[Trace]:
        parts = [flat(rng.uniform(25, 70), idle + pump), pump + tumble(rng, between(rng, 30, 200), 0.8 * load)]
        # The drum speeds up in steps. Each costs most while it accelerates, and less as the water leaves.
        steps = int(rng.integers(1, 4))
        for step in range(1, steps + 1):
            level, hold = watts * (0.45 + 0.55 * step / steps), seconds / steps
            parts.append(ramp(0.3 * hold, 0.45 * level, level * rng.uniform(1, 1.35)))
            parts.append(0.85 * level * settling(0.7 * hold, 0.2, 30) * wander(rng, 0.7 * hold, 0.04, 4))
        return [*parts, flat(rng.uniform(20, 60), idle + pump)]

    def heat(rng: Generator, seconds: float, load: float) -> Trace:
        return heater * settling(seconds, 0.015, 60) + tumble(rng, seconds, 0 if heats_while_still else load)

    def run(rng: Generator) -> Trace:
        load, length = about(rng, 1, 0.15), rng.choice([1, 0.45, 1.5], p=[0.65, 0.2, 0.15])
        parts = [flat(rng.uniform(5, 25), idle + pump), *fill(rng, load), tumble(rng, soak_seconds, load)]
        washing = about(rng, wash_seconds * length, 0.08)
        if rng.random() < heated_chance:
            temperature = rng.choice([0.55, 1, 1.9], p=[0.27, 0.6, 0.13])
            parts.append(heat(rng, about(rng, heat_seconds * temperature, 0.15), load))
            for _ in range(rng.binomial(top_ups, 0.8)):
                pause = min(between(rng, 40, 480), washing / 3)
                parts += [tumble(rng, pause, load), heat(rng, between(rng, 30, 200), load)]
                washing -= pause
        parts.append(tumble(rng, washing, load))
        for _ in range(rinses - (length < 1)):
            parts += spin(rng, between(rng, 50, 200), top_spin * rng.uniform(0.45, 0.8), load)
            parts += [*fill(rng, load), tumble(rng, about(rng, rinse_seconds, 0.1), load)]
        parts += spin(rng, about(rng, final_seconds, 0.15), top_spin * load**0.5, load)
        return np.concatenate([*parts, tumble(rng, easing_seconds, 0.4 * load)])

    return Device(run, Habit(between(rng, 0.6, 1.2), DAYTIME), maybe(rng, 0.5, 0.5, 4))


def _top_loader(rng: Generator) -> Device:
    agitator, spinner, valve = between(rng, 330, 680), between(rng, 300, 620), between(rng, 7, 22)
    fill_seconds, inrush = between(rng, 100, 280), between(rng, 500, 2000)
    wash_seconds, stroke = between(rng, 9, 18) * MINUTE, between(rng, 0.02, 0.09)

    def motor(rng: Generator, seconds: float, watts: float, excess: float, roughness: float) -> Trace:
        trace = watts * settling(seconds, excess, 25) * wander(rng, seconds, roughness, 2)
        return started(trace, inrush * rng.random())

    def run(rng: Generator) -> Trace:
        load, parts = about(rng, 1, 0.1), []
        for agitating, spinning in ((wash_seconds, 3 * MINUTE), (3.5 * MINUTE, 6 * MINUTE)):
            parts += [
                flat(fill_seconds * load, valve),
                motor(rng, about(rng, agitating, 0.15), agitator * load, 0.05, stroke),
                flat(rng.uniform(3, 40), 3),
                motor(rng, rng.uniform(80, 140), 0.8 * spinner, 0.1, 0.02),
                motor(rng, about(rng, spinning, 0.1), spinner, 0.6, 0.015),
            ]
        return np.concatenate(parts)

    return Device(run, Habit(between(rng, 0.6, 1.2), DAYTIME), maybe(rng, 0.3, 0.5, 3))
