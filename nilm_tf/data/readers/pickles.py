"""Reading the plain data in a pickle without importing or running anything that it names."""

import io
import pickle
from typing import Any

from nilm_tf.errors import NilmError


class Inert:
    """Stands in for any class or function that a pickle names, and for whatever it would return."""

    arguments: tuple[Any, ...] = ()

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __call__(self, *arguments: Any) -> "Inert":
        return Inert(*arguments)

    def _ignore(self, *arguments: Any) -> None:
        pass

    __setstate__ = __setitem__ = append = extend = add = _ignore


# The C unpickler sizes its memo by an index that the file chooses. The Python one keeps a dict.
class _Unpickler(pickle._Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return type("Inert", (Inert,), {})  # A fresh class, since a pickle can set attributes on what it is given.


def plain_data(pickled: bytes) -> Any:
    """The dicts, lists, tuples, strings and numbers in a pickle. Every other object becomes an `Inert`."""
    try:
        return _Unpickler(io.BytesIO(pickled), encoding="latin-1").load()
    except Exception as error:
        raise NilmError("Its metadata is damaged. Convert or copy the data set again.") from error
