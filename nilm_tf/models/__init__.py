"""The architectures, as plain Keras models, and the registry that names them."""

from nilm_tf.data.remix.remixer import Mix
from nilm_tf.models.architecture import AnyLength, Architecture, Execution, WindowToPoint, WindowToWindow
from nilm_tf.models.gan_recipes import AdversarialRecipe, AutoencoderRecipe
from nilm_tf.models.recipes import RemixRecipe, WindowRecipe
from nilm_tf.models.registry import build, get, names, register

__all__ = [
    "AdversarialRecipe",
    "AnyLength",
    "Architecture",
    "AutoencoderRecipe",
    "Execution",
    "Mix",
    "RemixRecipe",
    "WindowRecipe",
    "WindowToPoint",
    "WindowToWindow",
    "build",
    "get",
    "names",
    "register",
]
