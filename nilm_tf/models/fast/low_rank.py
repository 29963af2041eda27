"""The two large stages of Models 3 and 4. Each is a function of a matrix product of very low rank.

Arrays are `(batch, features, positions)`. XLA runs a chain of product, elementwise function and sum tile by tile, so
that the large matrix never leaves the cache. It does not if the matrix has two readers, or if a factor of the product
comes straight from a transpose; hence each factor is transposed first and extended afterwards.
"""

from collections.abc import Callable, Sequence

import keras
from keras import KerasTensor, ops

from nilm_tf.models.fast.form import with_ones

Gradient = Callable[[KerasTensor], tuple[KerasTensor, ...]]


def _flipped(array: KerasTensor) -> KerasTensor:
    return ops.swapaxes(array, -1, -2)


def _scores(queries: KerasTensor, keys: KerasTensor) -> tuple[Callable[[], KerasTensor], Callable[[], KerasTensor]]:
    """Makers of `query . key` less the query's highest score: by query and key, and by key and query."""
    key_rows = with_ones(_flipped(keys), axis=2)
    highest = ops.stop_gradient(ops.max(ops.matmul(key_rows, ops.pad(queries, [(0, 0), (0, 1), (0, 0)])), axis=1))
    query_rows = ops.concatenate([_flipped(queries), -highest[:, :, None]], axis=2)
    query_columns = ops.concatenate([queries, -highest[:, None]], axis=1)
    return lambda: ops.matmul(query_rows, with_ones(keys, axis=1)), lambda: ops.matmul(key_rows, query_columns)


def _exp_sums(scores: KerasTensor, weights: KerasTensor) -> KerasTensor:
    """`weights @ exp(scores)`, written so that it joins the chain."""
    return ops.sum(ops.exp(scores)[:, None] * weights[..., None], axis=2)


def attended(queries: KerasTensor, keys: KerasTensor) -> KerasTensor:
    """For each query, the mean of the keys under the softmax of `query . key`."""
    by_query, _ = _scores(queries, keys)
    sums = ops.sum(ops.exp(by_query())[:, None] * with_ones(keys, axis=1)[:, :, None], axis=3)
    return sums[:, :-1] / sums[:, -1:]


@ops.custom_gradient
def attended_for_training(queries: KerasTensor, keys: KerasTensor) -> tuple[KerasTensor, Gradient]:
    """`attended`, with a gradient that stores no attention weights."""
    rank = keys.shape[1]
    by_query, by_key = _scores(queries, keys)
    pairs = [(i, j) for i in range(rank) for j in range(i + 1)]
    squares = ops.stack([keys[:, i] * keys[:, j] for i, j in pairs], axis=1)
    sums = _exp_sums(by_key(), ops.concatenate([with_ones(keys, axis=1), squares], axis=1))
    total = sums[:, rank : rank + 1]
    means, moments = sums[:, :rank] / total, sums[:, rank + 1 :] / total

    def gradient(upstream: KerasTensor) -> tuple[KerasTensor, ...]:
        # A mean's derivative by its query is the covariance of the keys.
        along = ops.sum(upstream * means, axis=1, keepdims=True)
        by_queries = -along * means
        for j in range(rank):
            row = ops.stack([moments[:, pairs.index((max(i, j), min(i, j)))] for i in range(rank)], axis=1)
            by_queries += row * upstream[:, j : j + 1]
        # A key counts as a value, and through its scores by `query * (upstream . key - along)`.
        factors = [upstream, -along * queries, *(upstream[:, j : j + 1] * queries for j in range(rank))]
        parts = ops.split(_exp_sums(by_query(), ops.concatenate(factors, axis=1) / total), rank + 2, axis=1)
        by_keys = parts[0] + parts[1] + sum(parts[2 + j] * keys[:, j : j + 1] for j in range(rank))
        return by_queries, by_keys

    return means, gradient


def pooled(states: KerasTensor, kernel: KerasTensor, weight: KerasTensor) -> KerasTensor:
    """The mean of the states under the softmax of `weight . tanh(state @ kernel)`, as `(batch, features)`.

    Args:
        states: `(batch, features, positions)`.
        kernel: `(batch, features + 1, units)`. The last row is a bias.
        weight: `(units,)`.
    """
    scores = ops.sum(ops.tanh(ops.matmul(with_ones(_flipped(states), axis=2), kernel)) * weight, axis=2)
    return ops.sum(ops.softmax(scores)[:, None] * states, axis=2)


@ops.custom_gradient
def pooled_for_training(states: KerasTensor, kernel: KerasTensor, weight: KerasTensor) -> tuple[KerasTensor, Gradient]:
    """`pooled`, with its few outputs differentiated at once, while a window's tanh layer is still in cache."""
    rank, positions = states.shape[1:]

    def differentiate(window: Sequence[KerasTensor]) -> list[KerasTensor]:
        rows, columns, kernel, weighted_kernel = window
        hidden = ops.tanh(ops.matmul(rows, kernel))
        slope = 1 - hidden * hidden
        attention = ops.softmax(ops.sum(hidden * weight, axis=-1))[..., None, :]
        mean = ops.sum(attention * columns[..., :rank, :], axis=-1)
        by_scores = attention * (columns[..., :rank, :] - mean[..., None])
        outer = ops.reshape(by_scores[..., None, :] * columns[..., None, :, :], (-1, rank * (rank + 1), positions))
        outer = outer[0] if len(rows.shape) == 2 else outer
        scores_by_states = ops.sum(slope[..., None, :, :] * weighted_kernel[..., None, :], axis=-1)
        return [mean, attention, by_scores, scores_by_states, ops.matmul(outer, slope), ops.matmul(by_scores, hidden)]

    windows = [with_ones(_flipped(states), axis=2), with_ones(states, axis=1), kernel, kernel[:, :rank] * weight]
    on_cpu = all(device.startswith("cpu") for device in keras.distribution.list_devices())
    mean, attention, by_scores, scores_by_states, by_kernel, by_weight = (
        ops.map(differentiate, windows) if on_cpu else differentiate(windows)
    )

    def gradient(upstream: KerasTensor) -> tuple[KerasTensor, ...]:
        upstream = upstream[:, :, None]
        return (
            upstream * attention + ops.sum(upstream * by_scores, axis=1, keepdims=True) * scores_by_states,
            ops.sum(upstream[..., None] * ops.reshape(by_kernel, (-1, rank, *kernel.shape[1:])), axis=1) * weight,
            ops.sum(upstream * by_weight, axis=(0, 1)),
        )

    return mean, gradient
