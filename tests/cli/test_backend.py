import threading
import zipfile

from nilm_tf import presets
from nilm_tf.cli import backend

STATED = (30, ["kettle", "microwave", "fridge", "dishwasher", "washing_machine"])


def test_data_is_read_while_the_model_loads(monkeypatch):
    both = threading.Barrier(2, timeout=30)

    def meeting(result):
        both.wait()
        return result

    monkeypatch.setattr(backend, "load_quietly", meeting)
    assert backend.load_while_reading("uk", lambda *stated: meeting(stated)) == ("uk", STATED)


def test_a_model_that_was_zipped_again_is_loaded_first(tmp_path):
    path = tmp_path / "zipped.keras"
    with zipfile.ZipFile(presets.locate("uk")) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name))
    assert backend.load_while_reading(str(path), lambda *stated: stated)[1] == STATED
