"""Runs exports as their users would, without nilm_tf: runtime.py FORMAT FOLDER. It pickles what they give."""

import json
import pickle
import sys
from pathlib import Path

import numpy as np


def savedmodel(path):
    import tensorflow as tf

    loaded = tf.saved_model.load(str(path))
    described = loaded.describe()
    facts = json.loads((path / "assets.extra" / "nilm_tf.json").read_text())
    assert facts["period"] == described["period"]
    assert facts["appliances"] == [name.decode() for name in described["appliances"].numpy()]
    assert set(loaded.signatures["serving_default"].structured_outputs) == set(facts["appliances"])
    return facts, loaded.serve  # The loaded object itself is dropped, as in `load(path).serve(watts)`.


def litert(path):
    from ai_edge_litert.interpreter import Interpreter
    from ai_edge_litert.schema_py_generated import Model

    content = Model.GetRootAs(path.read_bytes())
    assert not any(content.OperatorCodes(code).CustomCode() for code in range(content.OperatorCodesLength()))
    run = Interpreter(str(path)).get_signature_runner()
    return json.loads(content.Description()), lambda watts: run(watts=watts)


def onnx(path):
    import onnxruntime

    session = onnxruntime.InferenceSession(path)
    facts = json.loads(session.get_modelmeta().custom_metadata_map["nilm_tf"])
    names = facts["appliances"]
    return facts, lambda watts: dict(zip(names, session.run(names, {"watts": watts}), strict=True))


if __name__ == "__main__":
    format, folder = sys.argv[1], Path(sys.argv[2])
    results = {}
    for path in (folder / "models").iterdir():
        facts, serve = globals()[format](path)
        inputs = np.load(folder / "inputs.npz").items()
        results[path.stem] = facts, {case: {k: np.array(v) for k, v in serve(watts).items()} for case, watts in inputs}
    assert "nilm_tf" not in sys.modules and (format == "savedmodel" or "tensorflow" not in sys.modules)
    (folder / "results.pickle").write_bytes(pickle.dumps(results))
