"""The two large stages of Models 3 and 4. Each is a function of a matrix product of very low rank.

Arrays are `(batch, features, positions)`. XLA runs a chain of product, elementwise function and sum tile by tile, so
that the large matrix never leaves the cache, provided that the matrix has only one reader.
"""

from collections.abc import Callable, Sequence

import keras
from keras import KerasTensor, ops

from nilm_tf.models.fast.form import with_ones

Gradient = Callable[[KerasTensor], tuple[KerasTensor, ...]]

# Float32 holds exp(-87) to exp(88). The rest is room for the sums and their gradients.
_SAFE_EXPONENT = 45.0


def _apart(array: KerasTensor) -> KerasTensor:
    """`array` unchanged. It marks an end of a chain: XLA would draw in the neighbours and repeat them for each tile."""
    return ops.where(ops.isnan(array), float("nan"), array)


def _products(rows: KerasTensor, columns: KerasTensor) -> KerasTensor:
    """The start of a chain: each position of `rows` times each position of `columns`."""
    return ops.matmul(_apart(ops.swapaxes(rows, 1, 2)), _apart(columns))


def _exp_sums(rows: KerasTensor, columns: KerasTensor, weights: KerasTensor) -> KerasTensor:
    """`weights @ exp(products)`, written as one chain."""
    return _apart(ops.sum(ops.exp(_products(rows, columns))[:, None] * _apart(weights)[..., None], axis=2))


def _shifted(queries: KerasTensor, keys: KerasTensor) -> KerasTensor:
    """The queries with a last feature that brings their highest score near zero, which keeps `exp` in range."""
    highest, lowest, mean = (reduce(keys, axis=2, keepdims=True) for reduce in (ops.max, ops.min, ops.mean))
    # The highest score lies between that of the mean key and that of the best corner of the keys' box.
    lower = ops.sum(queries * mean, axis=1)
    upper = ops.sum(ops.maximum(queries * highest, queries * lowest), axis=1)
    shift = ops.cond(
        ops.max(upper - lower) < 2 * _SAFE_EXPONENT,
        lambda: (lower + upper) / 2,
        lambda: ops.max(_products(keys, queries), axis=1),
    )
    return ops.concatenate([queries, -ops.stop_gradient(shift)[:, None]], axis=1)


def attended(queries: KerasTensor, keys: KerasTensor) -> KerasTensor:
    """For each query, the mean of the keys under the softmax of `query . key`."""
    lifted = with_ones(keys, axis=1)
    weights = ops.exp(_products(_shifted(queries, keys), lifted))
    sums = _apart(ops.sum(weights[:, None] * _apart(lifted)[:, :, None], axis=3))
    return sums[:, :-1] / sums[:, -1:]


@ops.custom_gradient
def attended_for_training(queries: KerasTensor, keys: KerasTensor) -> tuple[KerasTensor, Gradient]:
    """`attended`, with a gradient that stores no attention weights."""
    rank = keys.shape[1]
    lifted, shifted = with_ones(keys, axis=1), _shifted(queries, keys)
    pairs = [(i, j) for i in range(rank) for j in range(i + 1)]
    squares = ops.stack([keys[:, i] * keys[:, j] for i, j in pairs], axis=1)
    sums = _exp_sums(lifted, shifted, ops.concatenate([squares, lifted], axis=1))
    total = sums[:, -1:]
    moments, means = sums[:, : len(pairs)] / total, sums[:, len(pairs) : -1] / total

    def gradient(upstream: KerasTensor) -> tuple[KerasTensor, ...]:
        # A mean's derivative by its query is the covariance of the keys.
        along = ops.sum(upstream * means, axis=1, keepdims=True)
        by_queries = -along * means
        for j in range(rank):
            row = ops.stack([moments[:, pairs.index((max(i, j), min(i, j)))] for i in range(rank)], axis=1)
            by_queries += row * upstream[:, j : j + 1]
        # A key counts as a value, and through its scores by `query * (upstream . key - along)`.
        factors = [upstream - along * queries, *(upstream[:, j : j + 1] * queries for j in range(rank))]
        parts = ops.split(_exp_sums(shifted, lifted, ops.concatenate(factors, axis=1) / total), rank + 1, axis=1)
        by_keys = parts[0] + sum(parts[1 + j] * keys[:, j : j + 1] for j in range(rank))
        return by_queries, by_keys

    return means, gradient


def _biased(kernel: KerasTensor, bias: KerasTensor) -> KerasTensor:
    """Each window's own kernel, with its bias as a last row."""
    return ops.concatenate([ops.zeros_like(bias[:, None]) + kernel, bias[:, None]], axis=1)


def pooled(states: KerasTensor, kernel: KerasTensor, bias: KerasTensor, weight: KerasTensor) -> KerasTensor:
    """The mean of the states under the softmax of `weight . tanh(state @ kernel + bias)`, as `(batch, features)`.

    Args:
        states: `(batch, features, positions)`.
        kernel: `(features, units)`.
        bias: `(batch, units)`.
        weight: `(units,)`.
    """
    hidden = ops.tanh(_products(with_ones(states, axis=1), _biased(kernel, bias)))
    scores = _apart(ops.sum(hidden * weight, axis=2))
    return ops.sum(ops.softmax(scores)[:, None] * states, axis=2)


@ops.custom_gradient
def pooled_for_training(
    states: KerasTensor, kernel: KerasTensor, bias: KerasTensor, weight: KerasTensor
) -> tuple[KerasTensor, Gradient]:
    """`pooled`, with its few outputs differentiated at once, while a window's tanh layer is still in cache."""
    rank = states.shape[1]
    weighted_kernel = kernel * weight

    def differentiate(window: Sequence[KerasTensor]) -> list[KerasTensor]:
        rows, columns, biased_kernel = window
        hidden = ops.tanh(ops.matmul(rows, biased_kernel))
        slope = 1 - hidden * hidden
        attention = ops.softmax(ops.matmul(hidden, weight[:, None])[..., 0])[..., None, :]
        mean = ops.sum(attention * columns[..., :rank, :], axis=-1)
        by_scores = attention * (columns[..., :rank, :] - mean[..., None])
        outer = ops.concatenate([by_scores[..., i : i + 1, :] * columns for i in range(rank)], axis=-2)
        scores_by_states = ops.sum(slope[..., None, :, :] * weighted_kernel[:, None], axis=-1)
        return [mean, attention, by_scores, scores_by_states, ops.matmul(outer, slope), ops.matmul(by_scores, hidden)]

    lifted = with_ones(states, axis=1)
    windows = [ops.swapaxes(lifted, 1, 2), lifted, _biased(kernel, bias)]
    # An accelerator needs the whole batch to keep busy.
    on_cpu = all(device.startswith("cpu") for device in keras.distribution.list_devices())
    mean, attention, by_scores, scores_by_states, by_kernel, by_weight = (
        ops.map(differentiate, windows) if on_cpu else differentiate(windows)
    )

    def gradient(upstream: KerasTensor) -> tuple[KerasTensor, ...]:
        upstream = upstream[:, :, None]
        parts = ops.split(by_kernel, rank, axis=1)
        by_biased = weight * sum(upstream[:, i : i + 1] * parts[i] for i in range(rank))
        return (
            upstream * attention + ops.sum(upstream * by_scores, axis=1, keepdims=True) * scores_by_states,
            ops.sum(by_biased[:, :rank], axis=0),
            by_biased[:, rank],
            ops.sum(upstream * by_weight, axis=(0, 1)),
        )

    return mean, gradient
