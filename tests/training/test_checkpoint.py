"""Interrupted runs. Killed processes are in `test_distribution.py`."""

import signal
from itertools import count

import numpy as np
import pytest

import nilm_tf
from nilm_tf import NilmError
from nilm_tf.training.checkpoint import Checkpoint
from nilm_tf.training.run import Run
from tests import tiny

pytestmark = pytest.mark.usefixtures("own_models")


@pytest.fixture
def path(tmp_path, caplog):
    caplog.set_level("INFO", "nilm_tf")
    return tmp_path / "home.keras"


def fit(path, name="own_window", house=2, steps=tiny.STEPS, **options):
    return tiny.model(name, **options).fit(tiny.homes()[house], steps=steps, save_to=path)


def during(step, action, work):
    """Do `action` in the middle of the `step`th step of `work`."""
    advance, steps = Run.advance, count(1)

    def advance_and_act(run):
        if next(steps) == step:
            action()
        advance(run)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Run, "advance", advance_and_act)
        return work()


def interrupt(path, step=3, **options):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job ignores Ctrl-C.
    try:
        with pytest.raises(KeyboardInterrupt):
            during(step, lambda: signal.raise_signal(signal.SIGINT), lambda: fit(path, **options))
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert not path.exists()
    [checkpoint] = path.with_name("home.keras.checkpoint").iterdir()
    return checkpoint


@pytest.mark.parametrize(("name", "step", "resumes"), [("gated", 4, 4), ("acgan", 7, 3)])
def test_ctrl_c_resumes_to_identical_weights(path, fitted, caplog, name, step, resumes):
    interrupt(path, step, name=name)
    model = fit(path, name)
    assert f"Resuming from step {resumes}" in caplog.text
    np.testing.assert_array_equal(tiny.weights(model), tiny.weights(fitted(name)))
    assert model.card.history == fitted(name).card.history
    assert list(path.parent.iterdir()) == [path]


def test_ctrl_c_between_two_networks_of_a_round(path):
    both = {"appliances": ["kettle", "fridge"], "name": "own_point"}
    interrupt(path, 5, **both)
    np.testing.assert_array_equal(tiny.weights(fit(path, **both)), tiny.weights(fit(None, **both)))


def test_other_settings_or_data_never_resume_and_the_checkpoint_is_pointed_out(path, caplog):
    checkpoint = interrupt(path)
    faster = tiny.recipe("own_window", learning_rate=0.01)
    for change in [{"seed": 1}, {"house": 1}, {"steps": 5}, {"recipe": faster}, {"appliances": ["kettle"]}]:
        caplog.clear()
        fit(path, **change)
        assert "Resuming" not in caplog.text
        assert "1 unfinished run(s) with other data or settings" in caplog.text
    assert checkpoint.exists()


def test_a_damaged_checkpoint_and_a_half_written_one_are_not_taken(path, fitted, caplog):
    checkpoint = interrupt(path)
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    (checkpoint.parent / ".partial-killed").mkdir()
    np.testing.assert_array_equal(tiny.weights(fit(path)), tiny.weights(fitted("own_window")))
    assert "is damaged" in caplog.text
    assert list(path.parent.iterdir()) == [path]


def test_a_full_disk_costs_neither_the_run_nor_the_last_checkpoint(path, fitted, caplog, full_disk, monkeypatch):
    checkpoint = interrupt(path, 2)
    saved, model = checkpoint.read_bytes(), tiny.model("own_window")
    monkeypatch.setattr(Checkpoint, "is_due", lambda _: True)
    with pytest.raises(NilmError, match=r"Cannot write .*home\.keras:"), full_disk(1000):
        model.fit(tiny.homes()[2], steps=tiny.STEPS, save_to=path)
    assert "No new checkpoint was saved" in caplog.text
    assert {file: file.read_bytes() for file in path.parent.rglob("*") if file.is_file()} == {checkpoint: saved}
    np.testing.assert_array_equal(tiny.weights(model), tiny.weights(fitted("own_window")))


def test_two_jobs_can_share_a_folder_but_not_a_file(path):
    def second_jobs():
        with pytest.raises(NilmError, match=r"Another job is training .*home\.keras\. Wait"):
            fit(path, seed=1)
        fit(path.with_name("other.keras"), seed=1)

    during(2, second_jobs, lambda: fit(path))
    seeds = {file.name: nilm_tf.load(file).card.provenance["seed"] for file in path.parent.iterdir()}
    assert seeds == {"home.keras": 0, "other.keras": 1}
