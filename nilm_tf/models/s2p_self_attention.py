"""Model 3 of the attention paper: self-attention in place of the recurrent layers."""

import keras
from keras import KerasTensor

from nilm_tf.layers import BahdanauAttention, SelfAttention
from nilm_tf.models.architecture import Architecture, Execution
from nilm_tf.models.attention_parts import embed, midpoint, regress
from nilm_tf.models.fast.self_attention import fast_form


def encode(mains: KerasTensor, units: int, heads: int, attention_units: int) -> KerasTensor:
    """The Bahdanau context beside the middle state that was its query, `(batch, 2 * units)`."""
    states = SelfAttention(units, heads, name="self_attention")(embed(mains))
    middle = midpoint(states)
    context = BahdanauAttention(attention_units, name="bahdanau")(middle, states)
    return keras.layers.Concatenate(name="encoded")([context, middle])


def build(
    window: int = 599, units: int = 256, heads: int = 1, attention_units: int = 800, dense_units: int = 1024
) -> keras.Model:
    """Time2Vector, self-attention, Bahdanau attention and two dense layers.

    Args:
        window: Samples per window.
        units: The width of self-attention, over all heads.
        heads: Self-attention's heads. They do not change the number of weights.
        attention_units: The width of Bahdanau attention's tanh layer.
        dense_units: The width of the hidden dense layer.
    """
    mains = keras.Input((window, 1), name="mains")
    encoded = encode(mains, units, heads, attention_units)
    return keras.Model(mains, regress(encoded, dense_units, outputs=1), name="s2p_self_attention")


ARCHITECTURE = Architecture(
    "s2p_self_attention", build, fast_form=fast_form, execution=Execution(micro_batch=100, predict_batch=256, xla=True)
)
