"""What the attention paper's Models 2 to 4 attend to, as arrays.

Each function takes a plain network and scaled windows, `(n, window)` or `(n, window, 1)`.
"""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import numpy.typing as npt
from keras import KerasTensor, ops

from nilm_tf.errors import NilmError
from nilm_tf.layers import BahdanauAttention, SelfAttention, Time2Vector

Array = npt.NDArray[np.float32]

# The plain networks hold several megabytes for each window.
_BATCH = 32


def bahdanau_weights(network: keras.Model, windows: npt.ArrayLike) -> Array:
    """How much each sample of a window counts in the context, `(n, window)`. Each row sums to 1."""
    layer = _find(network, BahdanauAttention, "s2p_bahdanau, s2p_self_attention or s2s_self_attention")
    return _measure(network, layer, layer.attention_weights, windows)


def self_attention_weights(network: keras.Model, windows: npt.ArrayLike) -> Array:
    """The weight that each sample gives to each, `(n, heads, window, window)`. The last axis sums to 1."""
    layer = _find(network, SelfAttention, "s2p_self_attention or s2s_self_attention")
    return _measure(network, layer, layer.attention_weights, windows)


def time2vector_features(network: keras.Model, windows: npt.ArrayLike) -> Array:
    """The linear and the periodic feature of each sample, `(n, window, 2)`."""
    layer = _find(network, Time2Vector, "s2p_bahdanau, s2p_self_attention or s2s_self_attention")
    return _measure(network, layer, layer, windows)


def _find(network: keras.Model, kind: type[keras.layers.Layer], models: str) -> Any:
    for layer in network.layers:
        if isinstance(layer, kind):
            return layer
    raise NilmError(f"The network {network.name} has no {kind.__name__} layer. Use the model {models}.")


def _measure(
    network: keras.Model, layer: keras.layers.Layer, measure: Callable[..., KerasTensor], windows: npt.ArrayLike
) -> Array:
    """`measure` of the inputs that `layer` gets inside `network`."""
    window = network.input_shape[1]
    mains = np.asarray(windows, np.float32)
    if mains.shape[1:] not in ((window,), (window, 1)) or not len(mains):
        raise NilmError(f"The windows have shape {mains.shape}. Give at least one, as rows of {window} samples.")
    mains = mains.reshape(-1, window, 1)
    upstream = keras.Function(network.input, keras.tree.flatten(layer.input))
    batches = (
        measure(*upstream(ops.convert_to_tensor(mains[first : first + _BATCH])))
        for first in range(0, len(mains), _BATCH)
    )
    return np.concatenate([ops.convert_to_numpy(ops.cast(batch, "float32")) for batch in batches])
