import pickle
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import nilm_tf
from nilm_tf import House, NilmError, models
from nilm_tf.card import ModelCard
from nilm_tf.cli.app import main
from nilm_tf.data.scaling import Scaling
from nilm_tf.export import FORMATS, graph, savedmodel
from nilm_tf.models.scaled_network import ScaledNetwork
from tests.tiny import SIZES
from tests.untrained import rough_mains, untrained

APPLIANCES = {"gated": ("fridge", "Kühl schrank/2"), "autoencoder": ("fridge", "kettle")}
# Conversion is slow, so the converted formats get the model of each geometry that has the hardest layers.
EXPORTED = {"savedmodel": list(SIZES), "litert": ["gated", "s2p_bahdanau", "acgan"], "onnx": ["gated", "s2p", "acgan"]}
SUFFIXES = {"savedmodel": "", "litert": ".tflite", "onnx": ".onnx"}


def awkward_rows():
    rows = rough_mains(4 * 701).reshape(4, -1)
    rows[0, :3] = rows[0, 50:55] = rows[0, 100:106] = rows[0, 107:140] = rows[0, -2:] = np.nan
    rows[1, 30], rows[1, 40], rows[1, 50], rows[1, 60] = -500, np.inf, 0, -5
    rows[2, 20:22] = rows[2, 300:302] = rows[2, -1] = -300  # Together, just enough export to be a sunny day.
    rows[3, :3] = -300  # Too little, unless it is wrongly joined to the row before.
    return rows


INPUTS = {
    "one_sample": rough_mains(1)[None],
    "gap_free": rough_mains(2 * 131).reshape(2, -1),
    "awkward": awkward_rows(),
    "all_unknown": np.full((2, 5), np.nan, np.float32),
}


@pytest.fixture(autouse=True)
def without_xla(monkeypatch):
    """Compiling `predict` would take longer than all else here."""
    for name in SIZES:
        plain = replace(models.get(name), execution=models.Execution())
        monkeypatch.setitem(models.registry._ARCHITECTURES, name, plain)


def model(name):
    return untrained(name, APPLIANCES.get(name, ("fridge",)))


@cache
def predicted(name, case):
    return [model(name).predict(House(pd.Timestamp("2026-01-15"), 30, row)) for row in INPUTS[case]]


def needs(format):
    for package in FORMATS[format]:
        pytest.importorskip(package)


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_equals_predict_in_its_own_runtime(format, tmp_path):
    needs(format)
    np.savez(tmp_path / "inputs.npz", **INPUTS)
    for name in EXPORTED[format]:
        model(name).export(tmp_path / "models" / f"{name}{SUFFIXES[format]}", format)
    subprocess.run([sys.executable, Path(__file__).with_name("runtime.py"), format, tmp_path], check=True)
    results = pickle.loads((tmp_path / "results.pickle").read_bytes())

    assert sorted(results) == sorted(EXPORTED[format])
    for name, (facts, cases) in results.items():
        appliances = model(name).card.appliances
        assert (facts["model"], facts["period"], facts["appliances"]) == (name, 30, appliances)
        assert predicted(name, "gap_free")[0]["fridge"].std() > 1
        for case in INPUTS:
            assert sorted(cases[case]) == sorted(appliances)
            for appliance, watts in cases[case].items():
                expected = np.stack([frame[appliance] for frame in predicted(name, case)])
                np.testing.assert_allclose(watts, expected, rtol=1e-4, atol=0.05, err_msg=f"{name} {case}")


def test_a_large_model_keeps_its_weights_as_variables(tmp_path, monkeypatch):
    monkeypatch.setattr(savedmodel, "_MOST_CONSTANT_BYTES", 0)
    model("s2p").export(tmp_path / "large")
    loaded = tf.saved_model.load(str(tmp_path / "large"))
    assert len(loaded.variables) == len(model("s2p").networks[0].network.weights)
    watts = loaded.serve(INPUTS["gap_free"])["fridge"][0]
    np.testing.assert_allclose(watts, predicted("s2p", "gap_free")[0]["fridge"], atol=0.05)


def test_a_visible_gpu_leaves_no_cudnn_operation(monkeypatch):
    monkeypatch.setattr("keras.src.backend.tensorflow.rnn._is_gpu_available", lambda: True)
    serve = tf.function(graph.serving_function(model("s2p_bahdanau").estimator), autograph=False)
    assert "Cudnn" not in str(serve.get_concrete_function(graph.INPUT).graph.as_graph_def())


@pytest.mark.parametrize("format", ["litert", "onnx"])
def test_a_model_that_needs_other_operators_is_refused(format, tmp_path, monkeypatch):
    needs(format)
    network = keras.Sequential([keras.Input((None, 1)), keras.layers.Lambda(tf.math.digamma)])
    exotic = models.Architecture("exotic", lambda: network, models.AnyLength(lambda sizes: (0, 1)))
    monkeypatch.setitem(models.registry._ARCHITECTURES, "exotic", exotic)
    card = ModelCard("exotic", 30, 30, ["fridge"], {}, {})
    fitted = nilm_tf.Disaggregator.from_networks(card, [ScaledNetwork(("fridge",), network, {}, Scaling())])
    with pytest.raises(NilmError, match=r"exotic cannot be exported.*Digamma.*savedmodel"):
        fitted.export(tmp_path / "exotic", format)
    assert not list(tmp_path.iterdir())


def test_only_an_earlier_export_is_replaced(tmp_path, capsys):
    model("s2p").save(tmp_path / "home.keras")
    command = ["export", str(tmp_path / "home.keras"), "--format", "savedmodel", "--out", str(tmp_path / "served")]

    def status(arguments):
        with pytest.raises(SystemExit) as ending:
            main(arguments)
        return ending.value.code

    assert status(command) == status(command) == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home.keras", "served"]
    notes = tmp_path / "served" / "assets" / "notes.txt"
    notes.write_text("mine")
    assert status(command) == status([*command[:-1], str(tmp_path)]) == status([*command[:-1], command[1]]) == 2
    assert notes.read_text() == "mine"
    assert "Name a new folder" in capsys.readouterr().err


def test_a_file_of_another_kind_is_not_replaced(tmp_path):
    needs("onnx")
    (tmp_path / "home.keras").write_text("mine")
    with pytest.raises(NilmError, match=r"not a \.onnx file"):
        model("gated").export(tmp_path / "home.keras", "onnx")
    assert (tmp_path / "home.keras").read_text() == "mine"


def test_an_unknown_format_or_a_missing_extra_is_named(tmp_path, monkeypatch):
    with pytest.raises(NilmError, match="savedmodel, litert, onnx"):
        model("gated").export(tmp_path / "x", "coreml")
    monkeypatch.setitem(sys.modules, "tf2onnx", None)
    with pytest.raises(NilmError, match="the extra `onnx`"):
        model("gated").export(tmp_path / "x", "onnx")


def test_a_savedmodel_on_a_full_disk(tmp_path, full_disk):
    model = untrained("s2p")
    with full_disk(1000), pytest.raises(NilmError, match=r"Cannot write .*too large"):
        model.export(tmp_path / "served")
    assert not list(tmp_path.iterdir())
