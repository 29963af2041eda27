"""Sampling appliance cycles from a trained generator, and judging them against measured ones."""

from dataclasses import dataclass, replace

import keras
import numpy as np
import pandas as pd

from nilm_tf.appliances import lookup
from nilm_tf.data.activations import find_activations
from nilm_tf.data.house import Watts
from nilm_tf.errors import NilmError
from nilm_tf.models.gan_parts import find_generator
from nilm_tf.models.scaled_network import ScaledNetwork

_BATCH = 256
_MOST_SAMPLES = 1 << 29
# A generator has collapsed if it keeps less than this share of the measured cycles' energy, or of their variety.
COLLAPSE_SHARE = 0.2


@dataclass(frozen=True)
class CycleComparison:
    """Generated cycles against measured ones.

    Attributes:
        generated_wh: The median energy of a generated cycle; the next three are medians too.
        energy_distance: The largest gap between the two cumulative distributions (Kolmogorov-Smirnov), from 0 to 1.
        duration_distance: The same for durations.
        variety: How much generated cycles differ from each other, as a share of how much measured ones do.
        collapse: "zero", "one shape", or None.
    """

    generated_wh: float
    measured_wh: float
    generated_minutes: float
    measured_minutes: float
    energy_distance: float
    duration_distance: float
    variety: float
    collapse: str | None


def sample_cycles(scaled: ScaledNetwork, count: int, seed: int = 0) -> Watts:
    """Watts shaped `(count, window)`: a cycle from the network's generator in each row."""
    generator = find_generator(scaled.network)
    if generator is None:
        raise NilmError("This model has no generator of cycles. Train one that has, such as dcgan or acgan.")
    window = generator.output_shape[1]
    if not isinstance(count, int | np.integer) or not 0 < count <= _MOST_SAMPLES // window:
        raise NilmError(f"The count is {count}. Give a whole number from 1 to {_MOST_SAMPLES // window:,}.")
    if seed < 0:
        raise NilmError(f"The seed is {seed}. Give 0 or more.")
    rng, cycles = np.random.default_rng(seed), np.empty((count, window), np.float32)
    for rows in np.split(cycles, range(_BATCH, count, _BATCH)):
        noise = rng.standard_normal((len(rows), generator.input["noise"].shape[1]), np.float32)
        inputs = {"noise": noise, "running": np.ones((len(rows), 1), np.float32)}
        outputs = generator({name: inputs[name] for name in generator.input}, training=False)
        np.maximum(scaled.scaling.to_watts(keras.ops.convert_to_numpy(outputs)), 0, out=rows)
    return cycles


def describe_cycles(cycles: Watts, period: float, appliance: str) -> pd.DataFrame:
    """Each row's energy, `wh`, and the `minutes` of its longest activation, however short."""
    rule = replace(lookup(appliance), min_on_seconds=0)
    longest = [np.diff(find_activations(watts, period, rule)).max(initial=0) for watts in cycles]
    return pd.DataFrame(
        {"wh": cycles.sum(axis=1, dtype=np.float64) * period / 3600, "minutes": np.array(longest) * period / 60}
    )


def compare_cycles(generated: Watts, measured: Watts, period: float, appliance: str) -> CycleComparison:
    """Compare two sets of cycles, each in watts shaped `(count, window)`."""
    ours, real = (describe_cycles(cycles, period, appliance) for cycles in (generated, measured))
    # Sorting a cycle's samples forgets when it ran, so one shape at many positions still counts as one.
    views = [(generated, measured), (np.sort(generated), np.sort(measured))]
    variety = min((_spread(made) / _spread(seen) for made, seen in views if _spread(seen)), default=1.0)
    silent = ours["minutes"].median() == 0 or ours["wh"].median() < COLLAPSE_SHARE * real["wh"].median()
    return CycleComparison(
        generated_wh=float(ours["wh"].median()),
        measured_wh=float(real["wh"].median()),
        generated_minutes=float(ours["minutes"].median()),
        measured_minutes=float(real["minutes"].median()),
        energy_distance=_distance(ours["wh"], real["wh"]),
        duration_distance=_distance(ours["minutes"], real["minutes"]),
        variety=variety,
        collapse="zero" if silent else "one shape" if variety < COLLAPSE_SHARE else None,
    )


def _spread(cycles: Watts) -> float:
    """The mean distance from the median cycle, relative to the mean power."""
    return float(np.abs(cycles - np.median(cycles, axis=0)).mean() / max(cycles.mean(), 1e-6))


def _distance(first: pd.Series, second: pd.Series) -> float:
    from scipy.stats import ks_2samp  # It takes half a second to import, and only training needs it.

    return float(ks_2samp(first, second, method="asymp").statistic)
