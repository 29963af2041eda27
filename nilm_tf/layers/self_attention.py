"""Scaled dot-product attention of a sequence over itself."""

from typing import Any

import keras
from keras import KerasTensor, ops

from nilm_tf.errors import NilmError


@keras.saving.register_keras_serializable(package="nilm_tf")
class SelfAttention(keras.layers.Layer):
    """Equation 4 of the attention paper, with biases: `(batch, time, features)` to `(batch, time, units)`.

    Scores are divided by the square root of a head's width. The heads' results are joined, with no further projection.

    Args:
        units: The width of the queries, keys and values, over all heads.
        heads: How many equal parts that width is split into. It does not change the number of weights.

    Example:
        >>> SelfAttention(16, heads=2)(keras.ops.ones((8, 99, 3))).shape == (8, 99, 16)
        True

    Reference:
        Vaswani et al., "Attention Is All You Need", 2017.
    """

    def __init__(self, units: int, heads: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if heads < 1 or units % heads:
            raise NilmError(f"A width of {units} cannot be split into {heads} heads. Choose a divisor of {units}.")
        self.units = units
        self.heads = heads
        self.query_dense = keras.layers.Dense(units, dtype=self.dtype_policy, name="query")
        self.key_dense = keras.layers.Dense(units, dtype=self.dtype_policy, name="key")
        self.value_dense = keras.layers.Dense(units, dtype=self.dtype_policy, name="value")

    def build(self, input_shape: tuple[int, ...]) -> None:
        for dense in (self.query_dense, self.key_dense, self.value_dense):
            dense.build(input_shape)

    def attention_weights(self, sequence: KerasTensor) -> KerasTensor:
        """The weight that each position gives to each, `(batch, heads, time, time)`. The last axis sums to 1."""
        queries = self._split(self.query_dense(sequence)) * (self.units // self.heads) ** -0.5
        return ops.softmax(ops.einsum("bqhd,bkhd->bhqk", queries, self._split(self.key_dense(sequence))))

    def call(self, sequence: KerasTensor) -> KerasTensor:
        values = self._split(self.value_dense(sequence))
        states = ops.einsum("bhqk,bkhd->bqhd", self.attention_weights(sequence), values)
        return ops.reshape(states, (-1, ops.shape(sequence)[1], self.units))

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*input_shape[:2], self.units)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units, "heads": self.heads}

    def _split(self, projected: KerasTensor) -> KerasTensor:
        return ops.reshape(projected, (-1, ops.shape(projected)[1], self.heads, self.units // self.heads))
