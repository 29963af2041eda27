"""The tf.data pipeline, which cuts the next batches while the current one trains."""

from collections.abc import Callable

import tensorflow as tf

from nilm_tf.data.batches import Batch


def dataset(batch: Callable[[int], Batch], first: int = 0) -> tf.data.Dataset:
    """The endless sequence `batch(first)`, `batch(first + 1)`, and so on."""
    example = batch(first)
    types = [array.dtype for array in example.values()]

    def tensors(step: tf.Tensor) -> dict[str, tf.Tensor]:
        arrays = tf.numpy_function(lambda number: list(batch(int(number)).values()), [step], types)
        return {name: tf.ensure_shape(array, example[name].shape) for name, array in zip(example, arrays, strict=True)}

    options = tf.data.Options()
    # There is nothing to tune, and closing the pipeline would wait for the tuner's ever longer sleep.
    options.autotune.enabled = False
    return tf.data.Dataset.counter(first).map(tensors).prefetch(2).with_options(options)
