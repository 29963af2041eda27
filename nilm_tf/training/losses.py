"""Losses, one value per example. Unknown targets are NaN and add nothing."""

from typing import Any

from keras import ops


def _masked(target: Any) -> tuple[Any, Any]:
    known = ops.logical_not(ops.isnan(target))
    return ops.where(known, target, 0.0), ops.cast(known, target.dtype)


def squared_error(target: Any, estimate: Any) -> Any:
    """The mean squared error over each example's known targets."""
    target, known = _masked(target)
    errors = ops.square(ops.cast(estimate, target.dtype) - target) * known
    return ops.sum(errors, axis=1) / ops.maximum(ops.sum(known, axis=1), 1.0)


def cross_entropy(labels: Any, logits: Any) -> Any:
    """The binary cross-entropy of logits shaped `(batch, 1)`."""
    logits = ops.cast(logits, "float32")
    return ops.sum(ops.softplus(logits) - logits * labels, axis=1)


def absolute_error(target: Any, estimate: Any, weights: Any, quantiles: Any = 0.5) -> Any:
    """The absolute error of `(batch, time, appliances)`, averaged over time and weighted by appliance.

    It is least at each appliance's quantile of the target: above 0.5, too little costs more than too much.
    """
    target, known = _masked(target)
    shortfall = (target - estimate) * known
    errors = ops.mean(ops.abs(shortfall), axis=1) + (2 * quantiles - 1) * ops.mean(shortfall, axis=1)
    return ops.sum(errors * weights, axis=-1)


def gate_error(target: Any, logits: Any, on_watts: Any, weights: Any) -> Any:
    """The cross-entropy of on/off logits against `target >= on_watts`, reduced like `absolute_error`."""
    (target, known), logits = _masked(target), ops.cast(logits, "float32")
    entropy = ops.softplus(logits) - logits * ops.cast(target >= on_watts, target.dtype)
    return ops.sum(ops.mean(entropy * known, axis=1) * weights, axis=-1)
