"""Training in half precision, with float32 weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import keras

from nilm_tf.training.task import Plan, Task


@contextmanager
def layers_in(mixed_precision: bool) -> Iterator[None]:
    """Set the precision of the layers made inside, and put the caller's back afterwards."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy("mixed_float16" if mixed_precision else "float32")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


def guarded(plan: Plan) -> Plan:
    """Make a plan of half-precision networks safe: scale its losses, and keep watts in float32.

    Half precision rounds 3 kW to 2 W and ends at 65 kW, so the layers that read the mains or give the output avoid it.
    """
    for network in (scaled.network for scaled in plan.networks):
        ends = {id(tensor) for tensor in (*network.inputs, *network.outputs)}
        for layer in network.layers:
            if ends & set(map(id, keras.tree.flatten([layer.input, layer.output]))):
                layer.dtype_policy = "float32"
    return replace(plan, stages=[[_with_loss_scaling(task) for task in stage] for stage in plan.stages])


def _with_loss_scaling(task: Task) -> Task:
    scaling = keras.optimizers.LossScaleOptimizer
    return replace(task, objectives=[replace(each, optimizer=scaling(each.optimizer)) for each in task.objectives])
