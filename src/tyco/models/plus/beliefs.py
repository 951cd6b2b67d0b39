"""Gaussian beliefs about the bias and factors of each user, or of each item."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tyco._kernels import posterior, residual
from tyco._kernels.threads import Run, aligned
from tyco.arrays import Bytes, Doubles, Floats
from tyco.data.rows import Rows


class Units(NamedTuple):
    """The model works on (rating − centre) / deviation."""

    centre: float
    deviation: float


@dataclass(frozen=True, eq=False)
class Beliefs:
    """The matrices are rows × size, with the bias in column 0."""

    mean: Floats
    variance: Floats
    coupling: Floats
    """The bias's covariance with each factor. Those between factors add nothing to accuracy, so are not kept."""
    precision: Floats
    """A rating's noise variance is 1 / (its user's precision · its item's)."""

    @property
    def arrays(self) -> tuple[Floats, Floats, Floats, Floats]:
        return self.mean, self.variance, self.coupling, self.precision

    def take(self, rows: NDArray[Any]) -> "Beliefs":
        return Beliefs(*(array[rows] for array in self.arrays))

    def take_with_newcomer(self, rows: NDArray[Any]) -> "Beliefs":
        """`rows`, then the last row, which stands for number -1."""
        return self.take(np.pad(rows, (0, 1), constant_values=-1))

    def followed_by_last_of(self, other: "Beliefs") -> "Beliefs":
        return Beliefs(*(np.concatenate([a, b[-1:]]) for a, b in zip(self.arrays, other.arrays, strict=True)))

    def write(self, rows: NDArray[Any], newer: "Beliefs") -> None:
        """Only for beliefs that no fitted model holds yet."""
        for array, values in zip(self.arrays, newer.arrays, strict=True):
            array[rows] = values

    def check(self) -> None:
        shape = self.mean.shape
        if not (
            len(shape) == 2
            and min(shape) > 0
            and shape[1] % 8 == 0
            and self.variance.shape == self.coupling.shape == shape
            and self.precision.shape == shape[:1]
        ):
            raise ValueError("its tastes differ in shape")


class Solution(NamedTuple):
    beliefs: Beliefs
    error: Floats
    """Each row's expected squared error, weighted by the other side's precisions."""
    lower_sums: Floats
    """tasks × size × size: lower triangles that add up to that of `covariance`."""

    def covariance(self) -> Doubles:
        """Summed over the rows that have ratings."""
        lower = self.lower_sums.sum(axis=0).astype(np.float64)
        return lower + np.tril(lower, -1).T


def solve(
    rated: Rows,
    units: Units,
    other: Beliefs,
    doubt: float,
    prior_mean: Floats,
    prior_precision: Floats,
    precision: Floats,
    run: Run,
    hidden: Bytes | None = None,
) -> Solution:
    """The posterior of each row of `rated`, given the other side's and ignoring the `hidden` entries."""
    n, size = prior_mean.shape
    rows_a_task = 8 * min(max(n // 512, 1), 32)
    bounds = np.minimum(np.arange(0, n + rows_a_task, rows_a_task), n)
    work = rated.offsets[bounds] + 2 * size * bounds  # an inverse costs about as much as 2 · size ratings
    mean, variance, coupling = aligned(3 * n, size).reshape(3, n, size)
    error, sums = np.empty(n, np.float32), np.zeros((len(bounds) - 1, size * size), np.float32)
    ratings = rated.offsets, rated.index, rated.value, hidden, *units
    prior = prior_mean, prior_precision, precision
    results = mean, variance, coupling, error, sums
    scratch = run.scratch(posterior.scratch_size(size))
    for slab in run.slabs(work, size / 2):
        posterior.solve(*ratings, *other.arrays, doubt, *prior, *results, rows_a_task, scratch, *slab)
    return Solution(Beliefs(mean, variance, coupling, precision), error, sums.reshape(-1, size, size))


def residuals(rated: Rows, units: Units, row_mean: Floats, column_mean: Floats, run: Run) -> Rows:
    """`rated`, with each rating replaced by how far it is above its taste, in standard units."""
    out = np.empty_like(rated.value)
    for slab in run.slabs(rated.offsets, 3):
        residual.residuals(rated.offsets, rated.index, rated.value, *units, row_mean, column_mean, out, *slab)
    return rated.with_values(out)
