"""The output of the `gated` model."""

from typing import Any

import keras
from keras import ops


@keras.saving.register_keras_serializable(package="nilm_tf")
class GatedPower(keras.layers.Layer):
    """Each appliance's watts: `standby + sigmoid(gate) * scale * |power|`, cut to the length of the mains.

    The layer takes `[gate, power, mains]`. Standby power cannot be seen in the mains, so `standby` is not learned:
    it is measured on the training homes, as is `scale`, the appliance's usual running power.
    """

    def build(self, input_shapes: list[tuple[int | None, ...]]) -> None:
        appliances = input_shapes[0][-1:]
        self.standby = self.add_weight(appliances, "zeros", trainable=False, name="standby")
        self.scale = self.add_weight(appliances, keras.initializers.Constant(1000), trainable=False, name="scale")

    def call(self, inputs: list[Any]) -> Any:
        gate, power, mains = inputs
        watts = self.standby + ops.sigmoid(gate) * ops.abs(power) * self.scale
        return watts[:, : ops.shape(mains)[1]]

    def compute_output_shape(self, input_shapes: list[tuple[int | None, ...]]) -> tuple[int | None, ...]:
        return (*input_shapes[2][:2], input_shapes[0][-1])
