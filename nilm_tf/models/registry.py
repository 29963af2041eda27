"""Every architecture, by name."""

from typing import Any

import keras

from nilm_tf import presets
from nilm_tf.errors import NilmError
from nilm_tf.models import acgan, autoencoder, dcgan, gated, s2p, s2p_bahdanau, s2p_self_attention, s2s_self_attention
from nilm_tf.models.architecture import Architecture

_ARCHITECTURES = {
    module.ARCHITECTURE.name: module.ARCHITECTURE
    for module in (gated, s2p, s2p_bahdanau, s2p_self_attention, s2s_self_attention, autoencoder, dcgan, acgan)
}


def register(architecture: Architecture) -> None:
    """Add an architecture of your own. It then trains, saves, streams and exports like the others."""
    _ARCHITECTURES[architecture.name] = architecture


def names() -> list[str]:
    """The registered names."""
    return list(_ARCHITECTURES)


def get(name: str) -> Architecture:
    """The registry's entry for `name`."""
    if name not in _ARCHITECTURES:
        is_trained = name in presets.names() or str(name).endswith(".keras")
        other = "To fine-tune it, use `train --from`." if is_trained else "Add your own with nilm_tf.models.register."
        raise NilmError(f"There is no model named {name!r}. Choose one of: {', '.join(_ARCHITECTURES)}. {other}")
    return _ARCHITECTURES[name]


def build(name: str, **sizes: Any) -> keras.Model:
    """An untrained, plain Keras model, at its published sizes unless others are given.

    Example:
        >>> build("s2p").count_params()
        30708249
    """
    return get(name).build(**sizes)
