"""Building a network again from its sizes, which may come from a stranger's file."""

import json
import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import keras

from nilm_tf.errors import NilmError
from nilm_tf.models.architecture import AnyLength, Architecture, Sizes
from nilm_tf.models.scaled_network import ScaledNetwork

_TIMES_DEFAULT = 100
_ALWAYS_ALLOWED = 512
_LONGEST_REACH = 1 << 20


def checked_sizes(architecture: Architecture, appliances: tuple[str, ...], period: int, chosen: Sizes) -> Sizes:
    """`chosen` as the plain data that a model file holds. Sizes so large that building could hang are refused."""
    try:
        chosen = json.loads(json.dumps(dict(chosen), default=lambda array: array.tolist()))
    except (AttributeError, TypeError) as error:
        raise NilmError("A model file cannot hold these sizes. Give only numbers, text and lists.") from error
    sizes = architecture.sizes_for(appliances, period, chosen)
    for name, usual in architecture.sizes_for(appliances, period, {}).items():
        limit = math.inf if usual is None else max(_TIMES_DEFAULT * _magnitude(usual), _ALWAYS_ALLOWED)
        if not _magnitude(sizes[name]) <= limit:
            raise NilmError(f"The size {name} is too large. Give at most {limit:,g}, counting a list as its sum.")
    if isinstance(architecture.geometry, AnyLength) and sum(architecture.geometry.reach(sizes)) > _LONGEST_REACH:
        raise NilmError(f"These sizes give a context of over {_LONGEST_REACH:,} samples. Give smaller ones.")
    return chosen


def _magnitude(size: Any) -> float:
    if isinstance(size, Mapping | list | tuple):
        return sum(map(_magnitude, size.values() if isinstance(size, Mapping) else size)) or 1
    return max(abs(size), 1) if isinstance(size, int | float) else 1


def rebuild(architecture: Architecture, sizes: Sizes, most_weights: int) -> keras.Model:
    """An untrained float32 network on one device. One with too many weights raises before any is allocated."""

    def build() -> keras.Model:
        with keras.StatelessScope(initialize_variables=False):
            network = architecture.build(**sizes)
        if network.count_params() > most_weights:
            raise ValueError(f"These sizes need {network.count_params():,} weights, not {most_weights:,}.")
        with keras.StatelessScope():  # Leaving this scope allocates the weights.
            return network

    # Keras keeps the precision, the strategy and the unallocated weights per thread; a new one has and leaves none.
    with ThreadPoolExecutor(1) as fresh:
        return fresh.submit(build).result()


def plain_copy(architecture: Architecture, scaled: ScaledNetwork) -> ScaledNetwork:
    """The same weights in a network like one that was loaded from a file."""
    network = rebuild(architecture, scaled.sizes, scaled.network.count_params())
    network.set_weights(scaled.network.get_weights())
    return replace(scaled, network=network)
