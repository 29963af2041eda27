"""The only part of training that differs by back end."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any, Protocol

import keras

from nilm_tf.data.batches import Batch
from nilm_tf.errors import NilmError
from nilm_tf.training.task import Task


class Step(Protocol):
    """A task's gradient step."""

    def batches(self, first: int) -> Iterator[Any]:
        """The task's batches from step `first` on."""

    def train(self, batch: Any) -> float:
        """Update once for each objective, and return the first one's mean loss."""

    def evaluate(self, batch: Batch) -> float:
        """The first objective's mean loss."""


class Devices(Protocol):
    """The devices and machines that train together."""

    is_chief: bool
    replicas: int

    def scope(self) -> AbstractContextManager[Any]:
        """Variables must be made inside this."""

    def share_statistics(self, network: keras.Model) -> None:
        """Make the network's batch normalisation see all replicas' examples, as it would on one device."""

    def step(self, task: Task) -> Step: ...

    def mean(self, value: float) -> float:
        """The mean of one number from each machine, so that all take the same decision."""


def available_devices() -> Devices:
    """All the devices of Keras's back end."""
    if keras.backend.backend() == "tensorflow":
        from nilm_tf.training.distribution import TensorFlowDevices

        return TensorFlowDevices()
    if keras.backend.backend() == "jax":
        from nilm_tf.training.jax_step import JaxDevice

        if os.environ.get("TF_CONFIG"):
            raise NilmError("TF_CONFIG is set, but JAX trains on one device. Unset it, or use TensorFlow.")
        return JaxDevice()
    raise NilmError(f"Training does not run on {keras.backend.backend()}. Set KERAS_BACKEND to tensorflow or jax.")


def agree(devices: Devices, number: int) -> bool:
    """Whether every machine has the same number. All get the same answer."""
    return devices.mean(abs(devices.mean(number) - number)) < 1e-3


def micro_batch_size(examples: int, limit: int) -> int:
    """The largest size within `limit` that divides the batch evenly."""
    return next(size for size in range(min(limit, examples), 0, -1) if examples % size == 0)
