"""Additive attention of one query over a sequence."""

from typing import Any

import keras
from keras import KerasTensor, ops


@keras.saving.register_keras_serializable(package="nilm_tf")
class BahdanauAttention(keras.layers.Layer):
    """Equations 1 to 3 of the attention paper, with biases.

    Called on a query `(batch, query_width)` and states `(batch, time, width)`, it gives the context
    `(batch, width)`: the states, weighted by the softmax over time of `v . tanh(W1 query + W2 state)`.

    Args:
        units: The width of the tanh layer.

    Example:
        >>> BahdanauAttention(16)(keras.ops.ones((8, 4)), keras.ops.ones((8, 599, 6))).shape == (8, 6)
        True

    Reference:
        Bahdanau et al., "Neural Machine Translation by Jointly Learning to Align and Translate", 2015.
    """

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.query_dense = keras.layers.Dense(units, dtype=self.dtype_policy, name="query")
        self.key_dense = keras.layers.Dense(units, dtype=self.dtype_policy, name="key")
        self.score_dense = keras.layers.Dense(1, dtype=self.dtype_policy, name="score")

    def build(self, query_shape: tuple[int, ...], states_shape: tuple[int, ...]) -> None:
        self.query_dense.build(query_shape)
        self.key_dense.build(states_shape)
        self.score_dense.build((*states_shape[:2], self.units))

    def attention_weights(self, query: KerasTensor, states: KerasTensor) -> KerasTensor:
        """The weight of each state, `(batch, time)`. Each row sums to 1."""
        hidden = ops.tanh(ops.expand_dims(self.query_dense(query), 1) + self.key_dense(states))
        return ops.softmax(ops.squeeze(self.score_dense(hidden), -1))

    def call(self, query: KerasTensor, states: KerasTensor) -> KerasTensor:
        return ops.einsum("bt,btd->bd", self.attention_weights(query, states), states)

    def compute_output_shape(self, query_shape: tuple[int, ...], states_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (states_shape[0], states_shape[2])

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units}
