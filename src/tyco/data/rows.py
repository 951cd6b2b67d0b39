"""Sparse rows in the layout that kernels read. Unlike SciPy's, a stored zero is an entry like any other."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tyco._kernels import sparse
from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Floats, Longs, Numbers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SERIAL = Run(1)


def offsets_of(counts: NDArray[Any]) -> Longs:
    """Where each row starts, then where the last ends."""
    offsets = np.zeros(len(counts) + 1, np.int64)
    counts.cumsum(out=offsets[1:])
    return offsets


def tally(keys: Numbers, size: int) -> Longs:
    """`np.bincount` for keys known to lie in range, without its 64-bit copy of them."""
    counts = np.zeros(size, np.int64)
    sparse.count(keys, counts)
    return counts


@dataclass(frozen=True, eq=False)
class Rows:
    """Row r holds columns `index[offsets[r]:offsets[r + 1]]`, ascending, with the matching `value`s."""

    offsets: Longs
    index: Numbers
    value: Floats
    n_columns: int

    @classmethod
    def empty(cls, n_rows: int, n_columns: int) -> "Rows":
        return cls(np.zeros(n_rows + 1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32), n_columns)

    @classmethod
    def from_entries(
        cls, row: ArrayLike, column: ArrayLike, value: ArrayLike, shape: tuple[int, int]
    ) -> "Rows":
        """Sort entries into rows. A repeated cell stays repeated, in the order given."""
        return cls.grouped(column, row, value, (shape[1], shape[0])).transposed()

    @classmethod
    def grouped(cls, row: ArrayLike, column: ArrayLike, value: ArrayLike, shape: tuple[int, int]) -> "Rows":
        """Half of `from_entries`: each row keeps its entries in the order given, so it may not ascend."""
        row, column = np.ascontiguousarray(row, np.int32), np.ascontiguousarray(column, np.int32)
        value = np.ascontiguousarray(value, np.float32)
        for keys, size in zip((row, column), shape, strict=True):
            if len(keys) != len(value) or (len(keys) and keys.view(np.uint32).max() >= size):
                raise ValueError(f"the entries do not fit a matrix of shape {shape}")
        offsets = offsets_of(tally(row, shape[0]))
        cursor, index, placed = offsets.copy(), np.empty_like(column), np.empty_like(value)
        for start, stop, _ in SERIAL.slabs(len(row), 10):
            sparse.scatter(row, column, value, cursor, index, placed, start, stop)
        return cls(offsets, index, placed, int(shape[1]))

    @classmethod
    def from_dense(cls, matrix: NDArray[Any]) -> "Rows":
        """The cells of `matrix` that are not zero."""
        row, column = np.nonzero(matrix)
        return cls.grouped(row, column, matrix[row, column], (matrix.shape[0], matrix.shape[1]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.n_columns

    @cached_property
    def counts(self) -> Longs:
        return self.offsets[1:] - self.offsets[:-1]

    def row(self, number: int) -> tuple[Numbers, Floats]:
        span = slice(self.offsets[number], self.offsets[number + 1])
        return self.index[span], self.value[span]

    def row_numbers(self) -> Numbers:
        """The row of each entry."""
        return np.arange(len(self), dtype=np.int32).repeat(self.counts)

    def with_values(self, value: NDArray[Any]) -> "Rows":
        return replace(self, value=np.ascontiguousarray(value, np.float32))

    def places(self, rows: NDArray[Any]) -> tuple[Longs, Longs]:
        """The offsets that `take(rows)` has, and where each of its entries stands in this matrix."""
        counts = np.where(rows >= 0, self.offsets[rows + 1] - self.offsets[rows], 0)
        offsets = offsets_of(counts)
        return offsets, (self.offsets[rows] - offsets[:-1]).repeat(counts) + np.arange(offsets[-1])

    def take(self, rows: NDArray[Any]) -> "Rows":
        """The given rows, in that order; -1 gives an empty one."""
        offsets, places = self.places(rows)
        return Rows(offsets, self.index[places], self.value[places], self.n_columns)

    def select(self, keep: NDArray[np.bool_]) -> "Rows":
        """Only the entries that `keep` marks."""
        dropped = np.flatnonzero(~keep)
        offsets = self.offsets - np.searchsorted(dropped, self.offsets)
        return Rows(offsets, self.index[keep], self.value[keep], self.n_columns)

    def transposed(self) -> "Rows":
        offsets = offsets_of(tally(self.index, self.n_columns))
        cursor, index, value = offsets.copy(), np.empty_like(self.index), np.empty_like(self.value)
        for start, stop, _ in SERIAL.slabs(self.offsets, 10):
            sparse.transpose(self.offsets, self.index, self.value, cursor, index, value, start, stop)
        return Rows(offsets, index, value, len(self))

    def locate(self, row: Numbers, column: Numbers, run: Run = SERIAL) -> Longs:
        """Each cell's place among the entries; for an absent cell, -1 - the place where it would go."""
        places = np.empty(len(row), np.int64)
        for slab in run.slabs(len(row), 50):
            sparse.locate(self.offsets, self.index, row, column, places, *slab)
        return places

    def times(self, dense: NDArray[Any], run: Run = SERIAL, *, pattern: bool = False) -> Floats:
        """The product with a dense vector or matrix. With `pattern`, every entry counts as 1."""
        if len(dense) != self.n_columns:
            raise ValueError(f"cannot multiply shapes {self.shape} and {dense.shape}")
        matrix = np.ascontiguousarray(dense if dense.ndim == 2 else dense[:, None], np.float32)
        product = np.empty((len(self), matrix.shape[1]), np.float32)
        value = None if pattern else self.value
        for slab in run.slabs(self.offsets, 1 + matrix.shape[1] / 16):
            sparse.multiply(self.offsets, self.index, value, matrix, product, *slab)
        return product if dense.ndim == 2 else product[:, 0]

    def product(self, right: "Rows", run: Run = SERIAL, *, zero: float = 0.0) -> Floats:
        """The dense product with other sparse rows, whose entries count from `zero`."""
        if self.n_columns != len(right):
            raise ValueError(f"cannot multiply shapes {self.shape} and {right.shape}")
        cells = np.zeros((len(self), right.n_columns), np.float32)
        for slab in run.slabs(self.offsets, 2 + len(right.index) / max(len(right), 1)):
            sparse.product(self, right, zero, cells, *slab)
        return cells

    def dots(self, left: Floats, right: Floats, run: Run = SERIAL) -> Floats:
        """left · rightᵀ at the entries alone."""
        if (len(left), len(right)) != self.shape or left.shape[1] != right.shape[1]:
            raise ValueError(f"factors of shapes {left.shape} and {right.shape} do not fit {self.shape}")
        products = np.empty(len(self.index), np.float32)
        for slab in run.slabs(self.offsets, 2 + left.shape[1] / 8):
            sparse.dots(self.offsets, self.index, left, right, products, *slab)
        return products

    def sums(self, run: Run = SERIAL) -> Doubles:
        sums = np.empty(len(self))
        for slab in run.slabs(self.offsets, 1):
            sparse.row_sums(self.offsets, self.value, sums, *slab)
        return sums

    def means(self, default: float, run: Run = SERIAL) -> Floats:
        """Each row's mean, or `default` for an empty one."""
        means = np.where(self.counts > 0, self.sums(run) / np.maximum(self.counts, 1), default)
        return means.astype(np.float32)

    def to_scipy(self) -> "csr_array[np.float32]":
        from scipy.sparse import csr_array

        return csr_array((self.value, self.index, self.offsets), shape=self.shape)

    def to_dense(self) -> Floats:
        dense = np.zeros(self.shape, np.float32)
        dense[self.row_numbers(), self.index] = self.value
        return dense

    def check(self) -> None:
        """Refuse arrays that would send a kernel out of bounds, as those of a forged file could."""
        if not (
            self.offsets.ndim == self.index.ndim == self.value.ndim == 1
            and len(self.offsets) > 0
            and self.offsets[0] == 0
            and self.offsets[-1] == len(self.index) == len(self.value)
            and 0 <= self.offsets.min() <= self.offsets.max() <= len(self.index)
            and self.counts.min(initial=0) >= 0
            and (len(self.index) == 0 or self.index.view(np.uint32).max() < self.n_columns)
        ):
            raise ValueError("its sparse rows are inconsistent")
