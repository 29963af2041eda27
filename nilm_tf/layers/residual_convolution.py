"""The building block of the `gated` model."""

from typing import Any

import keras
from keras import ops


def small_weights() -> keras.Initializer:
    """Without normalisation layers, a deep sum of branches stays stable only if each starts small."""
    return keras.initializers.VarianceScaling(0.2, distribution="uniform")


@keras.saving.register_keras_serializable(package="nilm_tf")
class ResidualConvolution(keras.layers.Layer):
    """`x + relu(conv(x))`, with a kernel of three taps.

    The kernel is stored as a matrix, since the Muon optimiser applies only to matrices.

    Args:
        dilation: The distance between the taps.
    """

    def __init__(self, dilation: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.dilation = dilation

    def build(self, input_shape: tuple[int, ...]) -> None:
        width = input_shape[-1]
        self.kernel = self.add_weight((3 * width, width), small_weights(), name="kernel")
        self.bias = self.add_weight((width,), "zeros", name="bias")

    def call(self, inputs: Any) -> Any:
        # As a picture one row high: TensorFlow fuses only a 2-D convolution with its bias and ReLU.
        taps = ops.reshape(self.kernel, (1, 3, -1, self.kernel.shape[-1]))
        convolved = ops.conv(ops.expand_dims(inputs, 1), taps, padding="same", dilation_rate=(1, self.dilation))
        return inputs + ops.squeeze(ops.relu(convolved + self.bias), 1)

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return input_shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "dilation": self.dilation}
