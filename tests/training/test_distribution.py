"""Two devices in one process, and two processes on loopback, against one device."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

import nilm_tf
from tests import tiny

pytest.importorskip("tensorflow")
pytestmark = pytest.mark.usefixtures("own_models")

# Four steps move a weight by about 1e-3 or more. Adam magnifies the rounding of gradients that are nearly zero.
TOLERANCE = {"atol": 6e-5, "rtol": 1e-4}


def free_addresses(count):
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [f"127.0.0.1:{server.getsockname()[1]}" for server in servers]


def run_workers(count, folder, *scenes):
    """Each worker's exit status and log."""
    usual = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    cluster, workers = {"worker": free_addresses(count)}, []
    with ExitStack() as stack:
        for index in range(count):
            config = {"TF_CONFIG": json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})}
            workers.append(
                subprocess.Popen(
                    [sys.executable, "-m", "tests.training.worker", folder, *scenes],
                    cwd=Path(__file__).parents[2],
                    env={**usual, "CUDA_VISIBLE_DEVICES": "", **(config if count > 1 else {})},
                    stderr=stack.enter_context((folder / f"{index}.log").open("w")),
                )
            )
            stack.callback(workers[-1].kill)
        return [(worker.wait(900), (folder / f"{index}.log").read_text()) for index, worker in enumerate(workers)]


@pytest.fixture(scope="module")
def two_devices(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two_devices")
    [(status, log)] = run_workers(1, folder, "two_devices", "every_model", "half_precision", "killed")
    assert status == -signal.SIGKILL, log
    return folder


@pytest.fixture(scope="module")
def two_workers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two_workers")
    _, (status, log) = run_workers(2, folder, "every_model", "half_precision", "stopping", "killed")
    assert status == -signal.SIGKILL, log
    return folder


@pytest.fixture(params=["two_devices", "two_workers"])
def folder(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def half_precision():
    return tiny.model("own_window", mixed_precision=True).fit(tiny.homes()[2], steps=20)


@pytest.mark.parametrize("name", tiny.NAMES)
def test_weights_match_one_device(folder, fitted, name):
    model = nilm_tf.load(folder / "worker_0" / f"{name}.keras")
    assert model.card.provenance["devices"] == 2
    np.testing.assert_allclose(tiny.weights(model), tiny.weights(fitted(name)), **TOLERANCE)
    np.testing.assert_allclose(model.history["loss"], fitted(name).history["loss"], rtol=1e-3)
    for worker in folder.glob("worker_*"):
        np.testing.assert_array_equal(np.load(worker / f"{name}.npy"), tiny.weights(model))


def test_another_process_gets_the_watts_that_the_workers_did(folder):
    watts = nilm_tf.load(folder / "worker_0" / "gated.keras").predict(tiny.homes()[1])
    for worker in folder.glob("worker_*"):
        np.testing.assert_array_equal(np.load(worker / "watts.npy"), watts)


def test_replicas_skip_the_same_overflowing_steps(folder, half_precision):
    weights = [np.load(worker / "half.npy") for worker in folder.glob("worker_*")]
    np.testing.assert_array_equal(weights[0], weights[-1])
    np.testing.assert_allclose(weights[0], tiny.weights(half_precision), atol=3e-3)


def test_only_the_chief_writes(two_workers):
    assert {path.suffix for path in (two_workers / "worker_0").iterdir()} == {".keras", ".npy"}
    assert {path.suffix for path in (two_workers / "worker_1").iterdir()} == {".npy"}


def test_workers_stop_together_and_refuse_to_differ(two_workers):
    first, second = (json.loads((two_workers / f"stopping_{rank}.json").read_text()) for rank in range(2))
    assert first == second
    assert first["stale"] == [6]  # Epochs of two steps: the best, and two that are no better.
    assert "different data, settings" in first["other seeds"]


def test_a_restart_resumes_after_a_worker_is_killed(two_workers, fitted):
    assert "Another worker has stopped" in (two_workers / "0.log").read_text()
    assert not (two_workers / "resumed.keras").exists()
    for status, log in run_workers(2, two_workers, "resumed"):
        assert status == 0, log
        assert "Resuming from step 3" in log
    model = nilm_tf.load(two_workers / "resumed.keras")
    np.testing.assert_array_equal(tiny.weights(model), np.load(two_workers / "worker_0" / "s2p.npy"))
    assert not (two_workers / "resumed.keras.checkpoint").exists()


def test_a_killed_run_resumes_on_another_number_of_devices(two_devices, fitted, caplog):
    with caplog.at_level("INFO", "nilm_tf"):
        model = tiny.model("s2p").fit(tiny.homes()[2], steps=tiny.STEPS, save_to=two_devices / "resumed.keras")
    assert "Resuming from step 3" in caplog.text
    np.testing.assert_allclose(tiny.weights(model), tiny.weights(fitted("s2p")), **TOLERANCE)
