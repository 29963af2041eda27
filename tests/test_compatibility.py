from importlib import metadata
from types import SimpleNamespace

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
