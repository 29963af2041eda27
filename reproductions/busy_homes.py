"""The simulated homes that stand in when no data is given.

In an ordinary home a kettle is on for a few samples in a thousand, and seconds of training cannot beat answering
zero, nor carry over to another make of machine. These homes own the same machines, use them several times as
often, and have only small unmetered loads.
"""

from dataclasses import replace

import numpy as np

import nilm_tf
from nilm_tf import House
from nilm_tf.data.simulator import TARGET_KINDS, draw_device
from nilm_tf.data.simulator.device import ANY_TIME, Habit

HOUSES = 5
DAYS = 6
PERIOD = 30

_USES_PER_DAY = {"kettle": 20, "microwave": 25, "dishwasher": 2, "washing_machine": 5}
_UNMETERED = ("lighting", "television")
# Machines that differ in power, since a short window cannot tell two equal heaters apart.
_MACHINE_SEEDS = {
    "uk": {"kettle": 2, "microwave": 2, "fridge": 2, "dishwasher": 4, "washing_machine": 0},
    "us": {"microwave": 2, "fridge": 2, "dishwasher": 4, "washing_machine": 2},
}


def busy_homes(region: str, period: int = PERIOD) -> dict[int, House]:
    """Homes keyed from 1, each with its own routine. They are the same on every call."""
    without = dict.fromkeys(range(1, HOUSES + 1), TARGET_KINDS)
    quiet = nilm_tf.simulate(HOUSES, DAYS, period, region=region, without=without, other_loads=False)
    return {number: _made_busy(house, region, np.random.default_rng(number)) for number, house in quiet.items()}


def _made_busy(house: House, region: str, rng: np.random.Generator) -> House:
    mains, appliances = house.mains.copy(), {}
    seeds = _MACHINE_SEEDS[region]
    for kind in (*seeds, *_UNMETERED):
        device = draw_device(kind, np.random.default_rng(seeds[kind]) if kind in seeds else rng, region)
        if kind in _USES_PER_DAY:
            device = replace(device, schedule=Habit(_USES_PER_DAY[kind], ANY_TIME))
        watts = device.series(rng, len(house), house.period) + np.float32(device.standby_watts)
        mains += watts
        if kind in seeds:
            appliances[kind] = watts
    return replace(house, mains=mains, appliances=appliances)
