"""Tracks of simulated devices, for more variety than a few measured homes have."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from nilm_tf.appliances import lookup
from nilm_tf.data.remix.tracks import Track
from nilm_tf.data.simulator import TARGET_KINDS, draw_device
from nilm_tf.data.simulator.catalogue import REGIONS

_SPIKE_WATTS = 12_000
_DAY = 86_400


def simulated_tracks(kinds: Sequence[str], each: int, period: int, region: str, rng: Generator) -> list[Track]:
    """A day in the life of `each` different devices of every kind."""
    tracks = []
    for kind in [*kinds] * each:
        reading_interval = int(rng.choice([1, 3, 6, 8]))
        watts = draw_device(kind, rng, region).series(rng, _DAY // period, period, reading_interval, used=True)
        # Many meters read apparent power, which a motor's poor power factor inflates.
        reactive = np.minimum(watts, 300) * np.float32(max(rng.uniform(-0.6, 0.5), 0))
        tracks.append(Track.of(watts, watts + reactive, period, lookup(kind)))
    return [track for track in tracks if len(track.activations)]


def running_watts(tracks: Sequence[Track]) -> float:
    """The level at which these devices use most of their energy."""
    levels = (np.minimum(track.metered, _SPIKE_WATTS) for track in tracks)
    return float(np.median([np.average(watts, weights=watts) for watts in levels]))


def likeliest_region(measured: Mapping[str, Sequence[Track]], period: int, rng: Generator) -> str:
    """The region whose simulated appliances are nearest in power to the measured ones."""

    def distance(kind: str, region: str) -> float:
        usual = running_watts(simulated_tracks([kind], 8, period, region, rng))
        # Each device has a bounded say, or one dryer on a washer's circuit would outvote all the others.
        return sum(min(abs(np.log2(running_watts([track]) / usual)), 1) for track in measured[kind])

    kinds = [kind for kind, tracks in measured.items() if tracks and kind in TARGET_KINDS]
    return min(REGIONS, key=lambda region: sum(distance(kind, region) for kind in kinds))
