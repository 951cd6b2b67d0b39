"""A matrix laid out for scoring every one of its rows against a block of users."""

from dataclasses import dataclass

import numpy as np

from tyco._kernels import tiled
from tyco._kernels.threads import Run
from tyco.arrays import Floats


@dataclass(frozen=True, eq=False)
class Tiles:
    tiles: Floats
    size: int

    @classmethod
    def of(cls, right: Floats) -> "Tiles":
        size, width = right.shape
        padded = np.zeros((-(-size // 64) * 64, width), np.float32)
        padded[:size] = right
        return cls(np.ascontiguousarray(padded.reshape(-1, 16, width).transpose(0, 2, 1)), size)

    def products(self, left: Floats, run: Run) -> Floats:
        """left · rightᵀ, with the same bits for a row in any batch."""
        width = self.tiles.shape[1]
        if left.shape[1] != width:
            raise ValueError(f"cannot multiply vectors of {left.shape[1]} and {width} dimensions")
        out = np.empty((len(left), self.size), np.float32)
        for slab in run.slabs(len(left), self.size * width / 32):
            tiled.products(left, self.tiles, out, *slab)
        return out
