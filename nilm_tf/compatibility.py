"""Libraries that install cleanly beside NumPy 1, which NILMTK needs, and then fail."""

import os
from importlib import metadata

from packaging.version import Version

from nilm_tf.errors import NilmError


def check_libraries() -> None:
    """Call before importing Keras: TensorFlow 2.22 ends the process with a segmentation fault beside NumPy 1."""
    if Version(metadata.version("numpy")).major > 1 or os.environ.get("KERAS_BACKEND", "tensorflow") != "tensorflow":
        return
    installed = next(iter(metadata.distributions(name="tensorflow")), None)
    if installed and Version(installed.version) >= Version("2.22"):
        raise NilmError(
            f"TensorFlow {installed.version} crashes beside NumPy 1. "
            "Run pip install 'numpy>=2', or, to keep NumPy 1 for NILMTK, pip install 'tensorflow<2.22'."
        )


def make_weights_savable() -> None:
    """Call before saving: Keras 3.16 turns a variable into an array with an argument that NumPy 1 refuses."""
    import keras
    import numpy as np

    if Version(np.__version__).major == 1:
        keras.Variable.__array__ = lambda self, dtype=None: np.asarray(self.numpy(), dtype)
