"""Choosing TensorFlow's devices: one, all local GPUs, or the machines in `TF_CONFIG`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache

import keras
import tensorflow as tf

from nilm_tf.errors import NilmError
from nilm_tf.training.task import Task
from nilm_tf.training.tensorflow_step import TensorFlowStep

_LOST_WORKER = (tf.errors.UnavailableError, tf.errors.AbortedError, tf.errors.DeadlineExceededError)


@cache
def default_strategy() -> tf.distribute.Strategy:
    """The strategy for this process. A cluster can be joined only once, before TensorFlow does anything else."""
    if os.environ.get("TF_CONFIG"):
        return _join_cluster()
    if len(tf.config.list_logical_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()


def _join_cluster() -> tf.distribute.Strategy:
    try:
        return tf.distribute.MultiWorkerMirroredStrategy()
    except RuntimeError as error:
        raise NilmError(
            "TF_CONFIG is set, but TensorFlow has already started, and can no longer join a cluster. Make a "
            "tf.distribute.MultiWorkerMirroredStrategy first of all, and call fit() in its scope."
        ) from error
    except (ValueError, TypeError, AttributeError, tf.errors.OpError) as error:
        raise NilmError(
            f"Cannot join the cluster in TF_CONFIG ({str(error).splitlines()[0]}). Correct it, or unset it."
        ) from error


class TensorFlowDevices:
    """The devices of the strategy whose scope the caller is in, or else of the default strategy."""

    def __init__(self) -> None:
        self.strategy = tf.distribute.get_strategy() if tf.distribute.has_strategy() else default_strategy()
        self.replicas = self.strategy.num_replicas_in_sync
        self._clustered = self.replicas > 1 and self.replicas > len(self.strategy.extended.worker_devices)
        self.is_chief = not self._clustered or self.strategy.extended.should_checkpoint
        self._twins: dict[str, TensorFlowStep] = {}

    @contextmanager
    def scope(self) -> Iterator[None]:
        try:
            with self.strategy.scope() if self.replicas > 1 else nullcontext():
                yield
        except _LOST_WORKER as error:
            raise NilmError(
                "Another worker has stopped, or cannot be reached. Start them all again: training resumes from the "
                "last checkpoint."
            ) from error

    def share_statistics(self, network: keras.Model) -> None:
        for layer in network._flatten_layers() if self.replicas > 1 else ():
            if isinstance(layer, keras.layers.BatchNormalization):
                layer.synchronized = True

    def step(self, task: Task) -> TensorFlowStep:
        step = TensorFlowStep(task, self.strategy, self._twins.get(task.kind))
        if task.kind:
            self._twins.setdefault(task.kind, step)
        return step

    def mean(self, value: float) -> float:
        if not self._clustered:
            return value
        with self.scope():
            each = self.strategy.experimental_distribute_values_from_function(lambda _: tf.constant(value, tf.float64))
            return float(self.strategy.reduce("MEAN", each, axis=None))
