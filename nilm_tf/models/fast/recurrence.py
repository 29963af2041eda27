"""Both directions of a GRU in one loop, with its gradient written out.

Arrays lead with the direction: inputs are `(2, time, batch, features)` and states `(2, time, batch, units)`, each in
the order in which its direction reads them. Kernels are `(2, rows, 3 * units)`, with Keras's order of gates.
"""

from collections.abc import Callable, Sequence

from keras import KerasTensor, ops

Tensors = Sequence[KerasTensor]


def _read(series: KerasTensor, step: KerasTensor) -> KerasTensor:
    return ops.squeeze(ops.slice(series, (0, step, 0, 0), (2, 1, *ops.shape(series)[2:])), 1)


def _write(series: Tensors, step: KerasTensor, values: Tensors) -> list[KerasTensor]:
    return [
        ops.slice_update(each, (0, step, 0, 0), ops.expand_dims(value, 1))
        for each, value in zip(series, values, strict=True)
    ]


def _run(
    inputs: KerasTensor, kernel: KerasTensor, recurrent_kernel: KerasTensor, bias: KerasTensor, kept: int
) -> Tensors:
    """The first `kept` of: states, update gates, reset gates, candidates, and what the reset gates scaled."""
    kernels, recurrent_kernels = ops.split(kernel, 3, axis=2), ops.split(recurrent_kernel, 3, axis=2)
    blank = ops.zeros((2, inputs.shape[1], ops.shape(inputs)[2], recurrent_kernel.shape[1]), "float32")

    def advance(step: KerasTensor, carried: Tensors) -> Tensors:
        state, *series = carried
        sample = _read(inputs, step)
        read = [ops.matmul(sample, each) for each in kernels]
        recalled = [ops.matmul(state, each) for each in recurrent_kernels]
        update, reset = (0.5 + 0.5 * ops.tanh(0.5 * (read[gate] + recalled[gate])) for gate in range(2))
        memory = recalled[2] + bias
        candidate = ops.tanh(read[2] + reset * memory)
        state = candidate + update * (state - candidate)
        return [state, *_write(series, step, [state, update, reset, candidate, memory][:kept])]

    return ops.fori_loop(0, inputs.shape[1], advance, [blank[:, 0], *[blank] * kept])[1:]


def states(inputs: KerasTensor, kernel: KerasTensor, recurrent_kernel: KerasTensor, bias: KerasTensor) -> KerasTensor:
    return _run(inputs, kernel, recurrent_kernel, bias, kept=1)[0]


@ops.custom_gradient
def states_for_training(
    inputs: KerasTensor, kernel: KerasTensor, recurrent_kernel: KerasTensor, bias: KerasTensor
) -> tuple[KerasTensor, Callable[[KerasTensor], Tensors]]:
    saved = _run(inputs, kernel, recurrent_kernel, bias, kept=5)
    time, units = inputs.shape[1], recurrent_kernel.shape[1]

    def gradient(upstream: KerasTensor) -> Tensors:
        kernels, recurrent_kernels = (
            ops.split(ops.swapaxes(each, 1, 2), 3, axis=1) for each in (kernel, recurrent_kernel)
        )

        columns = ops.swapaxes(inputs, 2, 3)

        def retreat(count: KerasTensor, carried: Tensors) -> Tensors:
            by_state, by_bias, by_kernels, by_inputs, by_recalled = carried
            step = time - 1 - count
            state, update, reset, candidate, memory = (_read(each, step) for each in saved)
            by_state = by_state + _read(upstream, step)
            by_new = by_state * (1 - update)
            by_update = by_new * (state - candidate)
            by_candidate = by_new * (1 - candidate * candidate)
            by_memory = by_candidate * reset
            by_reset = by_memory * memory * (1 - reset)
            by_read, recalled = [by_update, by_reset, by_candidate], [by_update, by_reset, by_memory]
            sample = _read(columns, step)
            by_sample = sum(map(ops.matmul, by_read, kernels))
            started = ops.cast(step > 0, "float32")
            return [
                by_state * update + sum(map(ops.matmul, recalled, recurrent_kernels)),
                by_bias + by_memory,
                [total + ops.matmul(sample, each) for total, each in zip(by_kernels, by_read, strict=True)],
                _write(by_inputs, step, [by_sample]),
                _write(by_recalled, (step + time - 1) % time, [started * each for each in recalled]),
            ]

        blank = ops.zeros_like(upstream)
        start = [
            blank[:, 0],
            blank[:, 0],
            [ops.zeros_like(kernel[:, :, :units])] * 3,
            [ops.zeros_like(inputs)],
            [blank] * 3,
        ]
        _, by_bias, by_kernels, by_inputs, by_recalled = ops.fori_loop(0, time, retreat, start)
        by_recurrent = [ops.einsum("dtbi,dtbo->dio", saved[0], each) for each in by_recalled]
        return (
            by_inputs[0],
            ops.concatenate(by_kernels, axis=2),
            ops.concatenate(by_recurrent, axis=2),
            ops.sum(by_bias, axis=1, keepdims=True),
        )

    return saved[0], gradient
