"""Model 4 of the attention paper: Model 3 with an output for every sample of the window."""

from dataclasses import replace

import keras

from nilm_tf.models import s2p_self_attention
from nilm_tf.models.architecture import WindowToWindow
from nilm_tf.models.attention_parts import regress


def build(
    window: int = 599, units: int = 256, heads: int = 1, attention_units: int = 800, dense_units: int = 1024
) -> keras.Model:
    """Model 3 with `window` outputs. The arguments are those of `s2p_self_attention.build`."""
    mains = keras.Input((window, 1), name="mains")
    encoded = s2p_self_attention.encode(mains, units, heads, attention_units)
    return keras.Model(mains, regress(encoded, dense_units, outputs=window), name="s2s_self_attention")


ARCHITECTURE = replace(
    s2p_self_attention.ARCHITECTURE, name="s2s_self_attention", build=build, geometry=WindowToWindow()
)
