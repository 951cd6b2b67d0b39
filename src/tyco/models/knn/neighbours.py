"""The neighbourhood formula on real ratings, from either side, and the base of the models that use it."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Floats, Numbers
from tyco.data.rows import Rows
from tyco.errors import InputError
from tyco.models.contract.method import appeal
from tyco.models.contract.model import Model
from tyco.models.contract.options import between, whole
from tyco.models.contract.records import Call, Estimate, Evidence, Queries, Reasons, State
from tyco.models.knn.batches import blocks
from tyco.models.knn.similarity import EVERY, Damping, Similarity, nearest, streamed
from tyco.models.neighbourhood import blend, evidence

Side = Literal["user", "item"]


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """mean + Σ sim · (rating − neighbour's mean) / (Σ |sim| + shrink) over the k nearest candidates.

    On the user side the candidates are the item's raters; on the item side, the user's rated items.
    """

    side: Side
    similarity: Similarity
    candidates: Rows
    own_means: Floats | None = None
    """By anchor. Without means, the formula is the weighted mean of the ratings themselves."""
    means: Floats | None = None
    """By neighbour."""
    k: int = EVERY
    floor: float = 0.0
    """What a neighbour's similarity must exceed."""
    shrink: float = 0.0
    base_name: str = ""

    def oriented(self, user: Any, item: Any) -> tuple[Any, Any]:
        """The anchor, then the target."""
        return (user, item) if self.side == "user" else (item, user)

    def estimate(self, queries: Queries, run: Run) -> Estimate:
        anchor, target = self.oriented(queries.user, queries.item)
        sums = self.similarity.sums(anchor, target, self.candidates, self.means, self.k, self.floor, run)
        return blend(0.0 if self.own_means is None else self.own_means[anchor], sums, self.shrink)

    def table(self, users: Numbers, run: Run, items: Numbers | None = None) -> Floats:
        """Estimates for users × items, equal to `estimate`'s up to rounding. Only the item side takes `items`."""
        similarity = self.similarity
        means = np.zeros(len(similarity.neighbours), np.float32) if self.means is None else self.means
        if self.side == "user":
            anchors, given = users, similarity.neighbours
            rows: Iterator[Floats] = (
                similarity.rows(users[part], run) for part in blocks(len(users), len(given))
            )
        else:
            anchors = everyone(len(similarity.anchors)) if items is None else items
            given = self.candidates.take(users).transposed()
            used = np.flatnonzero(given.counts).astype(np.int32)
            given, means, rows = given.take(used), means[used], similarity.towards(anchors, used, run)
        shifts = (
            blend(0.0, streamed(block, given, means, self.k, self.floor, run), self.shrink) for block in rows
        )
        table = np.concatenate([shift.value.astype(np.float32) for shift in shifts])
        if self.own_means is not None:
            table += self.own_means[anchors, None]
        return table if self.side == "user" else table.T

    def reasons(self, user: int, item: int, run: Run) -> Reasons:
        anchor, target = self.oriented(user, item)
        numbers, ratings = self.candidates.row(target)
        weights = nearest(self.similarity.row(anchor, run)[numbers][None], self.k, self.floor, run)[0]
        if self.own_means is None or self.means is None:
            # A weighted mean reads best as a shift from the plain one.
            name, base = (
                average_of("item" if self.side == "user" else "user"),
                float(ratings.mean(dtype=float)),
            )
            deviations = ratings.astype(float) - base
        else:
            name, base = self.base_name or average_of(self.side), float(self.own_means[anchor])
            deviations = ratings.astype(float) - self.means[numbers]
        used = weights != 0
        found = evidence(numbers[used], weights[used], ratings[used], deviations[used], self.shrink)
        return reasons_from(self.side, name, base, found)


@dataclass(eq=False, repr=False)
class NeighbourModel(Model[State]):
    """A model that is one `Neighbourhood`."""

    _side: ClassVar[Side]

    @abstractmethod
    def _neighbourhood(self, call: Call[State]) -> Neighbourhood: ...

    def _estimate(self, call: Call[State], queries: Queries) -> Estimate:
        return self._neighbourhood(call).estimate(queries, call.run)

    def _table(self, call: Call[State], users: Numbers) -> Floats:
        """Estimates for users × all items."""
        return self._neighbourhood(call).table(users, call.run)

    def _rank(self, call: Call[State], users: Numbers) -> Floats:
        return scores_from(self._table(call, users), call, users)

    def _reasons(self, call: Call[State], user: int, item: int) -> Reasons:
        return self._neighbourhood(call).reasons(user, item, call.run)

    def _user_similarity(self, call: Call[State], user: int) -> Floats:
        if self._side != "user":
            return super()._user_similarity(call, user)
        return self._neighbourhood(call).similarity.row(user, call.run)

    def _item_similarity(self, call: Call[State], item: int) -> Floats:
        if self._side == "item" and (row := self._neighbourhood(call).similarity.row(item, call.run)).any():
            return row
        return super()._item_similarity(call, item)


def scores_from(table: Floats, call: Call[Any], users: Numbers) -> Floats:
    """Ranking scores from estimates for users × all items, where the fallback answers for a NaN."""
    fallback = call.biases.of(users[:, None], np.arange(call.data.n_items, dtype=np.int32))
    return appeal(call.data, np.where(np.isnan(table), fallback, table))


def check_neighbourhood(n_neighbours: int, damping: Damping, shrink: float) -> None:
    whole("n_neighbours", n_neighbours)
    if not isinstance(damping, str):
        between("damping", damping, 0, 1e9)
    elif damping != "overlap":
        raise InputError(f"damping must be a number or 'overlap', not {damping!r}")
    between("shrink", shrink, 0)


def average_of(side: Side) -> str:
    return "their average rating" if side == "user" else "the item's average"


def term_of(side: Side) -> str:
    return "similar users" if side == "user" else "their ratings of similar items"


def reasons_from(side: Side, base_name: str, base: float, found: Evidence) -> Reasons:
    terms = {term_of(side): float(found.contribution.sum())}
    if side == "user":
        return Reasons(base_name, base, terms, neighbours=found)
    return Reasons(base_name, base, terms, own_ratings=found)


def deviations_of(rows: Rows, means: Floats) -> Rows:
    """Each row less its mean."""
    return rows.with_values(rows.value - means.repeat(rows.counts))


def ones_like(rows: Rows) -> Rows:
    return rows.with_values(np.ones(len(rows.value), np.float32))


def everyone(count: int) -> Numbers:
    return np.arange(count, dtype=np.int32)
