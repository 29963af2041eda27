"""Running one network along a series, by its geometry."""

from functools import cached_property
from itertools import chain

import numpy as np

from nilm_tf.data.house import Watts
from nilm_tf.data.windows import Indices, enclosing
from nilm_tf.inference.forward import Forward
from nilm_tf.inference.merging import average_overlaps, covering_windows
from nilm_tf.inference.packing import Piece, Reach, block_of, pack
from nilm_tf.models.architecture import AnyLength, Architecture, SeriesForm, WindowToWindow
from nilm_tf.models.scaled_network import ScaledNetwork
from nilm_tf.threads import network_calls

_BLOCK_SAMPLES = 1 << 17
# A series form estimates every sample; window by window is quicker only for a sparser choice than this.
_SERIES_FORM_GAIN = 20


class SlidingNetwork:
    """A network and the fastest exact way to slide it over gap-free stretches, whose ends are held outwards."""

    def __init__(self, architecture: Architecture, scaled: ScaledNetwork) -> None:
        self.architecture = architecture
        self.scaled = scaled
        self.window = scaled.network.input_shape[1]

    @cached_property
    def reach(self) -> Reach:
        match self.architecture.geometry:
            case AnyLength(reach):
                samples, stride = reach(self.scaled.sizes)
            case WindowToWindow(stride):
                samples = self.window - 1
            case _:
                return Reach(self.window // 2, (self.window - 1) // 2)
        context = -(-samples // stride) * stride
        return Reach(context, context, stride)

    @cached_property
    def _forward(self) -> Forward:
        fast_form, network = self.architecture.fast_form, self.scaled.network
        return Forward(fast_form(network) if fast_form else network, self.architecture.execution, self.reach.stride)

    @cached_property
    def _series_form(self) -> SeriesForm | None:
        series_form = self.architecture.series_form
        return series_form(self.scaled.network) if series_form else None

    def estimate(self, mains: Watts, spans: Indices, out: Watts, every: int = 1) -> None:
        """Write watts into `out`, shaped `(appliances, time)`, for at least each `every`th sample of the stretches."""
        match self.architecture.geometry:
            case AnyLength():
                self._estimate_blocks(mains, spans, out)
            case WindowToWindow(stride):
                starts, bounds = covering_windows(spans, self.window, stride)
                windows = chain.from_iterable(self._forward.over_windows(mains, starts, bounds, self.scaled.scaling))
                out[0] = average_overlaps(windows, starts, bounds, len(mains))
            case _:
                self._estimate_points(mains, spans, out[0], every)

    def _estimate_blocks(self, mains: Watts, spans: Indices, out: Watts) -> None:
        def estimate_block(pieces: list[Piece]) -> None:
            watts = self._forward(block_of(mains, pieces, self.reach)[None])[0]
            for piece in pieces:
                out[:, piece.in_series] = watts[piece.in_block].T

        network_calls(estimate_block, pack(spans, self.reach, _BLOCK_SAMPLES))

    def _estimate_points(self, mains: Watts, spans: Indices, out: Watts, every: int) -> None:
        scaling, before = self.scaled.scaling, self.reach.before
        points = np.flatnonzero(~np.isnan(mains[::every])) * every
        worthwhile = len(points) * _SERIES_FORM_GAIN > (spans[:, 1] - spans[:, 0] + self.window).sum()
        if worthwhile and self._series_form:
            for pieces in pack(spans, self.reach, _BLOCK_SAMPLES):
                watts = scaling.to_watts(self._series_form(scaling.scale_mains(block_of(mains, pieces, self.reach))))
                for piece in pieces:
                    out[piece.in_series] = watts[piece.in_block.start - before : piece.in_block.stop - before]
        elif len(points):
            batches = self._forward.over_windows(mains, points - before, enclosing(spans, points), scaling)
            out[points] = np.concatenate(list(batches))[:, 0]
