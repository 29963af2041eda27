"""The gradient step on JAX, for one device."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, count
from typing import Any

import jax
import keras
from jax import numpy as jnp

from nilm_tf.data.batches import Batch
from nilm_tf.training.step import micro_batch_size
from nilm_tf.training.task import Objective, Task

Arrays = list[jax.Array]


class JaxStep:
    """The batch runs in micro-batches, and their gradients are averaged."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.state = task.state
        self._train = jax.jit(self._next_state)
        self._evaluate = jax.jit(self._mean_loss)

    def batches(self, first: int) -> Iterator[Batch]:
        return map(self.task.batch, count(first))

    def train(self, batch: Batch) -> float:
        loss, values = self._train([variable.value for variable in self.state], batch)
        for variable, value in zip(self.state, values, strict=True):
            variable.assign(value)
        return float(loss)

    def evaluate(self, batch: Batch) -> float:
        return float(self._evaluate([variable.value for variable in self.state], batch))

    def _parts(self, batch: Batch) -> Batch:
        size = micro_batch_size(len(next(iter(batch.values()))), self.task.execution.micro_batch)
        return {name: values.reshape(-1, size, *values.shape[1:]) for name, values in batch.items()}

    def _scope(self, values: Arrays) -> keras.StatelessScope:
        return keras.StatelessScope(list(zip(self.state, values, strict=True)))

    def _mean_loss(self, values: Arrays, batch: Batch) -> jax.Array:
        with self._scope(values):
            return jax.lax.map(lambda part: self.task.objectives[0].loss(part, False), self._parts(batch)).mean()

    def _next_state(self, values: Arrays, batch: Batch) -> tuple[jax.Array, Arrays]:
        losses = []
        for objective in self.task.objectives:
            values, loss, gradients = self._gradients(objective, values, self._parts(batch))
            values = self._updated(objective, values, gradients)
            losses.append(loss)
        return losses[0], values

    def _updated(self, objective: Objective, values: Arrays, gradients: Arrays) -> Arrays:
        current = dict(zip(map(id, self.state), values, strict=True))
        groups = (objective.optimizer.variables, objective.variables)
        slots, weights = ([current[id(variable)] for variable in group] for group in groups)
        weights, slots = objective.optimizer.stateless_apply(slots, gradients, weights)
        current.update(zip(map(id, chain(*groups)), [*slots, *weights], strict=True))
        return [current[id(variable)] for variable in self.state]

    def _gradients(self, objective: Objective, values: Arrays, parts: Batch) -> tuple[Arrays, jax.Array, Arrays]:
        places = {id(variable): place for place, variable in enumerate(self.state)}
        moved = [places[id(variable)] for variable in objective.variables]
        passes = len(next(iter(parts.values())))

        def loss_of(values: Arrays, part: Batch) -> tuple[jax.Array, tuple[jax.Array, Arrays]]:
            with self._scope(values) as scope:
                loss = objective.loss(part, True).mean() / passes
                scaled = objective.optimizer.scale_loss(loss)
            return scaled, (loss, [scope.get_current_value(variable) for variable in self.state])

        def add(carried: tuple[Arrays, Arrays], part: Batch) -> tuple[tuple[Arrays, Arrays], jax.Array]:
            values, sums = carried
            (_, (loss, values)), gradients = jax.value_and_grad(loss_of, has_aux=True, allow_int=True)(values, part)
            return (values, [total + gradients[place] for total, place in zip(sums, moved, strict=True)]), loss

        (values, gradients), losses = jax.lax.scan(add, (values, [jnp.zeros_like(values[at]) for at in moved]), parts)
        return values, losses.sum(), gradients


class JaxDevice:
    """JAX's default device."""

    is_chief = True
    replicas = 1

    def scope(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def share_statistics(self, network: keras.Model) -> None:
        """One device sees the whole batch already."""

    def step(self, task: Task) -> JaxStep:
        return JaxStep(task)

    def mean(self, value: float) -> float:
        return value
