"""Users as points, and their neighbours at a threshold γ (TyCo, sections 3.5 and 3.6).

The kernels work on the gap between two points: half their squared distance (see _kernels/tile.pxd).
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tyco._kernels import prediction, similarity
from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Floats, Longs, Numbers
from tyco.data.rows import Rows, offsets_of
from tyco.groups.typicality import unit_rows
from tyco.models.contract.options import within_budget
from tyco.models.neighbourhood import Sums

SIMILARITIES = ("distance", "cosine", "pearson")
ROUNDING = 1e-6  # the gap that rounding can leave between identical users
POLYNOMIAL_REACH = 0.36  # up to this distance a quartic matches exp to single precision


def centre_of(mean_vector: Doubles | Floats) -> Floats:
    """The origin for distances. Rounded, so that the order of summing the mean cannot move it."""
    return (np.round(np.asarray(mean_vector, np.float64) * 64) / 64).astype(np.float32)


def as_points(vectors: Floats, kind: str, centre: Floats | float = 0.0) -> Floats:
    """users × (size + 1). A user whose vector is all zeros has no neighbours and is no one's."""
    points = np.empty((len(vectors), vectors.shape[1] + 1), np.float32)
    if kind == "distance":
        points[:, :-1] = vectors - centre  # far from the origin, the gap of a close pair is lost in rounding
        points[:, -1] = np.square(points[:, :-1]).sum(axis=1) / 2
    else:
        spread = vectors - vectors.mean(axis=1, keepdims=True) if kind == "pearson" else vectors
        flat = np.abs(spread).max(axis=1, keepdims=True) < 1e-6  # rounding noise has no direction
        points[:, :-1], points[:, -1] = unit_rows(spread) * ~flat, 0.5
    points[~vectors.any(axis=1), -1] = np.inf
    return points


class Askers(NamedTuple):
    points: Floats
    itself: Numbers
    """Each one's number among the stored users, or -1."""

    def take(self, rows: Numbers | list[int]) -> "Askers":
        return Askers(self.points[rows], self.itself[rows])


@dataclass(frozen=True)
class UserSpace:
    points: Floats
    kind: str
    gamma: float

    def neighbours(self, askers: Askers, run: Run, among: Numbers | None = None) -> Rows:
        """askers × users: all similarities that reach γ, to the users `among` (ascending) or to all."""
        counts = self._list(askers, among, False, None, run)[2]
        advice = "Ask for fewer users at a time, or cap the lists' length."
        within_budget(f"Listing {counts.sum():,} neighbours", 8 * counts.sum(), advice=advice)
        offsets = offsets_of(counts)
        index, value, _ = self._list(askers, among, False, offsets, run)
        return Rows(offsets, index, value, len(self.points))

    def nearest(self, askers: Askers, most: int, run: Run) -> Rows:
        """Like `neighbours`, but only the `most` nearest, and each row in descending order of similarity."""
        most, n = min(most, len(self.points)), len(askers.points)
        within_budget(f"Listing {most:,} neighbours of {n:,} users", 8 * most * n, advice="Ask for fewer.")
        offsets = np.arange(n + 1, dtype=np.int64) * most
        index, value, counts = self._list(askers, None, True, offsets, run)
        lists = Rows(offsets, index, value, len(self.points))
        return lists if (counts == most).all() else lists.select((np.arange(most) < counts[:, None]).ravel())

    def sums(
        self, askers: Askers, asker: Numbers, item: Numbers, by_item: Rows, base: Floats, run: Run
    ) -> Sums:
        """The neighbourhood formula's sums for each (asker, item). `base` is each stored user's."""
        sums = Sums.zeros(len(item))
        self._sum(askers, asker, item, by_item, base, *sums, run)
        return sums

    def sums_by_gamma(
        self, askers: Askers, asker: Numbers, item: Numbers, by_item: Rows, base: Floats, run: Run
    ) -> tuple[Doubles, Sums]:
        """A ladder of descending thresholds, and the sums at each: thresholds × queries, without counts."""
        weighted, weight = np.zeros((2, len(item), prediction.GAP_BANDS), np.float32)
        self._sum(askers, asker, item, by_item, base, weighted.ravel(), weight.ravel(), None, run)
        ladder = [np.ascontiguousarray(bands.T) for bands in (weighted, weight)]
        for rungs in ladder:
            for rung in range(1, len(rungs)):
                rungs[rung] += rungs[rung - 1]
        gaps = np.array(prediction.band_ends())
        gammas = np.exp(-np.sqrt(2 * gaps)) if self.kind == "distance" else np.maximum(1 - gaps, 0)
        return gammas, Sums(ladder[0], ladder[1], np.zeros(0, np.int32))

    def _list(
        self, askers: Askers, among: Numbers | None, nearest: bool, offsets: Longs | None, run: Run
    ) -> tuple[Numbers, Floats, Longs]:
        room, tile = 0 if offsets is None else int(offsets[-1]), similarity.TILE_ASKERS
        index, value = np.empty(room, np.int32), np.empty(room, np.float32)
        counts = np.zeros(len(askers.points), np.int64)
        rule, scratch = self._rule_for(askers), run.scratch((self.points.shape[1] + 1) * tile)
        others = len(self.points if among is None else among)
        for slab in run.slabs(-(-len(askers.points) // tile), others * (20 + self.points.shape[1] / 2)):
            similarity.neighbours(
                *askers, self.points, among, rule, nearest, offsets, index, value, counts, scratch, *slab
            )
        return index, value, counts

    def _sum(
        self, askers: Askers, asker: Numbers, item: Numbers, by_item: Rows, base: Floats,
        weighted: Floats, weight: Floats, count: Numbers | None, run: Run,
    ) -> None:  # fmt: skip
        if not by_item.n_columns == len(self.points) == len(base):
            raise ValueError("the ratings, points and bases are not of the same users")
        order = _by_item_order(item, len(by_item))
        starts, work = np.empty((2, len(item) + 1), np.int64)
        batches = prediction.plan(item, order, by_item.offsets, starts, work)
        queries = *askers, asker, item, order, starts
        raters = self.points, by_item.offsets, by_item.index, by_item.value, base
        rule, scratch = (
            self._rule_for(askers),
            run.scratch((self.points.shape[1] + 1) * prediction.BATCH_QUERIES),
        )
        for slab in run.slabs(
            work[: batches + 1], (0.2 if count is not None else 1.5) + self.points.shape[1] / 60
        ):
            prediction.sums(*queries, *raters, rule, weighted, weight, count, scratch, *slab)

    def _rule_for(self, askers: Askers) -> Floats:
        size = self.points.shape[1] - 1
        if askers.points.shape != (len(askers.itself), size + 1) or size < 1:
            raise ValueError("the askers are not points of this space")
        return _rule(self.kind, float(self.gamma), size)


@lru_cache(maxsize=256)
def _rule(kind: str, gamma: float, size: int) -> Floats:
    """The kernels' `Rule`: the widest gap of a neighbour, and how a gap becomes a similarity."""
    if kind != "distance":
        return np.array([min(max(1 - gamma, ROUNDING), 1 - ROUNDING), -1, 0, 0, 0, 0, 0], np.float32)
    diameter = math.sqrt(size) * 1.001  # typicality runs from 0 to 1
    reach = min(-math.log(gamma), diameter) if gamma > 0 else diameter
    squarings = math.ceil(math.log2(max(reach / POLYNOMIAL_REACH, 1)))
    # A quartic through exp(−d) at the Chebyshev-Lobatto points, which include d = 0: no similarity passes 1.
    nodes = POLYNOMIAL_REACH * (1 - np.cos(np.pi * np.arange(5) / 4)) / 2
    coefficients = np.linalg.solve(np.vander(nodes, increasing=True), np.exp(-nodes))
    distance_per_root_gap = math.sqrt(2) / 2**squarings
    return np.array(
        [max(reach**2 / 2, ROUNDING), squarings, *coefficients * distance_per_root_gap ** np.arange(5)],
        np.float32,
    )


def _by_item_order(item: Numbers, n_items: int) -> Numbers:
    if 16 * len(item) < n_items + 4096:  # too few to repay a counting sort
        return item.argsort().astype(np.int32)
    places = np.arange(len(item), dtype=np.int32)
    return Rows.grouped(item, places, places.view(np.float32), (n_items, len(item))).index
