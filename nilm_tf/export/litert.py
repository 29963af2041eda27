"""Export as a LiteRT (TensorFlow Lite) file of built-in operators."""

import re
from functools import partial
from typing import Any

import flatbuffers
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.schema_py_generated import ModelT
from tensorflow.lite.python.convert_phase import ConverterError

from nilm_tf.data.house import Watts
from nilm_tf.disaggregator import Disaggregator
from nilm_tf.export.converted import Unconvertible, write_converted
from nilm_tf.files import PathLike


def write(model: Disaggregator, path: PathLike, facts: str) -> None:
    write_converted(model, path, "LiteRT", ".tflite", partial(_convert, facts=facts), _run)


def _convert(serve: Any, facts: str) -> bytes:
    converter = tf.lite.TFLiteConverter.from_concrete_functions([serve.get_concrete_function()], tf.Module())
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
    try:
        content = ModelT.InitFromPackedBuf(converter.convert())
    except ConverterError as error:
        operators = ", ".join(sorted(set(re.findall(r"'tf\.(\w+)' op", str(error))))) or "one of its layers"
        raise Unconvertible(f"there is no built-in operator for {operators}") from error
    content.description = facts
    builder = flatbuffers.Builder()
    builder.Finish(content.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _run(content: bytes, watts: Watts) -> dict[str, Watts]:
    try:
        return Interpreter(model_content=content).get_signature_runner()(watts=watts)
    except (RuntimeError, ValueError) as error:
        raise Unconvertible(f"the interpreter cannot run it ({error})") from error
