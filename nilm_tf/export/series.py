"""The data model's rules for gaps and solar export, as TensorFlow operations that LiteRT and ONNX also have.

A batch is handled as its rows laid end to end. Neither format has a running maximum or a sorted search, so positions
come from cumulative sums and gathers.
"""

from dataclasses import dataclass

import tensorflow as tf

from nilm_tf.data import solar
from nilm_tf.data.windows import longest_dropout
from nilm_tf.inference.packing import Reach


@dataclass(frozen=True)
class Packed:
    """Every stretch, with its dropouts bridged and its ends held outwards.

    Attributes:
        mains: The stretches end to end, each starting on the stride's grid.
        places: Where each known sample of the batch lies in `mains`.
    """

    mains: tf.Tensor
    places: tf.Tensor


def usable(mains: tf.Tensor, row_length: tf.Tensor, period: int) -> tf.Tensor:
    """Where the mains is known, and not hidden as `hidden_by_generation` finds it."""
    finite = tf.abs(mains) <= tf.float32.max
    exporting = finite & (mains < -solar.EXPORT_WATTS)
    size, exports = tf.size(mains), _positions(exporting)
    column = tf.range(size) % row_length
    flags = tf.pad(_count(exporting), [[1, 1]])
    neighbours = flags[:-2] * _count(column > 0) + flags[2:] * _count(column < row_length - 1)
    sustained = tf.pad(tf.cumsum(_count(exporting & (neighbours > 0))), [[1, 0]])

    first, last = _groups(exports, row_length, solar.CLOUD_SECONDS // period)
    evident = (tf.gather(sustained, last + 1) - tf.gather(sustained, first)) * period >= solar.EXPORT_SECONDS
    margin, row_start = solar.DAYLIGHT_MARGIN_SECONDS // period, first // row_length * row_length
    dawn, dusk = tf.maximum(first - margin, row_start), tf.minimum(last + margin + 1, row_start + row_length)
    daylight = _begun(dawn, _count(evident), size) - _begun(dusk, _count(evident), size)
    return finite & ~exporting & (daylight < 1)


def pack(mains: tf.Tensor, known: tf.Tensor, row_length: tf.Tensor, period: int, reach: Reach) -> Packed:
    """What `bridged` and `inference.packing.pack` do."""
    size, positions = tf.size(mains), _positions(known)
    latest = tf.gather(positions, tf.maximum(tf.cumsum(_count(known)) - 1, 0))
    held = tf.gather(tf.where(known, mains, 0.0), latest)

    first, last = _groups(positions, row_length, longest_dropout(period))
    lengths = reach.before + reach.after + (last - first + reach.stride) // reach.stride * reach.stride
    offsets, total = tf.cumsum(lengths) - lengths, tf.reduce_sum(lengths)
    shifts = offsets + reach.before - first
    owner = _begun(offsets, tf.ones_like(first), total) - 1
    sources = tf.range(total) - tf.gather(shifts, owner)
    sources = tf.minimum(tf.maximum(sources, tf.gather(first, owner)), tf.gather(last, owner))
    stretch = tf.maximum(_begun(first, tf.ones_like(first), size) - 1, 0)
    return Packed(tf.gather(held, sources), latest + tf.gather(shifts, stretch))


def _count(flags: tf.Tensor) -> tf.Tensor:
    return tf.cast(flags, tf.int32)


def _indices(flags: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.reshape(tf.where(flags), [-1]), tf.int32)


def _positions(flags: tf.Tensor) -> tf.Tensor:
    """The indices of the true flags, or just 0 if there is none: runtimes differ on empty tensors."""
    found = _count(flags)
    return _indices(tf.concat([found[:1] + 1 - tf.reduce_max(found), found[1:]], 0) > 0)


def _groups(positions: tf.Tensor, row_length: tf.Tensor, longest_hole: int) -> tuple[tf.Tensor, tf.Tensor]:
    """The first and last position of each group that has no longer hole and lies in one row."""
    edged = tf.concat([[-longest_hole - 2], positions, positions[-1:] + longest_hole + 2], 0)
    rows = tf.maximum(edged, 0) // row_length
    breaks = (edged[1:] - edged[:-1] > longest_hole + 1) | (rows[1:] > rows[:-1])
    edges = _indices(breaks)
    return tf.gather(positions, edges[:-1]), tf.gather(positions, edges[1:] - 1)


def _begun(starts: tf.Tensor, weights: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """For each index below `size`, the total weight of the distinct `starts` up to it."""
    return tf.cumsum(tf.scatter_nd(starts[:, None], weights, [size + 1]))[:-1]
