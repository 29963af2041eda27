"""Model 1 on every window of a series, with the work that overlapping windows share done once.

Only the few positions at a window's ends feel its zero padding. At all others each convolution equals the same
convolution of the whole series, and the dense layer over them is one long convolution.
"""

from functools import cached_property

import keras
import numpy as np
from keras import ops
from numpy.lib.stride_tricks import sliding_window_view

from nilm_tf.data.house import Watts
from nilm_tf.models.fast.long_convolution import LongConvolution
from nilm_tf.models.fast.s2p_ends import Affine, Ends, EndWeights
from nilm_tf.threads import network_calls

# Not a power of two: rows that far apart compete for the same few places in the cache.
_TILE_WINDOWS = 1968
# Each chunk reads the dense layer's whole spectrum, and holds a hidden layer for each of its windows.
_CHUNK_WINDOWS = 16 * _TILE_WINDOWS
# The plain network does about this many windows in the time that setting up takes, and in the time of one tile.
_SET_UP_COST = 2500
_TILE_COST = 100
_PLAIN_BATCH = 250


class S2pSeries:
    """Maps `n + window - 1` finite, scaled samples to Model 1's outputs for all `n` windows.

    It works on a copy of the weights, so make a new one after the network has changed.
    """

    def __init__(self, plain: keras.Model) -> None:
        self.plain = plain
        self.window = plain.input_shape[1]
        self._convolutions = [layer for layer in plain.layers if isinstance(layer, keras.layers.Conv1D)]
        self._head = sum((layer.kernel_size[0] - 1) // 2 for layer in self._convolutions)
        self._tail = sum(layer.kernel_size[0] // 2 for layer in self._convolutions)
        self._windows_seen = 0

    def __call__(self, series: Watts) -> Watts:
        count = max(len(series) - self.window + 1, 0)
        self._windows_seen += count
        worthwhile = count >= _TILE_COST and self._windows_seen >= _SET_UP_COST
        if worthwhile and self.window > self._head + self._tail:
            work, size = self._together, _CHUNK_WINDOWS
        else:
            work, size = self._separately, _PLAIN_BATCH
        outputs = np.empty(count, np.float32)
        for first in range(0, count, size):
            outputs[first : first + size] = work(series[first : first + size + self.window - 1])
        return outputs

    @cached_property
    def _parts(self) -> tuple[LongConvolution, Ends]:
        kernel, bias = self.plain.get_layer("hidden").get_weights()
        head, middle, tail = np.split(
            kernel.reshape(self.window, -1, len(bias)), [self._head, self.window - self._tail]
        )
        weights = EndWeights(
            self.window,
            [Affine(*layer.get_weights()) for layer in self._convolutions],
            np.vstack([*head, *tail[::-1], bias]),
            Affine(*self.plain.get_layer("power").get_weights()),
        )
        return LongConvolution(middle), Ends(weights)

    def _separately(self, series: Watts) -> Watts:
        outputs = self.plain(sliding_window_view(series, self.window)[..., None].copy())
        return ops.convert_to_numpy(ops.cast(outputs, "float32"))[:, 0]

    def _together(self, series: Watts) -> Watts:
        middle, ends = self._parts
        count = len(series) - self.window + 1
        # Whole tiles only, so that one traced graph serves every length.
        inputs = [np.pad(series, (0, -count % _TILE_WINDOWS))[:, None]]
        for layer in ends.arrays.convolutions:
            convolved = ops.conv(inputs[-1][None], layer.kernel, padding="same", data_format="channels_last")
            inputs.append(np.maximum(ops.convert_to_numpy(convolved)[0] + layer.bias, 0))
        features = inputs.pop()
        interior = middle(features[self._head : len(features) - self._tail])
        span = _TILE_WINDOWS + self.window - 1
        tiles = (
            [interior[first : first + _TILE_WINDOWS], *(each[first : first + span] for each in inputs)]
            for first in range(0, count, _TILE_WINDOWS)
        )
        return np.concatenate(network_calls(ends.predict_on_batch, tiles))[:count, 0]
