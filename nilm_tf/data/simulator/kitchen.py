"""Fridges, kettles and microwaves."""

import numpy as np
from numpy.random import Generator

from nilm_tf.data.simulator.device import ANY_TIME, MEALS, WAKING, Device, Habit, Thermostat
from nilm_tf.data.simulator.shapes import (
    HOUR,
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


def fridge(rng: Generator, region: str) -> Device:
    """A compressor on a thermostat, with a door light, and perhaps a defrost heater and an ice maker."""
    uk = region == "uk"
    watts = float(np.clip(about(rng, 85, 0.27), 55, 170)) if uk else between(rng, 95, 250)
    on_seconds = between(rng, 10, 65) * MINUTE if uk else between(rng, 9, 40) * MINUTE
    duty = rng.uniform(0.15, 0.55) if uk else rng.uniform(0.22, 0.58)
    rest_seconds, irregularity = on_seconds * (1 - duty) / duty, between(rng, 0.04, 0.3)
    overshoot, overshoot_seconds = between(rng, 0.05, 0.5), between(rng, 10, 120)
    droop, droop_seconds = between(rng, 0.03, 0.3), between(rng, 0.2, 1.5) * on_seconds
    dip = maybe(rng, 0.4, 0.05, 0.2)
    inrush, inrush_chance = watts * rng.uniform(4, 12), rng.uniform(0.1, 0.9)
    defrost_watts = maybe(rng, 0.45, 120, 320) if uk else maybe(rng, 0.9, 300, 650)
    defrost_seconds = between(rng, 7, 25) * MINUTE
    defrost_chance = (on_seconds + rest_seconds) / (between(rng, 12, 60) * HOUR) if defrost_watts else 0
    variable_speed, roughness = rng.random() < 0.08, between(rng, 0.003, 0.02)

    def compressor(rng: Generator, seconds: float, load: float) -> Trace:
        trace = about(rng, watts, 0.015) * wander(rng, seconds, roughness, 6)
        if variable_speed:
            return trace * (0.85 + 0.4 * load * pulses(rng, seconds, seconds / 4, seconds, 0.5))
        # Head pressure peaks at the start, dips while the refrigerant spreads, then falls as the cabinet cools.
        trace *= settling(seconds, overshoot, overshoot_seconds) * settling(seconds, -dip, 3 * overshoot_seconds)
        trace *= settling(seconds, droop * load, droop_seconds)
        return started(trace, inrush * rng.uniform(0.1, 1) * (rng.random() < inrush_chance))

    def run(rng: Generator) -> Trace:
        warm_food = between(rng, 1.3, 2.8) if rng.random() < 0.07 else 1
        cooling = compressor(rng, about(rng, on_seconds, irregularity) * warm_food, 1)
        if rng.random() >= defrost_chance:
            return cooling
        return np.concatenate(
            [
                cooling[: int(len(cooling) * rng.uniform(0.2, 1))],
                flat(about(rng, defrost_seconds, 0.15), defrost_watts),
                flat(rng.uniform(0, 9) * MINUTE, 0),
                compressor(rng, on_seconds * rng.uniform(1.5, 2.8), 2),
            ]
        )

    light = between(rng, 8, 28) if uk else between(rng, 20, 110)
    extras = [Device(lambda rng: flat(between(rng, 4, 45), light), Habit(between(rng, 8, 35), MEALS))]
    if not uk and rng.random() < 0.3:
        ice_heater, ice_seconds = between(rng, 130, 280), between(rng, 70, 220)
        extras.append(Device(lambda rng: flat(about(rng, ice_seconds, 0.1), ice_heater), Habit(4, ANY_TIME)))
    standby = maybe(rng, 0.4, 0.5, 8) if uk else maybe(rng, 0.6, 1, 10)
    return Device(run, Thermostat(rest_seconds, irregularity), standby, tuple(extras))


def kettle(rng: Generator, region: str) -> Device:
    """An element that stays on until the water boils."""
    watts = rng.triangular(1750, 2850, 3100) if region == "uk" else rng.uniform(1000, 1550)
    litres, cold_excess = between(rng, 0.55, 1.3), between(rng, 0.004, 0.035)

    def boil(rng: Generator, degrees: float) -> Trace:
        seconds = 10 + min(about(rng, litres, 0.35), 1.8) * 4186 * degrees / (0.88 * watts)
        return watts * settling(seconds, cold_excess, 25) / (1 + cold_excess)

    def run(rng: Generator) -> Trace:
        first = boil(rng, rng.uniform(55, 88))
        if rng.random() > 0.15:
            return first
        return np.concatenate([first, flat(between(rng, 30, 400), 0), boil(rng, rng.uniform(4, 18))])

    return Device(run, Habit(between(rng, 3, 8), WAKING), maybe(rng, 0.2, 0.5, 1.5))


def microwave(rng: Generator, region: str) -> Device:
    """A magnetron that warms up, sags as it heats, and is switched on and off to give reduced power."""
    watts = rng.triangular(950, 1300, 1750) if region == "uk" else rng.triangular(950, 1600, 2000)
    fan, lamp = between(rng, 30, 120), between(rng, 15, 45)
    filament, filament_seconds = between(rng, 180, 420), rng.uniform(1, 4)
    sag, sag_seconds = between(rng, 0.015, 0.14), between(rng, 60, 400)
    switching_seconds, inverter = rng.uniform(15, 33), rng.random() < 0.15
    usual_seconds, reduced_chance = between(rng, 35, 130), between(rng, 0.03, 0.2)
    run_on_seconds, roughness = maybe(rng, 0.25, 20, 180), between(rng, 0.003, 0.02)

    def cook(rng: Generator) -> Trace:
        level = rng.choice([0.3, 0.5, 0.7]) if rng.random() < reduced_chance else 1
        # People key in round times, and longer ones at reduced power.
        seconds = 10 * round(np.clip(about(rng, usual_seconds / level, 0.75), 15, 900) / 10)
        trace = (watts - fan) * settling(seconds, sag, sag_seconds) / (1 + sag) * wander(rng, seconds, roughness, 3)
        if inverter:
            trace *= level * settling(seconds, -0.9, 2)
        elif level < 1:
            trace *= pulses(rng, seconds, level * switching_seconds, (1 - level) * switching_seconds)
        return np.concatenate([ramp(filament_seconds, filament, 1.2 * filament), fan + trace])

    def run(rng: Generator) -> Trace:
        parts = [flat(rng.uniform(0, 8), lamp), cook(rng)]
        while rng.random() < 0.25:
            parts += [flat(between(rng, 3, 15), lamp), flat(maybe(rng, 0.6, 3, 90), 0), cook(rng)]
        return np.concatenate([*parts, flat(run_on_seconds, 0.6 * fan), flat(rng.uniform(0, 8), lamp)])

    return Device(run, Habit(between(rng, 2, 6), MEALS), maybe(rng, 0.8, 1, 5))
