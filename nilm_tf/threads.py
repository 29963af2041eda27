"""Keeping every core busy with work that releases the interpreter."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each thread holds its own item's arrays, and a network's back end spreads each call over any further cores.
_MOST_THREADS = 4


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`work` on each item, several at a time."""
    items = list(items)
    # A pool takes no work once the main thread has ended.
    if len(items) < 2 or not threading.main_thread().is_alive():
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(work, items))


def network_calls(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`side_by_side` for work that calls a network. One call alone leaves cores waiting between its operations."""
    import keras

    items = list(items)
    # Keras's other back ends keep the state of a call in the model.
    if len(items) < 2 or keras.backend.backend() != "tensorflow":
        return [work(item) for item in items]
    import tensorflow as tf

    device = tf.negative(0.0).device

    def on_callers_device(item: Item) -> Result:
        with tf.device(device):
            return work(item)

    # The first call traces the graph that the others share.
    return [work(items[0]), *side_by_side(on_callers_device, items[1:])]
