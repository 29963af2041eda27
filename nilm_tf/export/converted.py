"""What the formats that are converted from TensorFlow have in common."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from nilm_tf.data.house import Watts
from nilm_tf.disaggregator import Disaggregator
from nilm_tf.errors import NilmError
from nilm_tf.export.graph import INPUT, serving_function, weight_bytes
from nilm_tf.files import PathLike, check_output, written_whole

_MOST_BYTES = 2_000_000_000


class Unconvertible(Exception):
    """The format lacks something that the model needs. The message says what."""


def write_converted(
    model: Disaggregator,
    path: PathLike,
    title: str,
    suffix: str,
    convert: Callable[[Any], bytes],
    run: Callable[[bytes, Watts], Mapping[str, Watts]],
) -> None:
    """Convert, and write the result only if it gives TensorFlow's watts in its own runtime.

    Args:
        model: What to export.
        path: Where to.
        title: The format's name.
        suffix: Its files' usual suffix. No other kind of file is replaced.
        convert: From a `tf.function` to the file's content.
        run: Runs that content on a batch of mains.
    """
    check_output(path)
    if Path(path).exists() and Path(path).suffix.lower() != suffix:
        raise NilmError(f"{path} exists, and is not a {suffix} file. Choose another path.")
    serve = tf.function(serving_function(model.estimator), input_signature=[INPUT], autograph=False)
    probe = np.random.default_rng(0).uniform(100, 6000, (1, 9)).repeat(5, axis=1).astype(np.float32)
    probe[0, 20] = np.nan
    try:
        if weight_bytes(model.estimator) > _MOST_BYTES:
            raise Unconvertible("its weights are over the format's limit of 2 GB")
        content = convert(serve)
        answers = run(content, probe)
        for name, expected in serve(probe).items():
            if not np.allclose(answers[name], expected, rtol=1e-2, atol=1, equal_nan=True):
                raise Unconvertible("the converted model gives different watts")
    except Unconvertible as reason:
        raise NilmError(
            f"{model.card.model} cannot be exported to {title}: {reason}. Use --format savedmodel."
        ) from reason
    with written_whole(path) as draft:
        draft.write_bytes(content)
