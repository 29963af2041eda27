"""The part of Model 1 that no two windows share: the positions that feel the zero padding, and the output."""

from collections.abc import Sequence
from dataclasses import dataclass

import keras
import numpy as np
from keras import KerasTensor, ops

from nilm_tf.data.house import Watts


@dataclass(frozen=True)
class Affine:
    """A layer's weights."""

    kernel: Watts
    bias: Watts


@dataclass(frozen=True)
class EndWeights:
    """What `Ends` needs of Model 1.

    Attributes:
        hidden: The hidden layer's rows for the first positions, then for the last ones in reverse, then its bias.
    """

    window: int
    convolutions: Sequence[Affine]
    hidden: Watts
    power: Affine


class Ends(keras.Model):
    """Finishes a run of consecutive windows.

    Its inputs are what the windows' other positions add to the hidden layer, `(windows, units)`, and then each
    convolution's input over the series, `(windows + window - 1, channels)`.
    """

    def __init__(self, arrays: EndWeights) -> None:
        super().__init__(dtype="float32", name="ends")
        self.arrays = arrays
        self.built = True
        # TensorFlow's own executor slices rows without copying them, and XLA does not.
        self.jit_compile = keras.backend.backend() == "jax"

    def call(self, inputs: Sequence[KerasTensor]) -> KerasTensor:
        interior, *series = inputs
        series = [ops.transpose(each) for each in series]
        ones = ops.ones((1, interior.shape[0]), "float32")
        head, tail = (self._end(series, ones, mirrored) for mirrored in (False, True))
        features = ops.relu(ops.concatenate([*head, *tail, ones]))
        hidden = ops.relu(ops.matmul(ops.transpose(features), self.arrays.hidden) + interior)
        return ops.matmul(hidden, self.arrays.power.kernel) + self.arrays.power.bias

    def _end(self, series: Sequence[KerasTensor], ones: KerasTensor, mirrored: bool) -> list[KerasTensor]:
        """The last convolution, before its ReLU, at each position that feels one end's padding, from that end inwards.

        A position is `(channels, windows)`. Stacked, a convolution's inputs are adjacent rows and need no copy, and a
        row of ones after each position carries the bias.
        """
        direction = -1 if mirrored else 1
        positions = range(self.arrays.window)[::direction]
        end: list[KerasTensor] = []
        for index, (layer, inputs) in enumerate(zip(self.arrays.convolutions, series, strict=True)):
            size, height = len(layer.kernel), layer.kernel.shape[1] + 1
            padding = size // 2 if mirrored else (size - 1) // 2
            if len(end) + padding == 0:
                continue
            taps = np.pad(layer.kernel[::direction], ((0, 0), (0, 1), (0, 0)))
            taps[padding, -1] = layer.bias
            shared = [inputs[:, first : first + ones.shape[1]] for first in positions[len(end) :][: size - 1]]
            rows = ops.concatenate([part for position in (*end, *shared) for part in (position, ones)])
            rows = ops.relu(rows) if index else rows
            end = [
                ops.matmul(
                    np.concatenate(taps[max(-first, 0) :]).T, rows[max(first, 0) * height : (first + size) * height]
                )
                for first in range(-padding, len(end))
            ]
        return end
