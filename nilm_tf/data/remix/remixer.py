"""Training windows from homes that never existed."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mode

import numpy as np
from numpy.random import Generator

from nilm_tf.appliances import Appliance
from nilm_tf.data.batches import Batch
from nilm_tf.data.house import House, Watts
from nilm_tf.data.remix.parts import Parts, standby_watts
from nilm_tf.data.remix.simulated import likeliest_region, running_watts, simulated_tracks
from nilm_tf.data.remix.tracks import Rhythm, Track
from nilm_tf.data.simulator import OTHER_KINDS, TARGET_KINDS
from nilm_tf.data.windows import cut, enclosing

_CIRCUIT = Appliance("circuit", running_watts=50, min_on_seconds=0)
_BUSY_SECONDS = 60


@dataclass(frozen=True)
class Mix:
    """How homes are remixed.

    Attributes:
        real_share: The share of windows that are a house as it was measured.
        simulated_share: The share of added appliances that come from the simulator. At 0, it is not used at all.
        distractors: The mean number of other loads added to a remixed window.
        presence: The chance that a remixed window gains a use of an appliance with long cycles.
        brief_uses: The mean number of uses that it gains of one that runs for minutes, such as a kettle.
        together: The share of brief uses that happen at about one moment, as at breakfast.
        power_spread: An added device's power is scaled by up to this factor, either way.
        time_spread: The same for its duration.
        coarsening: Some windows are made up to this many times coarser, so that the model takes such data.
    """

    real_share: float = 0.2
    simulated_share: float = 0.35
    distractors: float = 2.0
    presence: float = 0.25
    brief_uses: float = 1.2
    together: float = 0.35
    power_spread: float = 1.3
    time_spread: float = 1.4
    coarsening: float = 2.0


class Pool:
    """Tracks to draw from: measured ones by their weight, and simulated ones evenly."""

    def __init__(self, measured: Sequence[Track], simulated: Sequence[Track], simulated_share: float) -> None:
        self.tracks = [*measured, *simulated]
        weights = np.array([track.weight for track in measured])
        shares = [
            *(weights / weights.sum() * (1 - simulated_share)),
            *(simulated_share / len(simulated) for _ in simulated),
        ]
        self._cumulative = np.cumsum(shares)
        self.rhythm = mode(track.rhythm for track in self.tracks) if self.tracks else None

    def draw(self, rng: Generator) -> Track:
        return self.tracks[np.searchsorted(self._cumulative, rng.random() * self._cumulative[-1])]


class Remixer:
    """Each window is one house's background, appliances from any house or the simulator, and other loads.

    A batch has `mains`, shaped `(batch, length, 1)`, and `target`, shaped `(batch, length, appliances)`: watts above
    standby, NaN where the background may hold an appliance that had no submeter.
    """

    def __init__(self, houses: Sequence[House], appliances: Sequence[str], length: int, mix: Mix, seed: int) -> None:
        self.appliances, self.length, self.mix, self.seed = appliances, length, mix, seed
        self.homes = [Parts.of(house, appliances) for house in houses]
        # Variety between homes teaches more than the length of any one.
        self._cumulative = np.cumsum([len(home.positions) ** 0.4 for home in self.homes])
        self.period = period = houses[0].period
        rng = np.random.default_rng([seed, 0])
        measured = {
            name: [home.tracks[name] for home in self.homes if name in home.tracks and home.tracks[name].weight]
            for name in appliances
        }
        region = likeliest_region(measured, period, rng) if mix.simulated_share else None

        def simulated(kinds: Sequence[str], each: int) -> list[Track]:
            return simulated_tracks(kinds, each, period, region, rng) if region else []

        self.pools = {
            name: Pool(tracks, simulated([name] if name in TARGET_KINDS else [], 150), mix.simulated_share)
            for name, tracks in measured.items()
        }
        others = [kind for kind in (*OTHER_KINDS, *TARGET_KINDS) if kind not in appliances]
        circuits = []
        for house, home in zip(houses, self.homes, strict=True):
            # An appliance with no submeter may be on any circuit that is used in the same way.
            suspect = {self.pools[name].rhythm for name in appliances if name not in home.tracks}
            circuits += [track for track in _other_circuits(house, appliances) if track.rhythm not in suspect]
        self.distractors = Pool(circuits, simulated(others, 20), 0.5 if circuits else 1)

    def standby(self, name: str) -> float:
        """The appliance's mean standby watts over the homes that meter it."""
        return float(np.mean([home.standby[name] for home in self.homes if name in home.standby] or [0]))

    def running_watts(self, name: str) -> float:
        """The appliance's usual watts while it runs."""
        return running_watts(self.pools[name].tracks) if self.pools[name].tracks else 1.0

    def batch(self, step: int, size: int) -> Batch:
        """The batch for a training step. It depends on nothing but its arguments and the seed."""
        rng = np.random.default_rng([self.seed, 1, step])
        windows = np.empty((size, 1 + len(self.appliances), self.length), np.float32)
        for window in windows:
            self._compose(rng, window[0], window[1:])
            self._degrade(rng, window)
        return {"mains": np.maximum(windows[:, 0, :, None], 0), "target": windows[:, 1:].transpose(0, 2, 1)}

    def _compose(self, rng: Generator, mains: Watts, targets: Watts) -> None:
        home = self.homes[np.searchsorted(self._cumulative, rng.random() * self._cumulative[-1])]
        middle = home.positions[rng.integers(len(home.positions), size=1)]
        span = (middle - self.length // 2, self.length, enclosing(home.stretches, middle))
        real, busiest = rng.random() < self.mix.real_share, rng.random() * self.length
        mains[:] = cut(home.background, *span)[0] * (1 if real else self.mix.power_spread ** rng.uniform(-1, 1))
        for name, target in zip(self.appliances, targets, strict=True):
            pool = self.pools[name]
            if name not in home.tracks:
                target[:] = np.nan
            elif real:
                target[:] = cut(home.truths[name], *span, np.nan)[0]
                mains += cut(home.tracks[name].on_mains, *span)[0]
            else:
                target[:] = 0 * cut(home.truths[name], *span, 0)[0]
            if real or not pool.tracks or (pool.rhythm is Rhythm.CONTINUOUS and name not in home.tracks):
                continue
            for use in range(self._uses(rng, pool)):
                # A home has one kettle, so only one of its uses can fall at the busiest moment.
                self._add(rng, pool.draw(rng), None if use else busiest, mains, target)
        if not real and self.distractors.tracks:
            for _ in range(rng.poisson(self.mix.distractors)):
                self._add(rng, self.distractors.draw(rng), busiest, mains)

    def _uses(self, rng: Generator, pool: Pool) -> int:
        if pool.rhythm is Rhythm.BRIEF:
            return rng.poisson(self.mix.brief_uses)
        return int(rng.random() < (0.9 if pool.rhythm is Rhythm.CONTINUOUS else self.mix.presence))

    def _add(
        self, rng: Generator, track: Track, busiest: float | None, mains: Watts, target: Watts | None = None
    ) -> None:
        together = track.rhythm is Rhythm.BRIEF and rng.random() < self.mix.together
        at = rng.normal(busiest, _BUSY_SECONDS / self.period) if together and busiest else rng.random() * self.length
        positions = track.excerpt(rng, self.length, self.mix.time_spread, at)
        gain = np.float32(rng.uniform(1 / self.mix.power_spread, min(self.mix.power_spread, track.headroom)))
        mains += gain * track.on_mains.take(positions, mode="wrap")
        if target is not None:
            target += gain * track.metered.take(positions, mode="wrap")

    def _degrade(self, rng: Generator, window: Watts) -> None:
        """Imitate a lagging meter, a slower one, and the value that is held past a gap or a live feed's end."""
        if rng.random() < 0.25:
            window[0, 1:] += np.float32(rng.uniform(0, 0.6)) * (window[0, :-1] - window[0, 1:])
        if self.mix.coarsening > 1 and rng.random() < 0.15:
            _coarsen(window, rng.choice([self.mix.coarsening, rng.uniform(1, self.mix.coarsening)]), rng)
        if rng.random() < 0.15:
            edge = rng.integers(self.length)
            beyond = slice(edge + 1, None) if rng.random() < 0.7 else slice(edge)
            window[0, beyond], window[1:, beyond] = window[0, edge], np.nan


def _coarsen(window: Watts, factor: float, rng: Generator) -> None:
    """Hold one reading for every `factor` samples: either their mean, or the first of them."""
    groups = ((np.arange(window.shape[1]) + rng.uniform(0, factor)) // factor).astype(np.int64)
    firsts = np.flatnonzero(np.diff(groups, prepend=-1))
    counts = np.diff(firsts, append=len(groups))
    readings = np.add.reduceat(window, firsts, axis=1) / counts if rng.random() < 0.6 else window[:, firsts]
    window[:] = np.repeat(readings, counts, axis=1)


def _other_circuits(house: House, appliances: Sequence[str]) -> list[Track]:
    tracks = []
    for name, watts in house.appliances.items():
        if name not in (*appliances, "other") and not np.isnan(watts).all():
            above_standby = np.maximum(watts - standby_watts(watts), 0)
            tracks.append(Track.of(above_standby, above_standby, house.period, _CIRCUIT))
    return [track for track in tracks if track.weight]
