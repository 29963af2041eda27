import threading
import time
import zipfile
from types import SimpleNamespace

import pytest

from nilm_tf import NilmError, presets
from nilm_tf.cli import backend
from nilm_tf.cli.options import DataOptions

APPLIANCES = {"kettle", "microwave", "fridge", "dishwasher", "washing_machine"}


def source(action=lambda: None):
    """Its house is the request that it was read with."""
    return SimpleNamespace(path="meter.csv", read=lambda request, account: action() or request)


def test_data_is_read_while_the_model_loads(monkeypatch):
    reading = threading.Event()
    monkeypatch.setattr(backend, "load_quietly", lambda model: reading.wait(30))
    overlapped, [request] = backend.load_while_reading("uk", [source(reading.set)], DataOptions(), submeters=False)
    assert overlapped
    assert (request.period, request.appliances) == (30, set())


def test_a_model_that_was_zipped_again_is_loaded_first(tmp_path):
    path = tmp_path / "zipped.keras"
    with zipfile.ZipFile(presets.locate("uk")) as stored, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as copy:
        for name in stored.namelist():
            copy.writestr(name, stored.read(name))
    _, [request] = backend.load_while_reading(str(path), [source()], DataOptions(), submeters=True)
    assert (request.period, request.appliances) == (30, APPLIANCES)


def test_a_model_that_fails_to_load_stops_the_reading(monkeypatch):
    def refuse(model):
        raise NilmError("damaged")

    read = []
    monkeypatch.setattr(backend, "load_quietly", refuse)
    sources = [source(lambda: read.append(time.sleep(0.1)))] * 200
    with pytest.raises(NilmError, match="damaged"):
        backend.load_while_reading("uk", sources, DataOptions(), submeters=True)
    assert len(read) < 200
