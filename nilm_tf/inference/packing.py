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
class Block:
    """Pieces of stretches, each with the context that it needs on both sides.

    Attributes:
        pieces: For each piece, where it lies in the series and where in `mains`.
    """

    mains: Watts
    pieces: list[tuple[slice, slice]]


def pack(mains: Watts, spans: Indices, reach: Reach, size: int) -> Iterator[Block]:
    """Blocks of at most about `size` samples that cover every stretch."""
    context = reach.before + reach.after
    longest = max(size - context, context, reach.stride) // reach.stride * reach.stride
    parts: list[Watts] = []
    pieces: list[tuple[slice, slice]] = []
    filled = 0
    for span in spans:
        for start in range(span[0], span[1], longest):
            length = min(longest, span[1] - start)
            padded = context + -(-length // reach.stride) * reach.stride
            if parts and filled + padded > size:
                yield Block(np.concatenate(parts), pieces)
                parts, pieces, filled = [], [], 0
            parts.append(cut(mains, np.array([start - reach.before]), padded, span[None])[0])
            pieces.append((slice(start, start + length), slice(filled + reach.before, filled + reach.before + length)))
            filled += padded
    if parts:
        yield Block(np.concatenate(parts), pieces)
