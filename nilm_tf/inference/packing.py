"""Laying stretches end to end in blocks, so that neither a long series nor many gaps cost extra calls."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nilm_tf.data.house import Watts
from nilm_tf.data.windows import Indices, cut


@dataclass(frozen=True)
class Reach:
    """Which mains samples an estimate depends on.

    Attributes:
        before: How many samples before it. A multiple of `stride`.
        after: How many samples after it. A multiple of `stride`.
        stride: A piece of a stretch gives the stretch's own estimates if it starts a multiple of this from its start.
    """

    before: int
    after: int
    stride: int = 1


@dataclass(frozen=True)
class Piece:
    """Part of a stretch, with the context that it needs on both sides.

    Attributes:
        stretch: The `[start, stop)` of its stretch.
        in_series: Where it lies in the series.
        in_block: Where it lies in its block.
        padded: Its length with the context.
    """

    stretch: Indices
    in_series: slice
    in_block: slice
    padded: int


def pack(spans: Indices, reach: Reach, size: int) -> Iterator[list[Piece]]:
    """The pieces of each block. Blocks have at most about `size` samples, and cover every stretch."""
    context = reach.before + reach.after
    longest = max(size - context, context, reach.stride) // reach.stride * reach.stride
    pieces: list[Piece] = []
    filled = 0
    for span in spans:
        for start in range(span[0], span[1], longest):
            length = min(longest, span[1] - start)
            padded = context + -(-length // reach.stride) * reach.stride
            if pieces and filled + padded > size:
                yield pieces
                pieces, filled = [], 0
            first = filled + reach.before
            pieces.append(Piece(span, slice(start, start + length), slice(first, first + length), padded))
            filled += padded
    if pieces:
        yield pieces


def block_of(mains: Watts, pieces: list[Piece], reach: Reach) -> Watts:
    """The mains of the pieces and their context, end to end."""
    parts = [
        cut(mains, np.array([piece.in_series.start - reach.before]), piece.padded, piece.stretch[None])[0]
        for piece in pieces
    ]
    return np.concatenate(parts)
