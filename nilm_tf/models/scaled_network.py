"""A network with what is needed to use it in watts."""

from dataclasses import dataclass

import keras

from nilm_tf.data.scaling import Scaling
from nilm_tf.models.architecture import Sizes


@dataclass(frozen=True)
class ScaledNetwork:
    """One network of a trained model.

    Attributes:
        appliances: What its outputs estimate: one name, or several for an any-length network.
        network: The plain Keras model.
        sizes: The arguments that built it.
        scaling: Between watts and its inputs and outputs.
    """

    appliances: tuple[str, ...]
    network: keras.Model
    sizes: Sizes
    scaling: Scaling
