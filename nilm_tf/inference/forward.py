"""Calling a network on NumPy arrays, without compiling it again for each new shape."""

from collections.abc import Callable, Iterator
from typing import Any

import keras
import numpy as np

from nilm_tf.data.house import Watts
from nilm_tf.data.scaling import Scaling
from nilm_tf.data.windows import Indices, cut
from nilm_tf.models.architecture import Execution

_SMALLEST_PADDED = 16


def _compiled(network: keras.Model, xla: bool) -> Callable[[Watts], Any]:
    if keras.backend.backend() != "tensorflow":
        return network.predict_on_batch
    import tensorflow as tf

    # Keras would trace a graph for the first shape and another for the rest, and the two round differently.
    signature = [tf.TensorSpec(network.input_shape)]
    return tf.function(lambda inputs: network(inputs), input_signature=signature, jit_compile=xla, autograph=False)


class Forward:
    """A network as a function of `(batch, time)` arrays. One of any length gets whole multiples of `stride`."""

    def __init__(self, network: keras.Model, execution: Execution, stride: int = 1) -> None:
        self.network = network
        self.stride = stride
        self.batch_size = execution.predict_batch
        self.fixed_shapes = execution.xla or keras.backend.backend() == "jax"
        self._run = _compiled(network, execution.xla)

    def __call__(self, inputs: Watts) -> Watts:
        rows, samples = inputs.shape
        if self.network.input_shape[1] is None:
            # Each new length costs a compilation, or a set of oneDNN kernels that stays in memory.
            step = self.stride << max(((samples - 1) // self.stride).bit_length() - (0 if self.fixed_shapes else 3), 0)
            inputs = np.pad(inputs, ((0, 0), (0, -samples % step)), "edge")
        elif self.fixed_shapes:
            padded = _SMALLEST_PADDED if rows <= _SMALLEST_PADDED else self.batch_size
            inputs = np.pad(inputs, ((0, max(padded - rows, 0)), (0, 0)))
        return np.asarray(self._run(inputs[..., None]))[:rows, :samples]

    def over_windows(self, mains: Watts, starts: Indices, bounds: Indices, scaling: Scaling) -> Iterator[Watts]:
        """The watts that the network estimates for each window, a batch at a time."""
        for first in range(0, len(starts), self.batch_size):
            rows = slice(first, first + self.batch_size)
            windows = cut(mains, starts[rows], self.network.input_shape[1], bounds[rows])
            yield scaling.to_watts(self(scaling.scale_mains(windows)))
