"""Model 2 of the attention paper: a recurrent encoder and decoder, joined by Bahdanau attention."""

import keras

from nilm_tf.layers import BahdanauAttention
from nilm_tf.models.architecture import Architecture, Execution
from nilm_tf.models.attention_parts import embed, midpoint, regress
from nilm_tf.models.fast.bahdanau import fast_form


def build(window: int = 599, units: int = 256, attention_units: int = 128, dense_units: int = 1024) -> keras.Model:
    """Time2Vector, a bidirectional GRU, Bahdanau attention, one step of a decoding GRU and two dense layers.

    Args:
        window: Samples per window.
        units: The width of the decoder, and of each direction of the encoder.
        attention_units: The width of Bahdanau attention's tanh layer.
        dense_units: The width of the hidden dense layer.
    """
    mains = keras.Input((window, 1), name="mains")
    embedded = embed(mains)
    recurrence = keras.layers.GRU(units, return_sequences=True, return_state=True, name="gru")
    states, *final_states = keras.layers.Bidirectional(recurrence, name="encoder")(embedded)
    summary = keras.layers.Add(name="summary")(final_states)
    context = BahdanauAttention(attention_units, name="bahdanau")(summary, states)
    # The decoder reads the mains only: the appliance's own power would leak the answer.
    step = keras.layers.Concatenate(name="decoder_input")([context, midpoint(embedded)])
    step = keras.layers.RepeatVector(1, name="decoder_step")(step)
    decoded = keras.layers.GRU(units, unroll=True, name="decoder")(step, initial_state=summary)
    return keras.Model(mains, regress(decoded, dense_units, outputs=1), name="s2p_bahdanau")


ARCHITECTURE = Architecture(
    "s2p_bahdanau", build, fast_form=fast_form, execution=Execution(micro_batch=25, predict_batch=32, xla=True)
)
