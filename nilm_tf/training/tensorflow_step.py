"""The gradient step on TensorFlow. One device, several, and several machines all run it."""

from collections.abc import Callable, Iterator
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
    """Each replica takes its share of the global batch, in micro-batches, and the gradients add up."""

    def __init__(self, task: Task, strategy: tf.distribute.Strategy) -> None:
        self.task = task
        self.strategy = strategy
        self._replicas = strategy.num_replicas_in_sync
        # Replicas exchange batch statistics in mid-pass, which TensorFlow forbids inside a nested function or a loop.
        self._lockstep = self._replicas > 1 and any(variable.name == "moving_mean" for variable in task.variables)
        compiled = partial(tf.function, jit_compile=task.execution.xla, autograph=False)
        sums = [partial(self._sum_gradients, objective) for objective in task.objectives]
        self._gradients = sums if self._lockstep else [compiled(each) for each in sums]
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
        size = micro_batch_size(total, self.task.execution.micro_batch) if self._lockstep else total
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

    def _train_share(self, shares: list[Tensors], total: int) -> tf.Tensor:
        losses = []
        for sum_gradients, update in zip(self._gradients, self._updates, strict=True):
            loss, *gradients = map(tf.add_n, zip(*(sum_gradients(share, total) for share in shares), strict=True))
            update(gradients)
            losses.append(loss)
        return losses[0]

    def _evaluate_share(self, shares: list[Tensors], total: int) -> tf.Tensor:
        def mean_loss(part: Tensors) -> list[tf.Tensor]:
            return [tf.reduce_sum(self.task.objectives[0].loss(part, False)) / total]

        return tf.add_n([self._summed(mean_loss, share, [()])[0] for share in shares])

    def _sum_gradients(self, objective: Objective, share: Tensors, total: int) -> list[tf.Tensor]:
        def loss_and_gradients(part: Tensors) -> list[tf.Tensor]:
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(objective.loss(part, True)) / total
                scaled = objective.optimizer.scale_loss(loss)
            variables = [variable.value for variable in objective.variables]
            gradients = tape.gradient(scaled, variables, unconnected_gradients="zero")
            return [loss, *map(tf.convert_to_tensor, gradients)]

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
