"""The way back from a dense layer's rows, in the `gated` model."""

from typing import Any

import keras
from keras import ops


@keras.saving.register_keras_serializable(package="nilm_tf")
class AsSeries(keras.layers.Layer):
    """Takes `[rows, mains]`, and gives the rows' values, in order, as a series `(time, width)` for each of the mains.

    A dense layer runs faster on rows than on series, because TensorFlow then fuses it with its bias and activation.

    Args:
        width: The channels of the series.

    Example:
        >>> AsSeries(3)([ops.ones((10, 6)), ops.ones((2, 40, 1))]).shape == (2, 10, 3)
        True
    """

    def __init__(self, width: int, **kwargs: Any) -> None:
        # It only reshapes, so each input keeps its precision.
        super().__init__(autocast=False, **kwargs)
        self.width = width

    def call(self, inputs: list[Any]) -> Any:
        rows, mains = inputs
        return ops.reshape(rows, (ops.shape(mains)[0], -1, self.width))

    def compute_output_shape(self, input_shapes: list[tuple[int | None, ...]]) -> tuple[int | None, ...]:
        return (input_shapes[1][0], None, self.width)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "width": self.width}
