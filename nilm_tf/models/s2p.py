"""Model 1 of the attention paper: Zhang et al.'s sequence-to-point network."""

from collections.abc import Sequence

import keras

from nilm_tf.models.architecture import Architecture
from nilm_tf.models.fast.s2p_series import S2pSeries


def build(
    window: int = 599,
    filters: Sequence[int] = (30, 30, 40, 50, 50),
    kernel_sizes: Sequence[int] = (10, 8, 6, 5, 5),
    dense_units: int = 1024,
) -> keras.Model:
    """Convolutions that keep the window's length, then two dense layers.

    Args:
        window: Samples per window.
        filters: The channels of each convolution.
        kernel_sizes: The length of each convolution.
        dense_units: The width of the hidden dense layer.

    Reference:
        Zhang et al., "Sequence-to-Point Learning with Neural Networks for Non-Intrusive Load Monitoring", 2018.
    """
    features = mains = keras.Input((window, 1), name="mains")
    for number, (channels, size) in enumerate(zip(filters, kernel_sizes, strict=True), start=1):
        convolution = keras.layers.Conv1D(channels, size, padding="same", activation="relu", name=f"conv_{number}")
        features = convolution(features)
    hidden = keras.layers.Dense(dense_units, "relu", name="hidden")(keras.layers.Flatten(name="flatten")(features))
    return keras.Model(mains, keras.layers.Dense(1, name="power")(hidden), name="s2p")


ARCHITECTURE = Architecture("s2p", build, series_form=S2pSeries)
