"""Choosing TensorFlow's devices: one, all local GPUs, or the machines in `TF_CONFIG`."""

import os
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import tensorflow as tf

from nilm_tf.training.task import Task
from nilm_tf.training.tensorflow_step import TensorFlowStep


@cache
def default_strategy() -> tf.distribute.Strategy:
    """The strategy for this process. A cluster can be joined only once, before TensorFlow does anything else."""
    if os.environ.get("TF_CONFIG"):
        return tf.distribute.MultiWorkerMirroredStrategy()
    if len(tf.config.list_logical_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()


class TensorFlowDevices:
    """The devices of the strategy whose scope the caller is in, or else of the default strategy."""

    def __init__(self) -> None:
        self.strategy = tf.distribute.get_strategy() if tf.distribute.has_strategy() else default_strategy()
        self.replicas = self.strategy.num_replicas_in_sync
        self.is_chief = self.strategy.extended.should_checkpoint if self.replicas > 1 else True

    def scope(self) -> AbstractContextManager[Any]:
        return self.strategy.scope() if self.replicas > 1 else nullcontext()

    def step(self, task: Task) -> TensorFlowStep:
        return TensorFlowStep(task, self.strategy)

    def mean(self, value: float) -> float:
        if self.replicas == 1 or self.replicas == len(self.strategy.extended.worker_devices):
            return value
        values = self.strategy.experimental_distribute_values_from_function(lambda _: tf.constant(value, tf.float64))
        return float(self.strategy.reduce("MEAN", values, axis=None))
