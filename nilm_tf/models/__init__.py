"""The architectures, as plain Keras models, and the registry that names them."""

from nilm_tf.models.architecture import AnyLength, Architecture, Execution, WindowToPoint, WindowToWindow
from nilm_tf.models.recipes import RemixRecipe, WindowRecipe
from nilm_tf.models.registry import build, get, names, register

__all__ = [
    "AnyLength",
    "Architecture",
    "Execution",
    "RemixRecipe",
    "WindowRecipe",
    "WindowToPoint",
    "WindowToWindow",
    "build",
    "get",
    "names",
    "register",
]
