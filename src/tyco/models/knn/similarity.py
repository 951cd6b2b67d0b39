"""Similarities between users or between items, found when they are needed and never stored as n × n."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tyco._kernels import corating, filled, streaming
from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Flags, Floats, Numbers
from tyco.data.rows import Rows, offsets_of
from tyco.models.contract.records import Call
from tyco.models.contract.training import Training
from tyco.models.knn.batches import BLOCK_CELLS, Batches, blocks
from tyco.models.neighbourhood import Sums

EVERY = 2**31 - 1
"""A number of neighbours that leaves none out."""
NO_FLOOR = -math.inf
"""Lets negative similarities in, once the positive ones run out."""


Damping = float | Literal["overlap"]


class Pearson(NamedTuple):
    """Correlation over co-ratings, centred on their own means, times min(co-ratings, damping) / damping."""

    unit: float
    shift: float
    damping: float
    overlap: bool = False
    """Whether each pair's damping is the geometric mean of their numbers of ratings."""

    @classmethod
    def on(cls, data: Training, damping: Damping) -> "Pearson":
        # A power of two and a round centre, so that sums of whole or half stars stay exact.
        unit = 2.0 ** -min(max(round(math.log2(data.deviation)), -120), 120)
        shift = -round(2 * data.mean * unit) / 2
        return cls(unit, shift, 0, overlap=True) if damping == "overlap" else cls(unit, shift, damping)


class Groups(NamedTuple):
    """Dense vectors beside the sparse rows, padded with zeros to a multiple of eight."""

    of_anchors: Floats
    of_neighbours: Floats
    share: float = 0.0
    """The weight of their dot product, against 1 − share for the rows' similarity."""
    appended: int = 0
    """Or, how many of their places count as further co-ratings."""


@dataclass(frozen=True, eq=False)
class Similarity:
    """How like each of `neighbours` any of `anchors` is."""

    anchors: Rows
    neighbours: Rows
    columns: Rows
    """`neighbours`, transposed."""
    pearson: Pearson | None = None
    """None takes the dot product, which is the cosine of rows of unit length."""
    itself: Numbers | None = None
    """Each anchor's own number among the neighbours, or -1; None if they are numbered alike."""
    groups: Groups | None = None

    def __post_init__(self) -> None:
        fits = self.anchors.n_columns == self.neighbours.n_columns == len(self.columns)
        if self.groups is not None:
            width = self.groups.of_neighbours.shape[1]
            shapes = self.groups.of_anchors.shape, self.groups.of_neighbours.shape
            fits &= shapes == ((len(self.anchors), width), (len(self.neighbours), width))
        if not fits or self.columns.n_columns != len(self.neighbours):
            raise ValueError("the matrices of a similarity differ in shape")

    @classmethod
    def of_users(cls, call: Call[Any], damping: Damping) -> "Similarity":
        """Pearson, from the askers to the stored users."""
        data = call.data
        return cls(call.rated, data.by_user, data.by_item, Pearson.on(data, damping), call.stored)

    @classmethod
    def of_items(cls, data: Training, damping: Damping) -> "Similarity":
        return cls(data.by_item, data.by_item, data.by_user, Pearson.on(data, damping))

    def row(self, anchor: int, run: Run) -> Floats:
        return self.rows(np.array([anchor], np.int32), run)[0]

    def rows(self, anchors: Numbers, run: Run) -> Floats:
        """anchors × neighbours; 0 from an anchor to itself."""
        rows = np.empty((len(anchors), len(self.neighbours)), np.float32)
        work = self._work(anchors, len(self.neighbours))
        scratch = self._scratch(run.threads_for(work[-1]))
        for slab in run.slabs(work, 1):
            corating.rows(self, anchors, scratch, rows, *slab)
        return rows

    def lists(self, anchors: Numbers, k: int, floor: float, run: Run, among: Flags | None = None) -> Rows:
        """Each anchor's `k` nearest neighbours, out of those in `among` whose similarity exceeds `floor`."""
        parts = []
        for part in blocks(len(anchors), len(self.neighbours)):
            rows = self.rows(anchors[part], run)
            parts.append(Rows.from_dense(nearest(rows if among is None else rows * among, k, floor, run)))
        return stacked(parts)

    def sums(
        self,
        anchor: Numbers,
        target: Numbers,
        candidates: Rows,
        bases: Floats | None,
        k: int,
        floor: float,
        run: Run,
    ) -> Sums:
        """The formula's sums, over the anchor's `k` nearest in the target's row of `candidates`."""
        batches, sums = Batches.of(anchor, target), Sums.zeros(len(anchor))
        asked = np.add.reduceat(candidates.counts[target][batches.order], batches.offsets[:-1])
        work = self._work(batches.anchor, asked + 10 * np.diff(batches.offsets))
        similarity = self._narrowed(candidates, target) if len(batches.anchor) > 100 else self
        scratch = self._scratch(run.threads_for(work[-1]))
        for slab in run.slabs(work, 1):
            corating.sums(similarity, batches, candidates, bases, k, floor, scratch, sums, *slab)
        return sums

    def towards(self, anchors: Numbers, some: Numbers, run: Run) -> Iterator[Floats]:
        """`rows(anchors)[:, some]`, block by block, at the cost of those neighbours' rows alone.

        The anchors and the neighbours must be the same things.
        """
        if len(some) * len(self.neighbours) <= 4 * BLOCK_CELLS:  # a few long rows cost less than many short
            yield np.ascontiguousarray(self.rows(some, run).T[anchors])
            return
        neighbours, itself = self.neighbours.take(some), np.full(len(self.anchors), -1, np.int32)
        itself[some] = np.arange(len(some))
        groups = self.groups and self.groups._replace(of_neighbours=self.groups.of_neighbours[some])
        narrow = Similarity(self.anchors, neighbours, neighbours.transposed(), self.pearson, itself, groups)
        for part in blocks(len(anchors), len(some)):
            yield narrow.rows(anchors[part], run)

    def _narrowed(self, candidates: Rows, target: Numbers) -> "Similarity":
        """Without the co-ratings of neighbours that no query can use, if those are most of them.

        Scoring every item for one user then costs the rows of that user's items, not the whole matrix.
        """
        targets = np.zeros(len(candidates), bool)
        targets[target] = True
        if candidates.counts[targets].sum() > len(self.neighbours) / 2:
            return self
        used = candidates.take(np.flatnonzero(targets)).index
        numbers = np.full(len(self.neighbours), -1)
        numbers[used] = used
        return replace(self, columns=self.neighbours.take(numbers).transposed())

    def _work(self, anchors: Numbers, compared: int | NDArray[Any]) -> Doubles:
        """A running total of the nanoseconds that these anchors take, roughly."""
        if len(anchors) == 1:
            return np.array([0.0, 1.0])
        lengths = self.columns.counts.astype(np.float64)
        usual_length = np.square(lengths).sum() / max(len(self.columns.index), 1)  # as an entry sees it
        width = 0 if self.groups is None else self.groups.of_anchors.shape[1]
        work = np.zeros(len(anchors) + 1)
        np.cumsum(self.anchors.counts[anchors] * usual_length / 2 + compared * (2 + width / 8), out=work[1:])
        return work

    def _scratch(self, threads: int) -> Floats:
        return np.zeros((threads, corating.scratch_size(*self.neighbours.shape)), np.float32)


def nearest(similarity: Floats, k: int, floor: float, run: Run) -> Floats:
    """Zero, in place, all but each row's `k` highest similarities above `floor`. Ties go to the first."""
    n_rows, n = similarity.shape
    scratch = np.empty((run.threads, filled.scratch_size(n)), np.float32)
    for slab in run.slabs(n_rows, 2 * n):
        filled.keep_nearest(similarity, k, floor, scratch, *slab)
    return similarity


def streamed(similarity: Floats, given: Rows, bases: Floats, k: int, floor: float, run: Run) -> Sums:
    """The formula's sums for anchors × targets, without counts. `given` is neighbours × targets."""
    if not similarity.shape[1] == len(given) == len(bases):
        raise ValueError(f"cannot weigh rows of shape {given.shape} by {similarity.shape}")
    weighted, weight = np.empty((2, len(similarity), given.n_columns), np.float32)
    scratch = run.scratch(streaming.scratch_size(*given.shape))
    for slab in run.slabs(len(similarity), 10 * len(given) + len(given.index) + given.n_columns):
        streaming.sums(similarity, given, bases, k, floor, scratch, weighted, weight, *slab)
    return Sums(weighted, weight, np.zeros(0, np.int32))


def stacked(parts: list[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    offsets = offsets_of(np.concatenate([part.counts for part in parts]))
    index, value = (
        np.concatenate([part.index for part in parts]),
        np.concatenate([part.value for part in parts]),
    )
    return Rows(offsets, index, value, parts[0].n_columns)
