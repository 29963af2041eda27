"""A learned linear and a learned periodic feature for each position of a window."""

import keras
from keras import KerasTensor, ops


@keras.saving.register_keras_serializable(package="nilm_tf")
class Time2Vector(keras.layers.Layer):
    """Maps `(batch, window, 1)` to `(batch, window, 2)`: `a * x + b` and `sin(c * x + d)`.

    Each position has its own `a`, `b`, `c` and `d`, so the window's length is fixed once the layer is built.

    Example:
        >>> Time2Vector()(keras.ops.ones((8, 599, 1))).shape == (8, 599, 2)
        True

    Reference:
        Kazemi et al., "Time2Vec: Learning a Vector Representation of Time", 2019.
    """

    def build(self, input_shape: tuple[int, ...]) -> None:
        window = input_shape[1]
        self.input_spec = keras.InputSpec(shape=(None, window, 1))
        self.slope, self.intercept, self.frequency, self.phase = (
            self.add_weight(shape=(window, 1), initializer="random_uniform", name=name)
            for name in ("slope", "intercept", "frequency", "phase")
        )

    def call(self, windows: KerasTensor) -> KerasTensor:
        linear = windows * self.slope + self.intercept
        periodic = ops.sin(windows * self.frequency + self.phase)
        return ops.concatenate([linear, periodic], axis=-1)

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*input_shape[:2], 2)
