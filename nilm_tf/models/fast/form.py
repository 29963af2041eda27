"""A second way to compute a network, as a Keras model that shares the network's variables."""

from collections.abc import Callable

import keras
from keras import KerasTensor, ops

Forward = Callable[[keras.Model, KerasTensor, bool], KerasTensor]


class _Form(keras.layers.Layer):
    def __init__(self, plain: keras.Model, forward: Forward) -> None:
        # The forms add and subtract long sums, which half precision would spoil.
        super().__init__(dtype="float32", name="form")
        self.plain = plain
        self.forward = forward
        self.built = True

    def call(self, windows: KerasTensor, training: bool = False) -> KerasTensor:
        return self.forward(self.plain, windows, bool(training))

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (input_shape[0], *self.plain.output_shape[1:])


def as_model(plain: keras.Model, forward: Forward) -> keras.Model:
    """A model with the variables of `plain`, in the same order, that computes `forward(plain, windows, training)`."""
    mains = keras.Input(plain.input_shape[1:], name="mains")
    return keras.Model(mains, _Form(plain, forward)(mains), name=f"fast_{plain.name}")


def apply(layer: keras.layers.Layer, *inputs: KerasTensor) -> KerasTensor:
    """A layer's output in float32, whatever precision the layer computes in."""
    return ops.cast(layer(*inputs), "float32")


def embed(plain: keras.Model, windows: KerasTensor) -> KerasTensor:
    """The network's embedding of the windows, `(batch, window, 3)`."""
    return ops.concatenate([windows, apply(plain.get_layer("time2vector"), windows)], axis=-1)


def regress(plain: keras.Model, features: KerasTensor) -> KerasTensor:
    """The network's last two dense layers."""
    return apply(plain.get_layer("power"), plain.get_layer("hidden")(features))


def with_ones(array: KerasTensor, axis: int) -> KerasTensor:
    """`array` with a last entry of ones along `axis`, so that a product can carry a bias."""
    return ops.concatenate([array, ops.ones_like(array[(slice(None),) * axis + (slice(1),)])], axis=axis)
