from importlib import metadata
from types import SimpleNamespace

import pandas as pd

import nilm_tf
from nilm_tf import NilmError
from nilm_tf.compatibility import check_libraries


def test_only_numpy_1_with_tensorflow_2_22_is_refused(monkeypatch):
    def refused(numpy, tensorflow, backend="tensorflow"):
        monkeypatch.setenv("KERAS_BACKEND", backend)
        monkeypatch.setattr(metadata, "version", lambda name: numpy)
        monkeypatch.setattr(metadata, "distributions", lambda name: [SimpleNamespace(version=tensorflow)])
        try:
            check_libraries()
        except NilmError as error:
            return "tensorflow<2.22" in str(error)
        return False

    assert refused("1.26.4", "2.22.1")
    assert not refused("1.26.4", "2.21.0")
    assert not refused("2.4.0", "2.22.1")
    assert not refused("1.26.4", "2.22.1", backend="jax")


def test_checkpoints_and_models_save_beside_this_numpy(tmp_path, monkeypatch):
    monkeypatch.setattr("nilm_tf.training.checkpoint.INTERVAL_SECONDS", 0)
    house = nilm_tf.simulate(1, days=1, period=60)[1]
    model = nilm_tf.Disaggregator("s2p", ["fridge"], sizes={"window": 9, "dense_units": 4})
    model.fit(house, steps=2, save_to=tmp_path / "model.keras")
    pd.testing.assert_frame_equal(nilm_tf.load(tmp_path / "model.keras").predict(house), model.predict(house))
