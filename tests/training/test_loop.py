"""Epochs, early stopping and time limits, with a scripted step and a clock that only it moves."""

import time
from itertools import count

import keras
import pytest

from nilm_tf import NilmError
from nilm_tf.models import Execution
from nilm_tf.training.loop import Limits, TrainingLoop
from nilm_tf.training.task import Plan, Task


class Scripted:
    """Devices whose step adds 1 to the only weight, and whose validation loss is `curve(weight)`."""

    is_chief, replicas = True, 1

    def __init__(self, monkeypatch, curve=lambda weight: -weight, loss=1.0):
        self.now, self.curve, self.loss = 0.0, curve, loss
        monkeypatch.setattr(time, "monotonic", lambda: self.now)

    def mean(self, value):
        return value

    def step(self, task):
        devices, [weight] = self, task.variables

        class Step:
            batches = staticmethod(count)

            def train(self, batch):
                devices.now += 0.1 if batch else 1.0
                weight.assign(batch + 1.0)
                return devices.loss

            def evaluate(self, batch):
                devices.now += 0.5
                return devices.curve(float(weight.numpy()))

        return Step()


def task(steps=1000, epoch_steps=10, **options):
    options = {"validation": lambda: [{}], **options}
    return Task("test", [], [keras.Variable(0.0)], None, steps, epoch_steps, Execution(), **options)


def run(devices, *stages, steps=None, seconds=None):
    return TrainingLoop(Plan([], stages, 1), devices, Limits(steps, seconds, began=0.0)).run()


def test_it_stops_after_the_patience_and_restores_the_best_weights(monkeypatch):
    losses = {10: 5, 20: 6, 30: 3, 40: 4, 50: 3, 60: 9}
    only = task(patience=3)
    outcome = run(Scripted(monkeypatch, losses.get), [only])
    assert outcome.steps == [60]
    assert [row["validation_loss"] for row in outcome.history] == list(losses.values())
    assert only.variables[0].numpy() == 30


def test_a_last_part_of_an_epoch_can_be_the_best(monkeypatch):
    only = task(patience=3)
    outcome = run(Scripted(monkeypatch), [only], steps=[25])
    assert [row["step"] for row in outcome.history] == [10, 20, 25]
    assert only.variables[0].numpy() == 25


def test_each_task_ends_at_its_own_length(monkeypatch):
    tasks = [task(steps=7), task(steps=12)]
    assert run(Scripted(monkeypatch), tasks).steps == [12]
    assert [each.variables[0].numpy() for each in tasks] == [7, 12]


def test_averaged_weights_come_from_the_end_of_the_run(monkeypatch):
    only = task(steps=400, validation=None, averaged=True)
    run(Scripted(monkeypatch), [only])
    assert only.variables[0].numpy() == pytest.approx(400 * 7 / 8, rel=0.01)


@pytest.mark.parametrize("seconds", [7, 9.5, 12.2, 13, 16, 19.7, 40])
def test_a_time_limit_is_kept_and_mostly_used(monkeypatch, seconds):
    tasks = [task(epoch_steps=30) for _ in range(3)]
    outcome = run(Scripted(monkeypatch), tasks, seconds=seconds)
    assert 0.7 * seconds < outcome.seconds <= seconds
    assert [each.variables[0].numpy() for each in tasks] == outcome.steps * 3


def test_stages_share_the_time(monkeypatch):
    outcome = run(Scripted(monkeypatch), [task(validation=None)], [task(validation=None)], seconds=40)
    assert outcome.steps == pytest.approx([191, 191], abs=2)


def test_a_limit_too_short_still_trains_every_network_and_says_so(monkeypatch, caplog):
    tasks = [task(), task()]
    assert run(Scripted(monkeypatch), tasks, seconds=0.01).steps == [1]
    assert [each.variables[0].numpy() for each in tasks] == [1, 1]
    assert "time for only 1 step" in caplog.text


def test_divergence_is_an_error(monkeypatch):
    with pytest.raises(NilmError, match="diverged at step 1"):
        run(Scripted(monkeypatch, loss=float("nan")), [task()])
