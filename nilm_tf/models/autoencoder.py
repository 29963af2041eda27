"""The GAN paper's baseline: Kelly and Knottenbelt's denoising autoencoder."""

import math

import keras
from keras import KerasTensor, layers

from nilm_tf.appliances import lookup
from nilm_tf.errors import NilmError
from nilm_tf.models.architecture import Architecture, Execution, Sizes, WindowToWindow
from nilm_tf.models.gan_recipes import AutoencoderRecipe

STRIDE = 16
KERNEL = 4
FILTERS = 8
_WINDOW_MULTIPLE = 32
# The first dense layer grows as the window squared. This is the washing machine's at 6 s, 268 MB.
_MOST_HIDDEN_WEIGHTS = 1 << 26


def build(
    window: int = 512, filters: int = FILTERS, hidden_units: int | None = None, code_units: int = 128
) -> keras.Model:
    """A convolution, three dense layers with a narrow one in the middle, and a convolution back to one channel.

    Args:
        window: Samples per window. The default is the fridge's at 6 s.
        filters: The channels of the first convolution.
        hidden_units: The width of the first dense layer; by default `filters * (window - 3)`, like its input.
        code_units: The width of the middle dense layer.

    Reference:
        Kelly and Knottenbelt, "Neural NILM: Deep Neural Networks Applied to Energy Disaggregation", 2015.
    """
    mains = keras.Input((window, 1), name="mains")
    features = layers.Reshape((-1, filters), name="unflatten")(trunk(mains, filters, hidden_units, code_units))
    padded = layers.ZeroPadding1D(KERNEL - 1, name="full")(features)
    power = layers.Conv1D(1, KERNEL, name="deconvolution")(padded)
    return keras.Model(mains, layers.Flatten(name="power")(power), name="autoencoder")


def trunk(mains: KerasTensor, filters: int, hidden_units: int | None, code_units: int) -> KerasTensor:
    """All but the autoencoder's last layer: `(batch, window, 1)` to `(batch, filters * (window - 3))`."""
    if mains.shape[1] < STRIDE:
        raise NilmError(f"The window is {mains.shape[1]} samples. Give at least {STRIDE}, the stride between windows.")
    features = layers.Flatten(name="flatten")(layers.Conv1D(filters, KERNEL, name="convolution")(mains))
    width = features.shape[1]
    hidden = layers.Dense(hidden_units or width, "relu", name="hidden")(features)
    code = layers.Dense(code_units, "relu", name="code")(hidden)
    return layers.Dense(width, "relu", name="expansion")(code)


def default_sizes(appliances: tuple[str, ...], period: int) -> Sizes:
    """A window that holds one activation, and a first dense layer that is narrowed only if memory demands it."""
    window = math.ceil(lookup(appliances[0]).window_seconds / period / _WINDOW_MULTIPLE) * _WINDOW_MULTIPLE
    width = FILTERS * (window - KERNEL + 1)
    return {
        "window": window,
        "hidden_units": _MOST_HIDDEN_WEIGHTS // width if width**2 > _MOST_HIDDEN_WEIGHTS else None,
    }


ARCHITECTURE = Architecture(
    name="autoencoder",
    build=build,
    geometry=WindowToWindow(STRIDE),
    recipe=AutoencoderRecipe(),
    default_sizes=default_sizes,
    execution=Execution(micro_batch=256),
)
