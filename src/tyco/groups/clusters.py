"""k-means and fuzzy c-means on dense or sparse points. Their bits depend on the seed alone."""

from typing import NamedTuple

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Floats
from tyco.data.rows import Rows

Points = Floats | Rows

FUZZINESS = 1.25  # the usual 2 draws every centre to the mean when there are many dimensions
SAMPLE = 50_000  # points that place the centres; more would not move them


class Clusters(NamedTuple):
    centres: Floats
    """clusters × dimensions; fewer than were asked for if there are fewer distinct points"""
    membership: Floats
    """points × clusters; each row sums to 1"""


def k_means(points: Points, k: int, run: Run, seed: int, rounds: int = 50) -> Clusters:
    return _alternate(points, k, run, seed, rounds, fuzziness=1)


def fuzzy_c_means(
    points: Points, k: int, run: Run, seed: int, rounds: int = 20, fuzziness: float = FUZZINESS
) -> Clusters:
    return _alternate(points, k, run, seed, rounds, fuzziness)


def squared_distances(points: Points, centres: Floats, run: Run) -> Floats:
    """points × centres"""
    products = points.times(centres.T, run) if isinstance(points, Rows) else points @ centres.T
    return np.maximum(_squared_lengths(points)[:, None] + _squared_lengths(centres) - 2 * products, 0)


def memberships(points: Points, centres: Floats, run: Run, fuzziness: float = FUZZINESS) -> Floats:
    """Fuzzy c-means' memberships; at a fuzziness of 1, k-means'."""
    distances = squared_distances(points, centres, run)
    if fuzziness == 1:
        return np.eye(len(centres), dtype=np.float32)[distances.argmin(axis=1)]
    distances += np.float32(1e-12)
    closeness = (distances.min(axis=1, keepdims=True) / distances) ** (1 / (fuzziness - 1))
    return closeness / closeness.sum(axis=1, keepdims=True)


def weighted_means(points: Points, weights: Floats, run: Run) -> Floats:
    """For each column of `weights`, the weighted mean of the points."""
    sums = points.transposed().times(weights, run).T if isinstance(points, Rows) else weights.T @ points
    return np.ascontiguousarray(sums / np.maximum(weights.sum(axis=0), 1e-30)[:, None], np.float32)


def spread_out(points: Points, k: int, run: Run, random: "np.random.Generator") -> Floats:
    """Up to `k` distinct points, chosen as k-means++ chooses them."""
    chosen = [_dense_row(points, int(random.integers(len(points))))]
    nearest = np.full(len(points), np.inf)
    negligible = 1e-5 * float(_squared_lengths(points).max())
    while len(chosen) < k:
        nearest = np.minimum(nearest, squared_distances(points, chosen[-1], run)[:, 0])
        reach = np.cumsum(np.where(nearest > negligible, nearest, 0))
        if reach[-1] == 0:
            break
        chosen.append(_dense_row(points, int(np.searchsorted(reach, random.random() * reach[-1], "right"))))
    return np.concatenate(chosen)


def sample_of(points: Points, random: "np.random.Generator") -> Points:
    if len(points) <= SAMPLE:
        return points
    rows = np.sort(random.choice(len(points), SAMPLE, replace=False))
    return points.take(rows) if isinstance(points, Rows) else points[rows]


def _alternate(points: Points, k: int, run: Run, seed: int, rounds: int, fuzziness: float) -> Clusters:
    random = np.random.default_rng(seed)
    sample = sample_of(points, random)
    centres = spread_out(sample, k, run, random)
    for _ in range(rounds):
        weights = memberships(sample, centres, run, fuzziness) ** fuzziness
        moved = np.where(weights.sum(axis=0)[:, None] > 0, weighted_means(sample, weights, run), centres)
        settled = np.abs(moved - centres).max(initial=0) <= 1e-4 * np.abs(centres).max(initial=0)
        centres = moved
        if settled:
            break
    return Clusters(centres, memberships(points, centres, run, fuzziness))


def _squared_lengths(points: Points) -> Floats:
    if isinstance(points, Rows):
        return points.with_values(np.square(points.value)).sums().astype(np.float32)
    return np.einsum("ij,ij->i", points, points)


def _dense_row(points: Points, row: int) -> Floats:
    return points.take(np.array([row])).to_dense() if isinstance(points, Rows) else points[row : row + 1]
