"""The homes that train the preset `uk`: CC BY measurements without UK-DALE house 2, and simulated ones."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import nilm_tf
from nilm_tf import House
from nilm_tf.appliances import APPLIANCES
from nilm_tf.data.remix.parts import Parts
from reproductions.budgets import Training
from reproductions.cells import Cell

PERIOD = 30

# REFIT's plugs that cycle like a fridge but are not its listed fridge: freezers, model-labelled from their traces.
_FREEZERS = {1: (2, 3), 3: (3,), 4: (2,), 6: (1,), 7: (2, 3), 8: (2,), 10: (2, 3), 17: (1,), 18: (2,), 20: (2,)}


def preset_cell(data: Path, steps: int, hold_out: int | None = None) -> Cell:
    """The preset's training, optionally without one REFIT house."""
    refit = [
        variant
        for folder in ("refit_30s", "refit_8s", "native/refit")
        for number, house in nilm_tf.read(data / folder, PERIOD).items()
        if number != hold_out
        for variant in _by_cold_appliance(house, _FREEZERS.get(int(number), ()) if folder == "native/refit" else ())
    ]
    uk_dale = nilm_tf.read(data / "ukdale_6s", PERIOD, houses=[1, 3]).values()
    simulated = nilm_tf.simulate(houses=8, days=4, period=PERIOD, seed=1000).values()
    # British appliances idle at a watt or two, which the mains cannot show and most plugs round to nothing.
    recipe = nilm_tf.models.RemixRecipe(batch_size=64, continuous_weight=1, standby=False)
    return Cell("gated", tuple(APPLIANCES), [*refit, *uk_dale, *simulated], Training(recipe, steps=steps))


def self_taught(houses: Sequence[House], teacher: "nilm_tf.Disaggregator") -> list[House]:
    """The houses with a model-labelled fridge wherever none was metered, and more simulated ones.

    The fridge is metered for only weeks in all. With labels, years of real clutter can be its background too.
    """
    labelled = [
        house
        if "fridge" in house.appliances
        else replace(house, appliances={**house.appliances, "fridge": teacher.predict(house)["fridge"].to_numpy()})
        for house in houses
    ]
    return [*labelled, *nilm_tf.simulate(houses=16, days=2, period=PERIOD, seed=1001).values()]


def _by_cold_appliance(house: House, freezers: tuple[int, ...]) -> list[House]:
    """The house with all its cold appliances as `fridge`, and once with each of them alone.

    Nothing in the mains tells a fridge from a freezer, so labelling one and not the other would teach only noise.
    """
    cold = [name for name in ("fridge", *(f"plug_{plug}" for plug in freezers)) if name in house.appliances]
    if not freezers:
        return [house]
    others = {name: watts for name, watts in house.appliances.items() if name not in cold}
    together = replace(house, appliances={**others, "fridge": np.sum([house.appliances[name] for name in cold], 0)})
    parts = Parts.of(house, cold)
    alone = [
        replace(
            house,
            mains=np.maximum(parts.background + parts.tracks[name].on_mains, 0),
            appliances={**others, "fridge": house.appliances[name]},
        )
        for name in cold
    ]
    return [together, *alone] if len(cold) > 1 else [together]
