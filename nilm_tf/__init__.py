"""Estimate each appliance's power from a home's one mains meter."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nilm_tf.errors import NilmError
from nilm_tf.version import __version__

if TYPE_CHECKING:
    from nilm_tf import metrics, models, plots
    from nilm_tf.data.house import House
    from nilm_tf.data.readers import read
    from nilm_tf.data.simulator import simulate
    from nilm_tf.disaggregator import Disaggregator, load
    from nilm_tf.explanation import explain

__all__ = [
    "Disaggregator",
    "House",
    "NilmError",
    "__version__",
    "explain",
    "load",
    "metrics",
    "models",
    "plots",
    "read",
    "simulate",
]

# Names load on first use, so that reading data never waits for TensorFlow.
_HOMES = {
    "House": "data.house",
    "read": "data.readers",
    "simulate": "data.simulator",
    "Disaggregator": "disaggregator",
    "load": "disaggregator",
    "explain": "explanation",
}
_NEED_KERAS = ("Disaggregator", "load", "explain", "models")


def __getattr__(name: str) -> Any:
    if name in _NEED_KERAS:
        import_module(f"{__name__}.compatibility").check_libraries()
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
