"""Export as an ONNX file of standard operators."""

from functools import partial
from typing import Any

import onnx
import onnxruntime
import tf2onnx
from onnxruntime.capi import onnxruntime_pybind11_state as runtime

from nilm_tf.data.house import Watts
from nilm_tf.disaggregator import Disaggregator
from nilm_tf.export.converted import Unconvertible, write_converted
from nilm_tf.export.graph import INPUT
from nilm_tf.files import PathLike

OPSET = 17


def write(model: Disaggregator, path: PathLike, facts: str) -> None:
    write_converted(model, path, "ONNX", ".onnx", partial(_convert, facts=facts), _run)


def _convert(serve: Any, facts: str) -> bytes:
    content, _ = tf2onnx.convert.from_function(serve, [INPUT], opset=OPSET)
    try:
        onnx.checker.check_model(content)
    except onnx.checker.ValidationError as error:
        raise Unconvertible(f"it needs more than the standard operators ({str(error).splitlines()[0]})") from error
    for value in (*content.graph.input, *content.graph.output):
        for dimension, name in zip(value.type.tensor_type.shape.dim, ("batch", "time"), strict=True):
            dimension.dim_param = name
    onnx.helper.set_model_props(content, {"nilm_tf": facts})
    return content.SerializeToString()


def _run(content: bytes, watts: Watts) -> dict[str, Watts]:
    try:
        session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
        names = [output.name for output in session.get_outputs()]
        return dict(zip(names, session.run(names, {INPUT.name: watts}), strict=True))
    except (runtime.Fail, runtime.InvalidGraph, runtime.InvalidArgument, runtime.NotImplemented) as error:
        raise Unconvertible(f"ONNX Runtime cannot run it ({error})") from error
