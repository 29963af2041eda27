"""The input features of the `gated` model."""

from typing import Any

import keras
from keras import ops

# Meters glitch to tens of kilowatts; no home appliance comes near this.
_MAX_WATTS = 12_000.0
# A higher local minimum is a load that runs for hours, such as a car's charger, and must stay visible.
_ALWAYS_ON_WATTS = 600.0


def _signed_log(watts: Any, knee: float) -> Any:
    return ops.sign(watts) * ops.log(1 + ops.abs(watts) / knee)


@keras.saving.register_keras_serializable(package="nilm_tf")
class PowerFeatures(keras.layers.Layer):
    """From watts to features that do not depend on a home's always-on load.

    They are the power above the local minimum, its logarithm, and the signed logarithms of its steps over one and
    four samples. The series is first lengthened, by holding its last value, to a multiple of `block`.

    Args:
        block: The network's total stride. The local minimum is taken over whole blocks.
        baseline_blocks: How many blocks on either side the local minimum looks at.

    Example:
        >>> PowerFeatures(block=4)(ops.ones((1, 10, 1))).shape
        TensorShape([1, 12, 4])
    """

    CHANNELS = 4

    def __init__(self, block: int, baseline_blocks: int = 2, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.block = block
        self.baseline_blocks = baseline_blocks

    def call(self, mains: Any) -> Any:
        watts = ops.cast(mains[:, :, 0], "float32")
        batch, samples = ops.shape(watts)
        padded = (samples + self.block - 1) // self.block * self.block
        held = ops.concatenate([watts[:, :1], watts[:, :1], watts, ops.tile(watts[:, -1:], (1, self.block + 2))], 1)
        held = held[:, : padded + 4]
        now = held[:, 2:-2]

        blocks = ops.reshape(now, (batch, -1, self.block))
        lowest = ops.min(blocks, axis=2, keepdims=True)
        baseline = -ops.max_pool(-lowest, 2 * self.baseline_blocks + 1, strides=1, padding="same")
        above = ops.minimum(ops.reshape(blocks - baseline, (batch, -1)), _MAX_WATTS)
        over_always_on = ops.reshape(blocks - ops.minimum(baseline, _ALWAYS_ON_WATTS), (batch, -1))
        features = [
            ops.minimum(over_always_on, _MAX_WATTS) / 1000,
            ops.log(1 + above / 50) / 2,
            _signed_log(now - held[:, 1:-3], 20) / 2,
            _signed_log(held[:, 4:] - held[:, :-4], 20) / 2,
        ]
        # Stacking on the last axis would copy one number at a time.
        return ops.swapaxes(ops.stack(features, axis=1), 1, 2)

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (input_shape[0], None, self.CHANNELS)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "block": self.block, "baseline_blocks": self.baseline_blocks}
