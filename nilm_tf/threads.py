"""Keeping every core busy with a network's calls."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import keras

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each call holds its own activations, and the back end spreads it over any further cores.
_MOST_THREADS = 4


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`work` on each item, several at a time. One call alone leaves cores waiting between its many small operations."""
    items = list(items)
    # Keras's other back ends keep the state of a call in the model.
    if len(items) < 2 or keras.backend.backend() != "tensorflow":
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(work, items))
