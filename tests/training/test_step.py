"""The gradient step, against gradient descent written out in NumPy."""

import keras
import numpy as np
import pytest

from nilm_tf.models import Execution
from nilm_tf.training.losses import squared_error
from nilm_tf.training.step import available_devices
from nilm_tf.training.task import Objective, Task


def regression(seed, micro_batch, kind="", loss_scale=None, xla=False):
    rng = np.random.default_rng(seed)
    inputs, target, kernel = (rng.normal(size=shape).astype(np.float32) for shape in [(12, 3), (12, 1), (3, 1)])
    target[5] = np.nan
    network = keras.Sequential([keras.Input((3,)), keras.layers.Dense(1, use_bias=False)])
    network.set_weights([kernel])
    optimizer = keras.optimizers.SGD(0.1)
    objective = Objective(
        lambda batch, training: squared_error(batch["target"], network(batch["mains"])),
        network.trainable_variables,
        keras.optimizers.LossScaleOptimizer(optimizer, loss_scale) if loss_scale else optimizer,
    )
    batch = {"mains": inputs, "target": target}
    task = Task(
        "test", [objective], network.variables, lambda _: batch, 1, 1, Execution(micro_batch, xla=xla), kind=kind
    )
    errors = np.nan_to_num(inputs @ kernel - target)
    return task, np.mean(errors**2), kernel - 0.1 * 2 * inputs.T @ errors / 12


def check_one_step(devices, task, loss, kernel):
    step = devices.step(task)
    assert step.evaluate(task.batch(0)) == pytest.approx(loss, rel=1e-5)
    assert step.train(next(step.batches(0))) == pytest.approx(loss, rel=1e-5)
    np.testing.assert_allclose(task.variables[0].numpy(), kernel, atol=1e-6)


@pytest.mark.parametrize("micro_batch", [12, 5, 1])
def test_micro_batches_equal_the_whole_batch(micro_batch):
    check_one_step(available_devices(), *regression(0, micro_batch))


def test_lanes_of_compiled_micro_batches_equal_the_whole_batch(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 3)
    check_one_step(available_devices(), *regression(0, 1, xla=True))


def test_loss_scaling_changes_no_update():
    check_one_step(available_devices(), *regression(0, 4, loss_scale=1024.0))


def test_a_step_that_overflows_is_skipped_and_halves_the_scale():
    task, loss, _ = regression(0, 4, loss_scale=2.0**127)
    task.batch(0)["mains"][0] *= 1000
    step, before = available_devices().step(task), np.array(task.variables[0].numpy())
    assert loss < step.train(next(step.batches(0))) < np.inf
    np.testing.assert_array_equal(task.variables[0].numpy(), before)
    assert task.objectives[0].optimizer.dynamic_scale.numpy() == 2.0**126


def test_tasks_that_share_compiled_code_keep_their_own_weights():
    devices = available_devices()
    for seed in range(2):
        check_one_step(devices, *regression(seed, 4, kind="regression"))
