"""A convolution with hundreds of taps, by overlap-save.

The Fourier transform is two stages of real matrix products, which need no complex type, no transposes and no code
outside the back end's threads. A block is `coarse` rows of `fine` samples, and frequencies are
`low + coarse * high + 1/2`. The half makes each the conjugate of another, so half of `low`'s range is enough.
"""

import math

import numpy as np
from keras import KerasTensor, ops

from nilm_tf.data.house import Watts
from nilm_tf.threads import network_calls

# A longer block wastes less on overlap, but the kernel's spectrum takes this many times the kernel's memory.
_BLOCK_PER_TAP = 2.6
# Outputs are computed this many at a time, so that the spectra stay in cache.
_GROUP_UNITS = 64


class LongConvolution:
    """`output[t] = sum(series[t + tap] @ kernel[tap])`, at a cost that hardly depends on the number of taps.

    Args:
        kernel: `(taps, channels, units)`.

    Attributes:
        hop: The outputs that one block gives.
    """

    def __init__(self, kernel: Watts) -> None:
        self.taps, channels, units = kernel.shape
        self.fine = math.ceil(math.sqrt(self.taps))
        self.coarse = 2 * math.ceil(_BLOCK_PER_TAP * self.taps / self.fine / 2 + 0.5)
        self.block = self.fine * self.coarse
        self.hop = (self.block - self.taps + 1) // self.fine * self.fine

        low, times = np.arange(self.coarse // 2) + 0.5, np.arange(self.fine)
        turns = np.exp(-2j * np.pi * np.outer(low, np.arange(self.coarse)) / self.coarse)
        # Rows are (low, part), where a part is real or imaginary.
        self._over_coarse = np.stack([turns.real, turns.imag], axis=1).reshape(self.coarse, -1).astype(np.float32)
        turns = np.exp(-2j * np.pi * (low[:, None] + self.coarse * times)[:, :, None] * times / self.block)
        # For each low, rows are (high, part) and columns (part, fine).
        real_form = np.concatenate([turns.real, -turns.imag, turns.imag, turns.real], axis=2)
        self._over_fine = real_form.reshape(len(low), 2 * self.fine, 2 * self.fine).astype(np.float32)
        self._spectra = [
            ops.reshape(
                self._transform(kernel[:, :, first : first + _GROUP_UNITS]), (self.block // 2, 2 * channels, -1)
            )
            for first in range(0, units, _GROUP_UNITS)
        ]

    def __call__(self, series: Watts) -> KerasTensor:
        """From `(time, channels)` to `(outputs, units)`. Zeros extend the series to a whole number of hops."""
        blocks = math.ceil((len(series) - self.taps + 1) / self.hop)
        series = np.pad(series, ((0, (blocks - 1) * self.hop + self.block - len(series)), (0, 0)))
        spectrum = self._transform(series[np.arange(self.block)[:, None] + self.hop * np.arange(blocks)])
        real, imaginary = spectrum[:, 0], spectrum[:, 1]
        # Times the kernel's conjugate, as one real product for each frequency.
        factor = ops.concatenate([ops.concatenate([real, imaginary], 2), ops.concatenate([imaginary, -real], 2)], 1)
        groups = network_calls(lambda kernel: self._invert(ops.matmul(factor, kernel), blocks), self._spectra)
        return ops.reshape(ops.concatenate(groups, axis=2), (blocks * self.hop, -1))

    def _transform(self, signals: Watts) -> KerasTensor:
        """From at most a block of time on the first axis to `(block // 2, 2, ...)`: frequency and part."""
        coarse = math.ceil(len(signals) / self.fine)
        padded = np.pad(signals, ((0, coarse * self.fine - len(signals)), (0, 0), (0, 0)))
        halfway = ops.matmul(self._over_coarse[:, :coarse], padded.reshape(coarse, -1))
        spectrum = ops.matmul(self._over_fine, ops.reshape(halfway, (self.coarse // 2, 2 * self.fine, -1)))
        return ops.reshape(spectrum, (self.block // 2, 2, *signals.shape[1:]))

    def _invert(self, spectrum: KerasTensor, blocks: int) -> KerasTensor:
        """The first hop of each block, `(blocks, hop, units)`. The transform is orthogonal but for its scale."""
        halfway = ops.matmul(
            self._over_fine.swapaxes(1, 2), ops.reshape(spectrum, (self.coarse // 2, 2 * self.fine, -1))
        )
        over_coarse = self._over_coarse.T[: self.hop // self.fine] * np.float32(2 / self.block)
        signals = ops.matmul(over_coarse, ops.reshape(halfway, (self.coarse, -1)))
        return ops.swapaxes(ops.reshape(signals, (self.hop, blocks, -1)), 0, 1)
