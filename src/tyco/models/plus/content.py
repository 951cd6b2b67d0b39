"""Item content or user attributes, as a few dense numbers a row."""

from dataclasses import dataclass, replace

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Floats
from tyco.data.catalogue import Catalogue
from tyco.groups.properties import Encoder
from tyco.groups.spectrum import leading_components

MOST_DIMENSIONS = 60
MOST_FLOATS = 1 << 25  # 128 MiB of vectors, however many rows there are


@dataclass(frozen=True, eq=False)
class Content:
    encoder: Encoder | None
    projection: Floats
    """properties × dimensions"""
    vectors: Floats
    """rows × dimensions, of unit length on average; zero for a row without content. There may be no dimensions."""

    @classmethod
    def fit(cls, catalogue: Catalogue | None, n_rows: int, run: Run, seed: int) -> "Content":
        if catalogue is None or not catalogue.has_content or not len(encoder := Encoder.fit(catalogue)):
            return cls(None, np.zeros((0, 0), np.float32), np.zeros((n_rows, 0), np.float32))
        properties = encoder.encode(catalogue)
        width = max(8, min(MOST_DIMENSIONS, MOST_FLOATS // n_rows))
        if len(encoder) <= width:
            projection = np.eye(len(encoder), dtype=np.float32)
        else:
            transposed = properties.transposed()
            projection = leading_components(properties, transposed, width, run, seed, pattern=False).right
        energy = np.square(properties.times(projection, run)).sum(dtype=np.float64)
        if energy > 0:
            projection = projection * np.float32(np.sqrt(np.count_nonzero(properties.counts) / energy))
        return cls(encoder, projection, properties.times(projection, run))

    def of(self, catalogue: Catalogue | None, n_rows: int, run: Run) -> "Content":
        """The same dimensions, for a later catalogue."""
        if self.encoder is None or catalogue is None:
            return replace(self, vectors=np.zeros((n_rows, self.projection.shape[1]), np.float32))
        return replace(self, vectors=self.encoder.encode(catalogue).times(self.projection, run))

    def check(self) -> None:
        properties = 0 if self.encoder is None else len(self.encoder)
        if self.vectors.ndim != 2 or self.projection.shape != (properties, self.vectors.shape[1]):
            raise ValueError("its content vectors are inconsistent")


def mapped(vectors: Floats, coefficients: Floats) -> Floats:
    """vectors · coefficients[:-1] + coefficients[-1]. Not by BLAS, whose bits depend on the batch."""
    return np.einsum("rd,ds->rs", vectors, coefficients[:-1]) + coefficients[-1]
