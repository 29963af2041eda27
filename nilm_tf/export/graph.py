"""`Disaggregator.predict` as one TensorFlow function."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import keras
import numpy as np
import tensorflow as tf

from nilm_tf.export.series import pack, usable
from nilm_tf.inference.estimator import Estimator
from nilm_tf.inference.sliding import SlidingNetwork
from nilm_tf.models.architecture import AnyLength, WindowToWindow

INPUT = tf.TensorSpec([None, None], tf.float32, name="watts")
Serve = Callable[[tf.Tensor], dict[str, tf.Tensor]]

# Windows per turn of the loop. A fixed count bounds memory, and LiteRT converts recurrent layers only with one.
_WINDOWS = 32


def weight_bytes(estimator: Estimator) -> int:
    """The size of all the networks' weights."""
    return 4 * sum(network.scaled.network.count_params() for network in estimator.networks)


def serving_function(estimator: Estimator, frozen: bool = True) -> Serve:
    """From mains watts `(batch, time)` to each appliance's, by name. It is for tracing with `INPUT`.

    Args:
        estimator: The model.
        frozen: Trace the weights as constants rather than variables.
    """
    weights = [weight for network in estimator.networks for weight in network.scaled.network.weights]
    constants = [(weight, weight.numpy()) for weight in weights] if frozen else []
    names = [name for network in estimator.networks for name in network.scaled.appliances]

    @tf.autograph.experimental.do_not_convert
    def serve(watts: tf.Tensor) -> dict[str, tf.Tensor]:
        mains, shape = tf.reshape(watts, [-1]), tf.shape(watts)
        known = usable(mains, shape[1], estimator.period)
        mains = tf.maximum(tf.where(known, mains, 0.0), 0.0)
        packed = pack(mains, known, shape[1], estimator.period, estimator.reach)
        with keras.StatelessScope(constants):
            columns = [_estimate(network, packed.mains, packed.places) for network in estimator.networks]
        estimates = tf.maximum(tf.concat(columns, axis=1), 0.0)
        room = mains * (1 - 1e-6)
        share = room / tf.maximum(tf.reduce_sum(estimates, axis=1), tf.maximum(room, 1e-30))
        return {
            name: tf.reshape(tf.where(known, estimates[:, column] * share, np.nan), shape)
            for column, name in enumerate(names)
        }

    return serve


def _estimate(network: SlidingNetwork, mains: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    """Watts at `places`, shaped `(places, appliances)`."""
    match network.architecture.geometry:
        case AnyLength():
            return tf.gather(network.scaled.network(mains[None, :, None])[0], places)
        case WindowToWindow(stride):
            covering = -(-(network.window - np.arange(stride)) // stride)
            totals = tf.gather(_slide(network, mains, stride), places)
            return (totals / tf.gather(covering.astype(np.float32), places % stride))[:, None]
        case _:
            return tf.gather(_slide(network, mains, 1), tf.maximum(places - network.window // 2, 0))[:, None]


def _slide(network: SlidingNetwork, mains: tf.Tensor, stride: int) -> tf.Tensor:
    """The sum of the outputs of all windows `stride` apart, each laid down from its window's first index."""
    scaled, step = network.scaled, _WINDOWS * stride
    width = scaled.network.output_shape[1]
    offsets = (np.arange(0, step, stride)[:, None] + np.arange(network.window)).astype(np.int32)
    last = tf.size(mains) - 1
    turns = (last + 1 - network.window) // step + 1

    def turn(number: tf.Tensor, carried: tf.Tensor, done: tf.TensorArray) -> tuple[object, ...]:
        windows = tf.gather(mains, tf.minimum(offsets + number * step, last))
        scaling = scaled.scaling
        if scaling.mains_mean is None:
            scaling = replace(scaling, mains_mean=tf.reduce_mean(windows, axis=1, keepdims=True))
        with _without_cudnn(scaled.network):
            watts = scaling.to_watts(scaled.network(scaling.scale_mains(windows)[..., None]))
        # Reading padded rows back `stride` shorter moves each one `stride` further right than the one above.
        padded = tf.reshape(tf.pad(watts, [[0, 0], [0, step + stride]]), [-1])
        staggered = tf.reshape(padded[: _WINDOWS * (width + step)], [_WINDOWS, width + step])
        totals = tf.reduce_sum(staggered, axis=0) + tf.pad(carried, [[0, step]])
        return number + 1, totals[step:], done.write(number, totals[:step])

    start = (0, tf.zeros(width), tf.TensorArray(tf.float32, turns, element_shape=[step]))
    _, carried, done = tf.while_loop(lambda number, *_: number < turns, turn, start, parallel_iterations=1)
    return tf.concat([tf.reshape(done.stack(), [-1]), carried], axis=0)


@contextmanager
def _without_cudnn(network: keras.Model) -> Iterator[None]:
    """With a GPU in sight, Keras traces a recurrent layer as an operation that runs nowhere else."""
    settings = [(layer, layer.use_cudnn) for layer in network._flatten_layers() if hasattr(layer, "use_cudnn")]
    for layer, _ in settings:
        layer.use_cudnn = False
    try:
        yield
    finally:
        for layer, setting in settings:
            layer.use_cudnn = setting
