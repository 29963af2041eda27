"""What the epoch loop is asked to do, whatever the model."""

import random
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import keras

from nilm_tf.data.batches import Batch
from nilm_tf.data.house import House
from nilm_tf.models.architecture import Architecture, Execution, Sizes
from nilm_tf.models.scaled_network import ScaledNetwork

Loss = Callable[[dict[str, Any], bool], Any]


@dataclass(frozen=True)
class Objective:
    """A loss, and the variables that an optimiser moves to lower it.

    Attributes:
        loss: From a batch of tensors and Keras's `training` flag to one loss per example.
    """

    loss: Loss
    variables: Sequence[keras.Variable]
    optimizer: keras.optimizers.Optimizer

    def __post_init__(self) -> None:
        self.optimizer.build(self.variables)


@dataclass(frozen=True)
class Task:
    """One training run. Everything in it is a function of the step alone, so a run can stop and resume anywhere.

    Attributes:
        name: What progress lines and the history call it.
        objectives: Applied in order to each batch. Validation scores the first.
        variables: All of the networks' variables, trainable or not.
        batch: Cuts the batch for a step. Every array's first axis is the example.
        steps: The length of a run with no other limit.
        epoch_steps: Steps between validations, and between rows of the history.
        execution: Micro-batch size and compilation.
        validation: Yields the validation batches. With it, the best weights are restored at the end.
        patience: Epochs without a better validation loss before stopping.
        averaged: Whether the result is an average of the weights over the last part of the run.
        kind: Tasks of one kind differ only in their data and trainable weights, and so are compiled only once.
    """

    name: str
    objectives: Sequence[Objective]
    variables: Sequence[keras.Variable]
    batch: Callable[[int], Batch]
    steps: int
    epoch_steps: int
    execution: Execution
    validation: Callable[[], Iterable[Batch]] | None = None
    patience: int | None = None
    averaged: bool = False
    kind: str = ""

    @property
    def state(self) -> list[keras.Variable]:
        """Every variable that a step changes."""
        return [*self.variables, *(slot for objective in self.objectives for slot in objective.optimizer.variables)]


@dataclass(frozen=True)
class Job:
    """What a user asked to train.

    Attributes:
        houses: All at `period`.
        sizes: The sizes that the user chose.
        start: Trained networks to continue from.
    """

    architecture: Architecture
    houses: Sequence[House]
    appliances: tuple[str, ...]
    period: int
    sizes: Sizes
    seed: int
    start: Sequence[ScaledNetwork] = ()

    def seed_for(self, *appliances: str) -> int:
        """A network's own seed, so that it is the same whichever other networks train beside it."""
        return zlib.crc32(f"{self.seed} {appliances}".encode())

    def build(self, *appliances: str) -> tuple[keras.Model, Sizes]:
        """A network for these appliances with seeded weights, and all its sizes."""
        sizes = self.architecture.sizes_for(appliances, self.period, self.sizes)
        earlier = self.earlier(*appliances)
        if earlier:
            sizes = dict(earlier.sizes)
        elif self.start:
            # Keep what was chosen for the trained networks, but not what followed from their appliances.
            trained = self.start[0]
            usual = self.architecture.sizes_for(trained.appliances, self.period, {})
            sizes |= {name: size for name, size in trained.sizes.items() if size != usual[name]}
        with seeded_weights(self.seed_for(*appliances)):
            network = self.architecture.checked_network(sizes, len(appliances))
        if earlier:
            network.set_weights(earlier.network.get_weights())
        return network, sizes

    def earlier(self, *appliances: str) -> ScaledNetwork | None:
        """The trained network for exactly these appliances, if the job continues from one."""
        return next((scaled for scaled in self.start if scaled.appliances == appliances), None)


@dataclass(frozen=True)
class Findings:
    """What a look at the trained networks found.

    Attributes:
        facts: Plain data, added to the card's provenance.
        warnings: Logged, and kept as the card's notes.
    """

    facts: Mapping[str, Any] = field(default_factory=dict)
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Plan:
    """The networks that a job yields, and how to train them.

    Attributes:
        stages: Run one after another. The tasks of a stage take steps in turn, so one step count describes them all.
        max_period: The coarsest data, in seconds per reading, that training prepares the networks for.
        review: Examines the networks once they are trained.
    """

    networks: Sequence[ScaledNetwork]
    stages: Sequence[Sequence[Task]]
    max_period: float
    review: Callable[[], Findings] = Findings


@contextmanager
def seeded_weights(seed: int) -> Iterator[None]:
    """Seed the layers made inside. Keras draws their seeds from `random`, whose state is put back afterwards."""
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)
