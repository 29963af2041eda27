"""The rest of a home's loads, which a disaggregator must learn to ignore."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from nilm_tf.data.simulator.device import (
    AFTER_MEALS,
    ANY_TIME,
    DAYTIME,
    DINNER,
    EVENING,
    MORNING,
    WAKING,
    Device,
    Habit,
    Peaks,
)
from nilm_tf.data.simulator.shapes import MINUTE, Trace, about, between, flat, maybe, pulses, settling, started, wander

Range = tuple[float, float]


@dataclass(frozen=True)
class Load:
    """The ranges that machines of one kind are drawn from.

    Attributes:
        uk_watts: The rating in the UK.
        us_watts: The rating in the US.
        minutes: The length of a use.
        uses_per_day: How often it is used.
        peaks: When it is used.
        owned: How many a home has on average, in the UK and in the US.
        switching: Seconds of warm-up, then of each on and off spell, if a thermostat switches it during a use.
        base_watts: A motor or lamp that runs throughout a use.
        tail_minutes: How long that goes on afterwards.
        settings: The fractions of the rating that it moves between during a use.
        excess: How far above the rating it starts.
        inrush: A motor's starting surge, in ratings.
        roughness: The relative size of its fluctuations.
        standby_watts: The constant draw of the machines that have one.
    """

    uk_watts: Range
    us_watts: Range
    minutes: Range
    uses_per_day: float
    peaks: Peaks
    owned: tuple[float, float]
    switching: tuple[Range, Range, Range] | None = None
    base_watts: Range | None = None
    tail_minutes: float = 0
    settings: tuple[float, ...] = (1,)
    excess: float = 0.02
    inrush: float = 0
    roughness: float = 0.003
    standby_watts: Range | None = None

    def __call__(self, rng: Generator, region: str) -> Device:
        """Draw one machine of this kind."""
        watts = between(rng, *(self.uk_watts if region == "uk" else self.us_watts))
        usual_seconds = between(rng, *self.minutes) * MINUTE
        switching = [between(rng, *spell) for spell in self.switching or ()]
        base = between(rng, *self.base_watts) if self.base_watts else 0
        excess, excess_seconds = self.excess * rng.uniform(0, 2), between(rng, 5, 90)
        roughness, pace = about(rng, self.roughness, 0.5), between(rng, 4, 40)
        inrush = watts * self.inrush * rng.uniform(0.3, 1.5)

        def run(rng: Generator) -> Trace:
            seconds = max(round(about(rng, usual_seconds, 0.4)), 3)
            trace = watts * settling(seconds, excess, excess_seconds) * wander(rng, seconds, roughness, pace)
            if len(self.settings) > 1:
                changes = np.sort(rng.integers(seconds, size=rng.integers(4)))
                trace *= np.repeat(rng.choice(self.settings, len(changes) + 1), np.diff([0, *changes, seconds]))
            if switching:
                warm_up, on, off = (about(rng, spell, 0.2) for spell in switching)
                cycling = trace[round(warm_up) :]
                cycling *= 1 - pulses(rng, len(cycling), off, on, 0.2)
            tail = flat(self.tail_minutes * MINUTE * rng.uniform(0.5, 1.5), base)
            return np.concatenate([started(trace + base, inrush * rng.random()), tail])

        standby = maybe(rng, 0.7, *self.standby_watts) if self.standby_watts else 0
        return Device(run, Habit(self.uses_per_day * between(rng, 0.6, 1.6), self.peaks), standby)


# fmt: off
OTHER_LOADS = {
    "oven": Load((1800, 3000), (2200, 4200), (25, 70), 0.5, DINNER, (0.75, 0.55), standby_watts=(1, 4),
                 switching=((300, 800), (30, 150), (60, 300)), base_watts=(25, 80), tail_minutes=8),
    "hob": Load((1000, 2400), (1100, 2600), (8, 30), 0.9, DINNER, (0.6, 0.8),
                switching=((40, 300), (5, 35), (10, 50))),
    "grill": Load((700, 2200), (800, 1550), (6, 22), 0.3, DINNER, (0.4, 0.5),
                  switching=((150, 420), (25, 120), (25, 120))),
    "toaster": Load((700, 1800), (700, 1500), (1.7, 3.5), 0.8, MORNING, (0.85, 0.8)),
    "coffee_maker": Load((900, 1500), (650, 1450), (3, 25), 1, MORNING, (0.35, 0.7), standby_watts=(0.5, 2),
                         switching=((40, 480), (6, 30), (40, 220))),
    "blender": Load((250, 900), (300, 1100), (0.3, 2), 0.3, WAKING, (0.4, 0.5),
                    settings=(0.6, 1), excess=0.2, inrush=0.7, roughness=0.06),
    "garbage_disposal": Load((300, 550), (330, 750), (0.1, 0.5), 1.5, AFTER_MEALS, (0.05, 0.55),
                             excess=0.15, inrush=1.5, roughness=0.06),
    "iron": Load((1200, 2700), (1000, 1600), (10, 45), 0.2, DAYTIME, (0.8, 0.6),
                 switching=((40, 110), (8, 30), (25, 110))),
    "vacuum": Load((600, 2000), (600, 1400), (4, 20), 0.25, DAYTIME, (0.9, 0.9),
                   switching=((60, 400), (50, 300), (5, 60)), excess=0.05, inrush=0.6, roughness=0.03),
    "hair_dryer": Load((1200, 2200), (1100, 1850), (2, 8), 0.5, MORNING, (0.65, 0.65),
                       settings=(1, 1, 0.55, 0.3), roughness=0.006),
    "tumble_dryer": Load((1700, 2600), (4200, 5600), (40, 100), 0.3, DAYTIME, (0.45, 0.7),
                         switching=((400, 2400), (60, 400), (30, 200)), base_watts=(130, 300), tail_minutes=8),
    "electric_shower": Load((7000, 10500), (7000, 12000), (4, 11), 1.3, MORNING, (0.35, 0.03),
                            settings=(1, 1, 1, 0.55)),
    "water_heater": Load((2600, 3100), (3500, 4800), (9, 50), 2, WAKING, (0.15, 0.35)),
    "space_heater": Load((700, 2400), (700, 1500), (30, 150), 0.6, EVENING, (0.25, 0.25),
                         switching=((400, 2400), (90, 600), (90, 600)), settings=(1, 1, 0.5)),
    "air_conditioner": Load((500, 1400), (500, 3600), (60, 300), 1, DAYTIME, (0.03, 0.5),
                            switching=((600, 2400), (300, 1000), (300, 1200)), base_watts=(30, 250),
                            excess=-0.1, inrush=2, roughness=0.012, standby_watts=(2, 12)),
    "furnace_fan": Load((60, 160), (280, 750), (6, 25), 8, ANY_TIME, (0.7, 0.6), base_watts=(15, 120),
                        tail_minutes=1.5, excess=0.12, inrush=1, roughness=0.015, standby_watts=(3, 10)),
    "dehumidifier": Load((170, 400), (300, 700), (40, 200), 1.2, ANY_TIME, (0.1, 0.2), base_watts=(20, 60),
                         tail_minutes=3, excess=-0.1, inrush=3, roughness=0.008),
    "pump": Load((150, 700), (350, 1200), (0.5, 9), 4, WAKING, (0.2, 0.3), excess=0.05, inrush=2.5, roughness=0.015),
    "extractor_fan": Load((20, 180), (40, 250), (6, 35), 1.3, DINNER, (0.8, 0.8), settings=(0.6, 1), roughness=0.01),
    "lighting": Load((8, 220), (15, 320), (8, 200), 2, EVENING, (5, 6), settings=(1, 1, 0.5), excess=0.005),
    "television": Load((35, 200), (50, 280), (50, 200), 1.4, EVENING, (1.3, 1.6),
                       roughness=0.06, standby_watts=(0.5, 18)),
    "computer": Load((25, 180), (30, 220), (50, 300), 1, DAYTIME, (1.2, 1.4),
                     settings=(1, 1, 0.7, 1.4), excess=0.3, roughness=0.1, standby_watts=(1, 8)),
    "ev_charger": Load((2200, 7400), (1300, 7700), (70, 260), 0.35, ((19, 1.5), (0.7, 0.3)), (0.08, 0.08),
                       excess=-0.2, standby_watts=(2, 6)),
}
# fmt: on
