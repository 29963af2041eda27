"""This project's own model: one small 1-D U-Net for all appliances, of any input length."""

import math
from collections.abc import Sequence
from itertools import accumulate
from operator import mul
from typing import Any

import keras
from keras import layers, ops

from nilm_tf.layers.as_series import AsSeries
from nilm_tf.layers.gated_power import GatedPower
from nilm_tf.layers.power_features import PowerFeatures
from nilm_tf.layers.residual_convolution import ResidualConvolution, small_weights
from nilm_tf.models.architecture import AnyLength, Architecture, Execution, Sizes
from nilm_tf.models.recipes import RemixRecipe


def build(
    outputs: int = 5,
    strides: Sequence[int] = (4, 4, 4, 4),
    widths: Sequence[int] = (32, 48, 64, 96),
    depths: Sequence[int] = (1, 1, 2, 1),
    dilations: Sequence[int] = (2, 4),
    baseline_blocks: int = 2,
) -> keras.Model:
    """Map mains watts `(batch, time, 1)` to appliance watts `(batch, time, outputs)`.

    Nothing but the features and the output runs at the full rate, which is what makes it fast.

    Args:
        outputs: The number of appliances.
        strides: How much each level shortens the series.
        widths: Each level's channels.
        depths: Each level's residual convolutions, on the way down and again on the way up.
        dilations: Further convolutions at the last level, which give the long context.
        baseline_blocks: See `PowerFeatures`.
    """
    mains = keras.Input((None, 1), name="mains")
    hidden = PowerFeatures(math.prod(strides), baseline_blocks, name="features")(mains)
    skips = []
    for level, (stride, width, depth) in enumerate(zip(strides, widths, depths, strict=True)):
        folded = ops.reshape(hidden, (-1, stride * hidden.shape[-1]))
        rows = layers.Dense(width, "relu", kernel_initializer="he_uniform", name=f"shorten_{level}")(folded)
        hidden = AsSeries(width, name=f"level_{level}")([rows, mains])
        hidden = _residuals(hidden, [1] * depth, f"down_{level}")
        skips.append(hidden)
    hidden = _residuals(hidden, dilations, "context")
    for level in reversed(range(len(strides) - 1)):
        hidden = _lengthen(hidden, mains, strides[level + 1], widths[level], f"lengthen_{level}")
        hidden = layers.Add(name=f"skip_{level}")([hidden, skips[level]])
        hidden = _residuals(hidden, [1] * depths[level], f"up_{level}")
    # The gates start mostly shut and the powers near their usual level.
    gate = _lengthen(hidden, mains, strides[0], outputs, "gate", bias=-2.0)
    power = _lengthen(hidden, mains, strides[0], outputs, "power", bias=1.0)
    return keras.Model(mains, GatedPower(name="watts")([gate, power, mains]), name="gated")


def _residuals(hidden: Any, dilations: Sequence[int], name: str) -> Any:
    for number, dilation in enumerate(dilations):
        hidden = ResidualConvolution(dilation, name=f"{name}_{number}")(hidden)
    return hidden


def _lengthen(hidden: Any, mains: Any, stride: int, width: int, name: str, bias: float = 0.0) -> Any:
    start = keras.initializers.Constant(bias)
    folded = layers.Dense(
        stride * width, kernel_initializer=small_weights(), bias_initializer=start, name=f"{name}_fold"
    )
    return AsSeries(width, name=name)([folded(ops.reshape(hidden, (-1, hidden.shape[-1]))), mains])


def reach(sizes: Sizes) -> tuple[int, int]:
    """How many samples on either side can change an output, and the total stride."""
    scales = list(accumulate(sizes["strides"], mul))
    block = scales[-1]
    # The finer levels spill into whole neighbouring blocks, once on the way down and once on the way up.
    spill = math.ceil(sum(depth * scale for depth, scale in zip(sizes["depths"][:-1], scales, strict=False)) / block)
    blocks = 2 * spill + sizes["depths"][-1] + sum(sizes["dilations"]) + max(sizes["baseline_blocks"], 1)
    return (blocks + 1) * block - 1, block


def default_sizes(appliances: tuple[str, ...], period: int) -> Sizes:
    """Strides that give the last level about a quarter of an hour per step, and so hours of context at any period."""
    doublings = min(max(round(math.log2(900 / period)), 4), 10)
    strides = [2 ** ((doublings + level) // 4) for level in range(4)]
    return {"strides": strides}


ARCHITECTURE = Architecture(
    name="gated",
    build=build,
    geometry=AnyLength(reach),
    recipe=RemixRecipe(),
    default_sizes=default_sizes,
    execution=Execution(micro_batch=64),
)
