"""Refusing the one set of libraries that installs cleanly and then crashes."""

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
