"""Model 2, with both directions of its encoder in one loop."""

import keras
from keras import KerasTensor, ops

from nilm_tf.layers import BahdanauAttention
from nilm_tf.models.fast import recurrence
from nilm_tf.models.fast.form import apply, as_model, embed, regress, with_ones


def fast_form(plain: keras.Model) -> keras.Model:
    """Model 2 with the same variables, outputs and gradients. It is meant to be compiled with XLA."""
    return as_model(plain, _forward)


def _forward(plain: keras.Model, windows: KerasTensor, training: bool) -> KerasTensor:
    embedded = embed(plain, windows)
    states = _encode(plain.get_layer("encoder"), embedded, training)
    summary = ops.sum(states[:, -1], axis=0)
    context = _context(plain.get_layer("bahdanau"), summary, states)
    step = ops.concatenate([context, embedded[:, windows.shape[1] // 2]], axis=1)
    decoded, _ = plain.get_layer("decoder").cell(step, [summary])
    return regress(plain, decoded)


def _both_ways(series: KerasTensor) -> KerasTensor:
    """A series that leads with time, in the order in which each direction reads it."""
    return ops.stack([series, ops.flip(series, axis=0)])


def _encode(encoder: keras.layers.Bidirectional, embedded: KerasTensor, training: bool) -> KerasTensor:
    cells = (encoder.forward_layer.cell, encoder.backward_layer.cell)
    kernel, recurrent_kernel, biases = (
        ops.concatenate([getattr(cell, name)[None] for cell in cells])
        for name in ("kernel", "recurrent_kernel", "bias")
    )
    # Only the candidate's recurrent bias lies behind the reset gate. The others ride on a constant input.
    gate_bias, memory_bias = ops.split(biases[:, 1:], [2 * encoder.forward_layer.units], axis=2)
    bias = biases[:, :1] + ops.concatenate([gate_bias, ops.zeros_like(memory_bias)], axis=2)
    inputs = _both_ways(ops.swapaxes(with_ones(embedded, axis=2), 0, 1))
    run = recurrence.states_for_training if training else recurrence.states
    return run(inputs, ops.concatenate([kernel, bias], axis=1), recurrent_kernel, memory_bias)


def _context(bahdanau: BahdanauAttention, query: KerasTensor, states: KerasTensor) -> KerasTensor:
    """Bahdanau attention on the encoder's own layout, so that the states are never copied."""
    _, time, _, units = states.shape
    halves = ops.matmul(ops.reshape(states, (2, -1, units)), ops.reshape(bahdanau.key_dense.kernel, (2, units, -1)))
    halves = ops.reshape(halves, (2, time, -1, bahdanau.units))
    offset = apply(bahdanau.query_dense, query) + bahdanau.key_dense.bias
    scores = apply(bahdanau.score_dense, ops.tanh(halves[0] + ops.flip(halves[1], axis=0) + offset))
    context = ops.sum(_both_ways(ops.softmax(scores, axis=0)) * states, axis=1)
    return ops.concatenate([context[0], context[1]], axis=1)
