"""The first and last stages that the attention paper's Models 2 to 4 have in common."""

import keras
from keras import KerasTensor

from nilm_tf.layers import Time2Vector


def embed(mains: KerasTensor) -> KerasTensor:
    """The mains beside its two Time2Vector features, `(batch, window, 3)`."""
    return keras.layers.Concatenate(name="embedding")([mains, Time2Vector(name="time2vector")(mains)])


def midpoint(sequence: KerasTensor) -> KerasTensor:
    """Position `window // 2` of `(batch, window, width)`, as `(batch, width)`."""
    window = sequence.shape[1]
    middle = keras.layers.Cropping1D((window // 2, (window - 1) // 2), name="middle")(sequence)
    return keras.layers.Flatten(name="midpoint")(middle)


def regress(features: KerasTensor, dense_units: int, outputs: int) -> KerasTensor:
    """Two dense layers, from `(batch, width)` to scaled power `(batch, outputs)`."""
    hidden = keras.layers.Dense(dense_units, "relu", name="hidden")(features)
    return keras.layers.Dense(outputs, name="power")(hidden)
