"""The gradient step on TensorFlow. One device, several, and several machines all run it."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import keras
import tensorflow as tf

from nilm_tf.data.batches import Batch
from nilm_tf.training.pipeline import dataset
from nilm_tf.training.step import micro_batch_size
from nilm_tf.training.task import Objective, Task

Tensors = dict[str, tf.Tensor]

# Past this, Adam's many passes over the weights cost more than compiling them into one.
_FUSED_UPDATE_WEIGHTS = 2_000_000
_PASSES_PER_LANE = 2


def _examples(batch: Tensors) -> int:
    return int(next(iter(batch.values())).shape[0])


def _judges_gradients(optimizer: keras.optimizers.Optimizer) -> bool:
    """Whether the optimiser clips gradients, or tests them for overflow. Keras does both before it sums them."""
    clips = optimizer.clipnorm or optimizer.global_clipnorm or optimizer.clipvalue
    return bool(clips) or isinstance(optimizer, keras.optimizers.LossScaleOptimizer)


def _whole_on_first_replica(gradients: list[tf.Tensor]) -> list[tf.Tensor]:
    """The replicas' sum on the first, and on the others zeros that are finite only where that sum is."""
    replica = tf.distribute.get_replica_context()
    is_first = tf.cast(tf.equal(replica.replica_id_in_sync_group, 0), tf.float32)
    return [gradient * is_first for gradient in replica.all_reduce("SUM", gradients)]


class TensorFlowStep:
    """Each replica takes its share of the global batch, in micro-batches, and the gradients add up.

    Args:
        task: What to train.
        strategy: Where.
        twin: The step of an earlier task of the same kind, whose compiled code this one runs on its own weights.
    """

    def __init__(self, task: Task, strategy: tf.distribute.Strategy, twin: "TensorFlowStep | None" = None) -> None:
        self.task = task
        self.strategy = strategy
        self._replaced = [variable for variable in task.variables if task.kind and variable.trainable]
        self._replicas = strategy.num_replicas_in_sync
        # Replicas exchange batch statistics in mid-pass, which TensorFlow forbids inside a nested function or a loop.
        self._lockstep = self._replicas > 1 and any(variable.name == "moving_mean" for variable in task.variables)
        compiled = partial(tf.function, jit_compile=task.execution.xla, autograph=False)
        sums = [partial(self._sum_gradients, objective) for objective in task.objectives]
        self._gradients: list[Any] = twin._gradients if twin else sums if self._lockstep else list(map(compiled, sums))
        self._loss: Any = twin._loss if twin else compiled(self._sum_loss)
        self._updates = [self._update(objective) for objective in task.objectives]
        self._train = tf.function(partial(self._on_replicas, self._train_share), autograph=False)
        self._evaluate = tf.function(partial(self._on_replicas, self._evaluate_share), autograph=False)

    def batches(self, first: int) -> Iterator[Tensors]:
        return iter(dataset(self.task.batch, first))

    def train(self, batch: Tensors) -> float:
        return float(self._train(batch))

    def evaluate(self, batch: Batch) -> float:
        return float(self._evaluate(batch))

    def _update(self, objective: Objective) -> Callable[[list[tf.Tensor]], None]:
        def update(gradients: list[tf.Tensor]) -> None:
            if self._replicas > 1 and _judges_gradients(objective.optimizer):
                gradients = _whole_on_first_replica(gradients)
            # Keras sums the replicas' gradients here.
            objective.optimizer.apply(gradients, objective.variables)

        large = sum(tf.TensorShape(variable.shape).num_elements() for variable in objective.variables)
        fused = large > _FUSED_UPDATE_WEIGHTS and self._replicas == 1
        return tf.function(update, jit_compile=True, autograph=False) if fused else update

    def _on_replicas(self, work: Callable[[list[Tensors], int], tf.Tensor], batch: Tensors) -> tf.Tensor:
        """Deal the examples out in turn. In lockstep, each of one device's micro-batches is dealt by itself."""
        total = _examples(batch)
        size = (
            micro_batch_size(total, self.task.execution.micro_batch) if self._lockstep else total // self._lanes(total)
        )
        shares = self.strategy.experimental_distribute_values_from_function(
            lambda replica: [
                {
                    name: values[first + replica.replica_id_in_sync_group : first + size : self._replicas]
                    for name, values in batch.items()
                }
                for first in range(0, total, size)
            ]
        )
        return self.strategy.reduce("SUM", self.strategy.run(work, (shares, total)), axis=None)

    def _lanes(self, total: int) -> int:
        """How many parts of a large batch run side by side. XLA keeps a loop of small passes on one core."""
        execution, stateless = self.task.execution, all(variable.trainable for variable in self.task.variables)
        if not execution.xla or not stateless or self._replicas > 1 or tf.config.list_logical_devices("GPU"):
            return 1
        passes = total // micro_batch_size(total, execution.micro_batch)
        return micro_batch_size(passes, max(min(os.cpu_count() or 1, passes // _PASSES_PER_LANE), 1))

    def _train_share(self, shares: list[Tensors], total: int) -> tf.Tensor:
        losses = []
        for objective, sum_gradients, update in zip(self.task.objectives, self._gradients, self._updates, strict=True):
            scale = objective.optimizer.scale_loss(1.0)
            sums = [sum_gradients(share, total, self._weights(), scale) for share in shares]
            loss, *gradients = map(tf.add_n, zip(*sums, strict=True))
            update(gradients)
            losses.append(loss)
        return losses[0]

    def _evaluate_share(self, shares: list[Tensors], total: int) -> tf.Tensor:
        return tf.add_n([self._loss(share, total, self._weights()) for share in shares])

    def _weights(self) -> list[tf.Tensor]:
        """The weights that shared code takes as arguments. Any other code reads its own."""
        return [tf.convert_to_tensor(variable.value) for variable in self._replaced]

    def _standing_in(self, weights: list[tf.Tensor]) -> AbstractContextManager[Any]:
        return keras.StatelessScope(list(zip(self._replaced, weights, strict=True))) if weights else nullcontext()

    def _sum_loss(self, share: Tensors, total: int, weights: list[tf.Tensor]) -> tf.Tensor:
        loss = self.task.objectives[0].loss
        with self._standing_in(weights):
            return self._summed(lambda part: [tf.reduce_sum(loss(part, False)) / total], share, [()])[0]

    def _sum_gradients(
        self, objective: Objective, share: Tensors, total: int, weights: list[tf.Tensor], scale: Any
    ) -> list[tf.Tensor]:
        def loss_and_gradients(part: Tensors) -> list[tf.Tensor]:
            with tf.GradientTape() as tape:
                tape.watch(weights)
                loss = tf.reduce_sum(objective.loss(part, True)) / total
                scaled = loss * scale
            variables = [variable.value for variable in objective.variables]
            gradients = tape.gradient(scaled, variables, unconnected_gradients="zero")
            return [loss, *map(tf.convert_to_tensor, gradients)]

        with self._standing_in(weights):
            return self._summed(loss_and_gradients, share, [(), *(variable.shape for variable in objective.variables)])

    def _summed(self, work: Callable[[Tensors], list[tf.Tensor]], share: Tensors, shapes: list[Any]) -> list[tf.Tensor]:
        """Add up `work` over micro-batches, one at a time so that only one is in memory."""
        if _examples(share) <= self.task.execution.micro_batch:
            return work(share)
        size = micro_batch_size(_examples(share), self.task.execution.micro_batch)
        parts = {name: tf.reshape(values, (-1, size, *values.shape[1:])) for name, values in share.items()}

        def add(index: tf.Tensor, sums: list[tf.Tensor]) -> tuple[tf.Tensor, list[tf.Tensor]]:
            terms = work({name: values[index] for name, values in parts.items()})
            return index + 1, [total + term for total, term in zip(sums, terms, strict=True)]

        start = (0, [tf.zeros(shape) for shape in shapes])
        return tf.while_loop(lambda index, _: index < _examples(parts), add, start, parallel_iterations=1)[1]
