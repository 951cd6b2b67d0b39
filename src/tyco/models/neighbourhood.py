"""The formula that nearly every model here shares:

    prediction = base + Σ sim · (rating − neighbour's base) / (Σ |sim| + shrink)

over the neighbouring users who rated the item, or the neighbouring items that the user rated.
Kernels find the neighbours and take the sums; models differ in base, side and similarity.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tyco.arrays import Floats, Numbers
from tyco.models.contract.records import Estimate, Evidence


class Sums(NamedTuple):
    """One of each for every query."""

    weighted: Floats
    """Σ sim · (rating − neighbour's base)"""
    weight: Floats
    """Σ |sim|"""
    count: Numbers  # type: ignore[assignment]  # it hides tuple.count

    @classmethod
    def zeros(cls, shape: int | tuple[int, ...]) -> "Sums":
        return cls(np.zeros(shape, np.float32), np.zeros(shape, np.float32), np.zeros(shape, np.int32))


def blend(base: float | NDArray[Any], sums: Sums, shrink: float = 0.0) -> Estimate:
    """The predictions, NaN where no neighbour has any weight."""
    weight = np.where(sums.weight > 0, sums.weight.astype(np.float64) + shrink, np.nan)
    return Estimate(base + sums.weighted / weight, sums.count)


def evidence(
    number: Numbers, similarity: Floats, rating: Floats, deviation: NDArray[Any], shrink: float = 0.0
) -> Evidence:
    """One query's neighbours, each with its share of what `blend` adds to the base."""
    weight = float(np.abs(similarity).sum(dtype=np.float64)) + shrink
    return Evidence(number, similarity, rating, similarity.astype(np.float64) * deviation / (weight or 1))
