"""Models 3 and 4, computed on the embedding's three features instead of their wide projections."""

import keras
import numpy as np
from keras import KerasTensor, ops

from nilm_tf.layers import SelfAttention
from nilm_tf.models.fast import low_rank
from nilm_tf.models.fast.form import apply, as_model, embed, regress, with_ones


def fast_form(plain: keras.Model) -> keras.Model:
    """Model 3 or 4 with the same variables, outputs and gradients. It is meant to be compiled with XLA."""
    return as_model(plain, _forward)


def _forward(plain: keras.Model, windows: KerasTensor, training: bool) -> KerasTensor:
    attention, bahdanau = plain.get_layer("self_attention"), plain.get_layer("bahdanau")
    means = _mean_features(attention, ops.swapaxes(embed(plain, windows), 1, 2), training)
    # A state is `mean @ value_kernel + value_bias`, since attention weights sum to 1.
    value_kernel, value_bias = _value_kernel(attention), attention.value_dense.bias
    middle = ops.matmul(means[:, :, windows.shape[1] // 2], value_kernel) + value_bias

    offset = apply(bahdanau.query_dense, middle) + apply(bahdanau.key_dense, ops.expand_dims(value_bias, 0))
    kernel = ops.matmul(value_kernel, bahdanau.key_dense.kernel)
    # Differentiating at once costs the square of the features, which only pays for one or two heads.
    pooled = low_rank.pooled_for_training if training and attention.heads <= 2 else low_rank.pooled
    mean = pooled(means, kernel, offset, bahdanau.score_dense.kernel[:, 0])
    # The softmax ignores the scores' bias too, but an optimiser expects its gradient of zero.
    context = ops.matmul(mean, value_kernel) + value_bias + 0 * bahdanau.score_dense.bias
    return regress(plain, ops.concatenate([context, middle], axis=1))


def _mean_features(attention: SelfAttention, features: KerasTensor, training: bool) -> KerasTensor:
    """Each head's attention-weighted mean of the features: `(batch, 3, window)` to `(batch, 3 * heads, window)`."""
    rank, window = features.shape[1:]
    heads = attention.heads
    query, key = (
        ops.reshape(ops.concatenate([dense.kernel, ops.expand_dims(dense.bias, 0)]), (rank + 1, heads, -1))
        for dense in (attention.query_dense, attention.key_dense)
    )
    # The keys' bias adds the same to all of a query's scores, so the softmax ignores it.
    bilinear = ops.einsum("qhd,khd->khq", query, key)[:rank] * (attention.units // heads) ** -0.5
    queries = ops.einsum("khq,bqt->bkht", bilinear, with_ones(features, axis=1))
    attended = low_rank.attended_for_training if training else low_rank.attended
    means = attended(ops.reshape(queries, (-1, rank, heads * window)), features)
    return ops.reshape(means, (-1, rank * heads, window))


def _value_kernel(attention: SelfAttention) -> KerasTensor:
    """The value kernel as `(3 * heads, units)`, in which each head's features feed only that head's units."""
    own_units = np.eye(attention.heads, dtype=np.float32).repeat(attention.units // attention.heads, axis=1)
    return ops.reshape(ops.expand_dims(attention.value_dense.kernel, 1) * own_units, (-1, attention.units))
