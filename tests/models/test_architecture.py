"""What a researcher's own entry may get wrong."""

import keras
import pytest

from nilm_tf import NilmError
from nilm_tf.models import AnyLength, Architecture, WindowToPoint, WindowToWindow

ANY_LENGTH = AnyLength(lambda sizes: (0, 1))


class Unsaveable(keras.layers.Layer):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def call(self, inputs):
        return self.inner(inputs)


def ending_in(*layers, length=5):
    return keras.Sequential([keras.Input((length, 1)), *layers])


def dense(units):
    return ending_in(keras.layers.Flatten(), keras.layers.Dense(units))


@pytest.mark.parametrize(
    ("build", "geometry", "cause"),
    [
        (lambda: dense(5), WindowToPoint(), r"to \(None, 5\), but .* to \(None, 1\)"),
        (lambda: dense(1), WindowToWindow(), r"to \(None, 1\), but .* to \(None, 5\)"),
        (lambda: ending_in(keras.layers.Dense(1), length=None), ANY_LENGTH, r"but .* to \(None, None, 2\)"),
        (lambda: ending_in(keras.layers.Conv1D(1, 9)), WindowToPoint(), "cannot be built with the sizes"),
        (lambda: keras.Sequential([keras.layers.Dense(1)]), WindowToPoint(), "must return"),
        (lambda: None, WindowToPoint(), "must return"),
        (lambda: ending_in(keras.layers.Flatten(), Unsaveable(keras.layers.Dense(1))), WindowToPoint(), "get_config"),
    ],
)
def test_a_network_that_cannot_work_is_refused(build, geometry, cause):
    with pytest.raises(NilmError, match=cause):
        Architecture("mine", build, geometry).checked_network({}, appliances=2)


def test_sizes_are_the_named_arguments_and_the_number_of_appliances():
    entry = Architecture("mine", lambda outputs=1, width=3, **rest: None, ANY_LENGTH)
    assert entry.sizes_for(("kettle", "fridge"), 6, {}) == {"outputs": 2, "width": 3}
    with pytest.raises(NilmError, match="width of the model mine has no default"):
        Architecture("mine", lambda width: None).sizes_for(("fridge",), 6, {})


def test_values_in_place_of_functions_are_refused():
    with pytest.raises(NilmError, match=r"not `build\(\)`"):
        Architecture("mine", dense(1))
    with pytest.raises(NilmError, match="function of the sizes"):
        AnyLength(4)
