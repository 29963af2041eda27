"""The gradient step on TensorFlow. One device, several, and several machines all run it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import tensorflow as tf

from nilm_tf.data.batches import Batch
from nilm_tf.training.pipeline import dataset
from nilm_tf.training.step import micro_batch_size
from nilm_tf.training.task import Objective, Task

Tensors = dict[str, tf.Tensor]

# Past this, Adam's many passes over the weights cost more than compiling them into one.
_FUSED_UPDATE_WEIGHTS = 2_000_000


def _examples(batch: Tensors) -> int:
    return int(next(iter(batch.values())).shape[0])


class TensorFlowStep:
    """Each replica takes its share of the global batch, in micro-batches, and the gradients add up."""

    def __init__(self, task: Task, strategy: tf.distribute.Strategy) -> None:
        self.task = task
        self.strategy = strategy
        compiled = partial(tf.function, jit_compile=task.execution.xla, autograph=False)
        self._gradients = [compiled(partial(self._sum_gradients, objective)) for objective in task.objectives]
        self._updates = [self._update(objective) for objective in task.objectives]
        self._train = tf.function(partial(self._on_replicas, self._train_share), autograph=False)
        self._evaluate = tf.function(partial(self._on_replicas, compiled(self._evaluate_share)), autograph=False)

    def batches(self, first: int) -> Iterator[Tensors]:
        return iter(dataset(self.task.batch, first))

    def train(self, batch: Tensors) -> float:
        return float(self._train(batch))

    def evaluate(self, batch: Batch) -> float:
        return float(self._evaluate(batch))

    def _update(self, objective: Objective) -> Callable[[list[tf.Tensor]], None]:
        def update(gradients: list[tf.Tensor]) -> None:
            # Keras sums the replicas' gradients here.
            objective.optimizer.apply(gradients, objective.variables)

        large = sum(tf.TensorShape(variable.shape).num_elements() for variable in objective.variables)
        fused = large > _FUSED_UPDATE_WEIGHTS and self.strategy.num_replicas_in_sync == 1
        return tf.function(update, jit_compile=True, autograph=False) if fused else update

    def _on_replicas(self, work: Callable[[Tensors, int], tf.Tensor], batch: Tensors) -> tf.Tensor:
        shares = self.strategy.experimental_distribute_values_from_function(
            lambda replica: {
                name: values[replica.replica_id_in_sync_group :: replica.num_replicas_in_sync]
                for name, values in batch.items()
            }
        )
        return self.strategy.reduce("SUM", self.strategy.run(work, (shares, _examples(batch))), axis=None)

    def _train_share(self, share: Tensors, total: int) -> tf.Tensor:
        losses = []
        for sum_gradients, update in zip(self._gradients, self._updates, strict=True):
            loss, *gradients = sum_gradients(share, total)
            update(gradients)
            losses.append(loss)
        return losses[0]

    def _evaluate_share(self, share: Tensors, total: int) -> tf.Tensor:
        loss = self.task.objectives[0].loss
        return self._summed(lambda part: [tf.reduce_sum(loss(part, False)) / total], share, [()])[0]

    def _sum_gradients(self, objective: Objective, share: Tensors, total: int) -> list[tf.Tensor]:
        def loss_and_gradients(part: Tensors) -> list[tf.Tensor]:
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(objective.loss(part, True)) / total
            variables = [variable.value for variable in objective.variables]
            return [loss, *tape.gradient(loss, variables, unconnected_gradients="zero")]

        return self._summed(loss_and_gradients, share, [(), *(variable.shape for variable in objective.variables)])

    def _summed(self, work: Callable[[Tensors], list[tf.Tensor]], share: Tensors, shapes: list[Any]) -> list[tf.Tensor]:
        """Add up `work` over micro-batches, one at a time so that only one is in memory."""
        size = micro_batch_size(_examples(share), self.task.execution.micro_batch)
        if size == _examples(share):
            return work(share)
        parts = {name: tf.reshape(values, (-1, size, *values.shape[1:])) for name, values in share.items()}

        def add(index: tf.Tensor, sums: list[tf.Tensor]) -> tuple[tf.Tensor, list[tf.Tensor]]:
            terms = work({name: values[index] for name, values in parts.items()})
            return index + 1, [total + term for total, term in zip(sums, terms, strict=True)]

        start = (0, [tf.zeros(shape) for shape in shapes])
        return tf.while_loop(lambda index, _: index < _examples(parts), add, start, parallel_iterations=1)[1]
