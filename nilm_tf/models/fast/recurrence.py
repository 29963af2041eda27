"""Both directions of a GRU in one loop, with its gradient written out.

Series are `(2, time, batch, features)`: each direction's, in the order in which it reads them.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from keras import KerasTensor, ops

Tensors = Sequence[KerasTensor]
Differentiable = tuple[KerasTensor, Callable[[KerasTensor], Tensors]]


def _read(series: KerasTensor, step: KerasTensor) -> KerasTensor:
    return ops.squeeze(ops.slice(series, (0, step, 0, 0), (2, 1, *ops.shape(series)[2:])), 1)


def _write(series: Tensors, step: KerasTensor, values: Tensors) -> list[KerasTensor]:
    return [ops.slice_update(each, (0, step, 0, 0), value[:, None]) for each, value in zip(series, values, strict=True)]


def _run(inputs: KerasTensor, kernel: KerasTensor, recurrent: KerasTensor, bias: KerasTensor, kept: int) -> Tensors:
    """The first `kept` of these series: states, update gates, reset gates, candidates, and what was reset."""
    # A product for each gate, since XLA does not vectorise work on slices of a joint one.
    kernels, recurrents = ops.split(kernel, 3, axis=2), ops.split(recurrent, 3, axis=2)
    blank = ops.zeros((2, inputs.shape[1], ops.shape(inputs)[2], recurrent.shape[1]), "float32")

    def advance(step: KerasTensor, carried: Tensors) -> Tensors:
        state, *series = carried
        sample = _read(inputs, step)
        read = [ops.matmul(sample, each) for each in kernels]
        recalled = [ops.matmul(state, each) for each in recurrents]
        # The sigmoid, by way of the quicker tanh.
        update, reset = (0.5 + 0.5 * ops.tanh(0.5 * (read[gate] + recalled[gate])) for gate in range(2))
        memory = recalled[2] + bias
        candidate = ops.tanh(read[2] + reset * memory)
        state = candidate + update * (state - candidate)
        return [state, *_write(series, step, [state, update, reset, candidate, memory][:kept])]

    return ops.fori_loop(0, inputs.shape[1], advance, [blank[:, 0], *[blank] * kept])[1:]


def _gradient(
    inputs: KerasTensor, kernel: KerasTensor, recurrent: KerasTensor, saved: Tensors, upstream: KerasTensor
) -> Tensors:
    """Backpropagation through time. The recurrent kernel's share is left to large products after the loop."""
    time = inputs.shape[1]
    kernels, recurrents = (ops.split(ops.swapaxes(each, 1, 2), 3, axis=1) for each in (kernel, recurrent))
    columns = ops.swapaxes(inputs, 2, 3)

    def retreat(count: KerasTensor, carried: list[Any]) -> list[Any]:
        by_state, by_bias, by_kernels, by_inputs, by_products = carried
        step = time - 1 - count
        state, update, reset, candidate, memory = (_read(each, step) for each in saved)
        by_state = by_state + _read(upstream, step)
        by_new = by_state * (1 - update)
        by_update = by_new * (state - candidate)
        by_candidate = by_new * (1 - candidate * candidate)
        by_memory = by_candidate * reset
        by_reset = by_memory * memory * (1 - reset)
        by_read, by_recalled = [by_update, by_reset, by_candidate], [by_update, by_reset, by_memory]
        sample = _read(columns, step)
        # A step's products are filed beside the state that they multiplied. The first step had none.
        filed = [ops.cast(step > 0, "float32") * each for each in by_recalled]
        return [
            by_state * update + sum(map(ops.matmul, by_recalled, recurrents)),
            by_bias + by_memory,
            [total + ops.matmul(sample, each) for total, each in zip(by_kernels, by_read, strict=True)],
            _write(by_inputs, step, [sum(map(ops.matmul, by_read, kernels))]),
            _write(by_products, (step + time - 1) % time, filed),
        ]

    blank, blank_kernels = ops.zeros_like(upstream), list(ops.split(ops.zeros_like(kernel), 3, axis=2))
    start = [blank[:, 0], blank[:, 0], blank_kernels, [ops.zeros_like(inputs)], [blank] * 3]
    _, by_bias, by_kernels, (by_inputs,), by_products = ops.fori_loop(0, time, retreat, start)
    return (
        by_inputs,
        ops.concatenate(by_kernels, axis=2),
        ops.concatenate([ops.einsum("dtbi,dtbo->dio", saved[0], each) for each in by_products], axis=2),
        ops.sum(by_bias, axis=1, keepdims=True),
    )


@ops.custom_gradient
def states(inputs: KerasTensor, kernel: KerasTensor, recurrent: KerasTensor, bias: KerasTensor) -> Differentiable:
    """The state after each step, starting from zero. It keeps no gates, so a gradient has to compute them again.

    Args:
        inputs: `(2, time, batch, features)`.
        kernel: `(2, features, 3 * units)`, for the update gate, the reset gate and the candidate.
        recurrent: `(2, units, 3 * units)`, in the same order.
        bias: `(2, 1, units)`, which the reset gate scales along with the candidate's recurrent product.
    """
    run = partial(_run, inputs, kernel, recurrent, bias)
    return run(kept=1)[0], lambda upstream: _gradient(inputs, kernel, recurrent, run(kept=5), upstream)


@ops.custom_gradient
def states_for_training(
    inputs: KerasTensor, kernel: KerasTensor, recurrent: KerasTensor, bias: KerasTensor
) -> Differentiable:
    """`states`, keeping the gates for the gradient."""
    saved = _run(inputs, kernel, recurrent, bias, kept=5)
    return saved[0], lambda upstream: _gradient(inputs, kernel, recurrent, saved, upstream)
