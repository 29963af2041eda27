"""What a registry entry declares about a model."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import keras

from nilm_tf.data.house import Watts
from nilm_tf.errors import NilmError
from nilm_tf.models.recipes import Recipe, WindowRecipe

Sizes = Mapping[str, Any]
SeriesForm = Callable[[Watts], Watts]


@dataclass(frozen=True)
class WindowToPoint:
    """A network per appliance maps `(batch, window, 1)` to `(batch, 1)`, the power at index `window // 2`."""


@dataclass(frozen=True)
class WindowToWindow:
    """A network per appliance maps `(batch, window, 1)` to `(batch, window)`. Windows `stride` apart are averaged."""

    stride: int = 1


@dataclass(frozen=True)
class AnyLength:
    """One network maps `(batch, time, 1)` to `(batch, time, appliances)`, in watts.

    The number of appliances is the argument `outputs` of its `build`.

    Attributes:
        reach: Given the sizes, how many samples on either side can change an output, and its total stride.
    """

    reach: Callable[[Sizes], tuple[int, int]]

    def __post_init__(self) -> None:
        if not callable(self.reach):
            raise NilmError("AnyLength takes a function of the sizes, such as `lambda sizes: (samples, stride)`.")


Geometry = WindowToPoint | WindowToWindow | AnyLength


@dataclass(frozen=True)
class Execution:
    """How a network runs fastest on a CPU. It changes no result beyond rounding.

    Attributes:
        micro_batch: Windows per pass in training; gradients add up to the recipe's batch. It bounds memory.
        predict_batch: Windows per pass in prediction.
        xla: Whether to compile with XLA.
    """

    micro_batch: int = 250
    predict_batch: int = 256
    xla: bool = False


@dataclass(frozen=True)
class Architecture:
    """A model that can be trained, saved, streamed and exported.

    Attributes:
        name: What users call it.
        build: Makes the plain network. Its keyword arguments are the sizes, and all have defaults.
        geometry: How the network's inputs and outputs lie in time.
        recipe: How it is trained.
        default_sizes: Given the appliances of one network and the period, the sizes that follow from them.
        fast_form: Given the plain network, a faster one with the same weights, outputs and gradients.
        series_form: Given a window-to-point network, a function from `n + window - 1` consecutive scaled
            samples to the outputs of all `n` windows.
        execution: Batch sizes and compilation for the form that runs.
    """

    name: str
    build: Callable[..., keras.Model]
    geometry: Geometry = WindowToPoint()
    recipe: Recipe = WindowRecipe()  # noqa: RUF009 - frozen
    default_sizes: Callable[[tuple[str, ...], int], Sizes] | None = None
    fast_form: Callable[[keras.Model], keras.Model] | None = None
    series_form: Callable[[keras.Model], SeriesForm] | None = None
    execution: Execution = Execution()

    def __post_init__(self) -> None:
        if isinstance(self.build, keras.Layer) or not callable(self.build):
            raise NilmError(f"The model {self.name} needs the function that builds it. Pass `build`, not `build()`.")

    def sizes_for(self, appliances: tuple[str, ...], period: int, chosen: Sizes) -> dict[str, Any]:
        """Every argument of `build`, so that a saved model never depends on a later release's defaults."""
        arguments = inspect.signature(self.build).parameters.values()
        defaults = {one.name: one.default for one in arguments if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)}
        if isinstance(self.geometry, AnyLength) and "outputs" in defaults:
            defaults["outputs"] = len(appliances)
        if unknown := sorted(set(chosen) - set(defaults)):
            raise NilmError(f"The model {self.name} has no size {unknown[0]!r}. It has: {', '.join(defaults)}.")
        derived = self.default_sizes(appliances, period) if self.default_sizes else {}
        sizes = {**defaults, **derived, **chosen}
        if bare := [name for name, size in sizes.items() if size is inspect.Parameter.empty]:
            raise NilmError(f"The size {bare[0]} of the model {self.name} has no default. Give it one in `build`.")
        return sizes

    def checked_network(self, sizes: Sizes, appliances: int) -> keras.Model:
        """The plain network. One that would learn another task than its geometry's, or not save, is refused."""
        try:
            network = self.build(**sizes)
        except ValueError as error:
            if isinstance(error, NilmError):
                raise
            raise NilmError(f"The model {self.name} cannot be built with the sizes {dict(sizes)}: {error}") from error
        if not isinstance(network, keras.Model) or not hasattr(network, "input_shape"):
            raise NilmError(f"The `build` of {self.name} must return `keras.Model(mains, watts)` on a `keras.Input`.")
        window = None if isinstance(self.geometry, AnyLength) else next(iter(network.input_shape[1:]), None) or "window"
        outputs = {WindowToPoint: (1,), WindowToWindow: (window,), AnyLength: (None, appliances)}[type(self.geometry)]
        wanted, found = ((None, window, 1), (None, *outputs)), (network.input_shape, network.output_shape)
        if found != wanted:
            raise NilmError(
                f"The model {self.name} maps {found[0]} to {found[1]}, but a {type(self.geometry).__name__} network "
                f"maps {wanted[0]} to {wanted[1]}. Change its layers, or its geometry."
            )
        try:
            network.to_json()
        except (NotImplementedError, TypeError) as error:
            raise NilmError(f"The model {self.name} could not be saved. Give its own layers a `get_config`.") from error
        return network
