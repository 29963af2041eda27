"""A training process for the tests of distribution: `python -m tests.training.worker FOLDER SCENE...`."""

import json
import logging
import os
import signal
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import tensorflow as tf

from nilm_tf import NilmError, models
from nilm_tf.training.checkpoint import Checkpoint
from nilm_tf.training.run import Run
from tests import tiny

RANK = json.loads(os.environ.get("TF_CONFIG", '{"task": {"index": 0}}'))["task"]["index"]
KILLED_AFTER = 3


def every_model(folder):
    own = folder / f"worker_{RANK}"
    own.mkdir()
    for name in tiny.NAMES:
        model = tiny.model(name).fit(tiny.homes()[2], steps=tiny.STEPS, save_to=own / f"{name}.keras")
        np.save(own / f"{name}.npy", tiny.weights(model))
        if name == "gated":
            np.save(own / "watts.npy", model.predict(tiny.homes()[1]))


def half_precision(folder):
    model = tiny.model("own_window", mixed_precision=True).fit(tiny.homes()[2], steps=20)
    np.save(folder / f"worker_{RANK}" / "half.npy", tiny.weights(model))


def stopping(folder):
    # Without learning, the second epoch is no better than the first.
    stale = tiny.model("own_window", recipe=tiny.recipe("own_window", learning_rate=0.0, patience=2))
    timed = tiny.model("own_window", recipe=tiny.recipe("own_window", patience=10**6))
    fits = {"stale": stale.fit(tiny.homes()[2]), "timed": timed.fit(tiny.homes()[2], max_minutes=0.03)}
    facts = {name: model.card.provenance["steps"] for name, model in fits.items()}
    try:
        tiny.model("own_window", seed=RANK).fit(tiny.homes()[2], steps=1)
    except NilmError as error:
        facts["other seeds"] = str(error)
    (folder / f"stopping_{RANK}.json").write_text(json.dumps(facts))


def killed(folder):
    """The last worker dies in mid-run."""
    advance = Run.advance

    def advance_or_die(run):
        if run.progress.step == KILLED_AFTER and (RANK or "TF_CONFIG" not in os.environ):
            os.kill(os.getpid(), signal.SIGKILL)
        advance(run)

    Run.advance = advance_or_die
    resumed(folder)


def resumed(folder):
    Checkpoint.is_due = lambda _: True
    tiny.model("s2p").fit(tiny.homes()[2], steps=tiny.STEPS, save_to=folder / "resumed.keras")


def main(folder, *scenes):
    logging.getLogger("nilm_tf").addHandler(logging.StreamHandler())
    logging.getLogger("nilm_tf").setLevel(logging.INFO)
    for architecture in tiny.OWN:
        models.register(architecture)
    # One model is enough to show that XLA's code distributes, and compiling is most of the time here.
    for architecture in map(models.get, ("s2p_bahdanau", "s2s_self_attention")):
        models.register(replace(architecture, execution=replace(architecture.execution, xla=False)))
    scope = nullcontext()
    if scenes[0] == "two_devices":
        halves = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], halves)
        scope, scenes = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]).scope(), scenes[1:]
    with scope:
        for scene in scenes:
            globals()[scene](Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
