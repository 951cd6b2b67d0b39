"""Work cut into the pieces that the neighbour kernels take."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tyco.arrays import Longs, Numbers

BLOCK_CELLS = 1 << 20


class Batches(NamedTuple):
    """Queries gathered by anchor, so that an anchor's similarities are found once.

    The anchor is the user or item whose neighbours are sought, and the target is the other half of the pair.
    """

    anchor: Numbers
    """Ascending; one for each batch."""
    offsets: Longs
    order: Longs
    """Batch b holds the queries `order[offsets[b]:offsets[b + 1]]`."""
    target: Numbers
    """By query."""

    @classmethod
    def of(cls, anchor: Numbers, target: Numbers) -> "Batches":
        order = anchor.argsort().astype(np.int64, copy=False)
        ascending = anchor[order].astype(np.int32, copy=False)
        edge = np.ones(len(anchor) + 1, bool)
        edge[1:-1] = ascending[1:] != ascending[:-1]
        offsets = edge.nonzero()[0].astype(np.int64, copy=False)
        return cls(ascending[offsets[:-1]], offsets, order, np.ascontiguousarray(target, np.int32))


def blocks(n_rows: int, width: int) -> Iterator[slice]:
    """Runs of rows, each few enough that a dense array of them stays small."""
    step = max(2, BLOCK_CELLS // max(width, 1))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))
