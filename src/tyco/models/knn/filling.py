"""The neighbourhood formula on a matrix whose gaps were filled, as in EMDP, SCBPCC and CBT."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tyco._kernels import filled
from tyco._kernels.threads import Run
from tyco.arrays import Floats, Numbers
from tyco.data.rows import Rows, offsets_of
from tyco.models.contract.model import Model
from tyco.models.contract.records import Call, Estimate, Evidence, Queries, Reasons, State
from tyco.models.knn.batches import Batches, blocks
from tyco.models.knn.neighbours import Side, average_of, everyone, reasons_from, term_of
from tyco.models.knn.similarity import nearest
from tyco.models.neighbourhood import Sums, blend, evidence


class Filled(NamedTuple):
    """Neighbour v's rating of target t: the one in `real`, else `table[group[v], t]`."""

    table: Floats
    means: Floats
    """By neighbour."""
    real: Rows | None = None
    """targets × neighbours; None if `table` holds the real ratings too."""
    group: Numbers | None = None
    """None gives each neighbour a row of their own, in which NaN stands for no value."""
    relative: bool = False
    """Whether `table` holds deviations from the neighbour's mean."""
    real_weight: float = 1.0
    filled_weight: float = 1.0

    def add_sums(self, lists: Rows, batches: Batches, k: int, sums: Sums, run: Run) -> None:
        """Write each query's sums over its `k` weightiest neighbours, out of its anchor's row of `lists`."""
        raters = 0 if self.real is None else len(self.real.index) / len(self.real)
        work = offsets_of(np.diff(batches.offsets) * (lists.counts[batches.anchor] + int(raters) + 10))
        scratch = np.zeros((run.threads_for(2 * work[-1]), filled.scratch_size(len(self.means))), np.float32)
        for slab in run.slabs(work, 2):
            filled.sums(self, lists, batches, k, scratch, sums, *slab)

    def reasons(
        self,
        side: Side,
        base: float,
        listed: tuple[Numbers, Floats],
        target: int,
        real: Rows,
        k: int,
        run: Run,
    ) -> Reasons | None:
        """Real ratings are the evidence. Filled ones make a term of their own, since nobody gave them."""
        numbers, similarity = listed
        ratings = self.table[numbers if self.group is None else self.group[numbers], target].astype(float)
        ratings += self.relative * self.means[numbers]
        places = real.locate(np.full(len(numbers), target, np.int32), numbers)
        given = places >= 0
        ratings[given] = real.value[places[given]]
        trust = np.where(given, self.real_weight, self.filled_weight * ~np.isnan(ratings)).astype(np.float32)
        weights = nearest((similarity * trust)[None], k, 0, run)[0]
        if not (used := weights > 0).any():
            return None
        deviations = (ratings - self.means[numbers])[used]
        found = evidence(numbers[used], weights[used], ratings[used].astype(np.float32), deviations)
        given = given[used]
        reasons = reasons_from(side, average_of(side), base, Evidence(*(column[given] for column in found)))
        name = (
            "what similar users are expected to give"
            if side == "user"
            else "what they would give similar items"
        )
        terms = {term_of(side): reasons.terms[term_of(side)], name: float(found.contribution[~given].sum())}
        return replace(reasons, terms=terms)


@dataclass(eq=False, repr=False)
class FilledUserModel(Model[State]):
    """User-based prediction on a matrix that is filled group by group, and so never has to be formed."""

    n_neighbours: int = 20

    @abstractmethod
    def _matrix(self, call: Call[State]) -> Filled:
        """The stored users' filled ratings."""

    @abstractmethod
    def _askers_means(self, call: Call[State]) -> Floats: ...

    @abstractmethod
    def _similarities(self, call: Call[State], users: Numbers) -> NDArray[Any]:
        """askers × stored users"""

    @abstractmethod
    def _eligible(self, call: Call[State], users: Numbers, similarity: Floats) -> Floats:
        """`similarity`, zeroed for the users who cannot be neighbours."""

    def _estimate(self, call: Call[State], queries: Queries) -> Estimate:
        batches, sums = Batches.of(queries.user, queries.item), Sums.zeros(len(queries.user))
        matrix = self._matrix(call)
        for part in blocks(len(batches.anchor), call.data.n_users):
            lists = self._lists(call, batches.anchor[part])
            some = batches._replace(
                anchor=everyone(len(lists)), offsets=batches.offsets[part.start : part.stop + 1]
            )
            matrix.add_sums(lists, some, self.n_neighbours, sums, call.run)
        value, support = blend(self._askers_means(call)[queries.user], sums)
        return Estimate(np.where(both_rated(call, queries), value, np.nan), support)

    def _reasons(self, call: Call[State], user: int, item: int) -> Reasons:
        listed = self._lists(call, np.array([user], np.int32)).row(0)
        base, matrix = float(self._askers_means(call)[user]), self._matrix(call)
        found = matrix.reasons("user", base, listed, item, call.data.by_item, self.n_neighbours, call.run)
        return found or super()._reasons(call, user, item)

    def _user_similarity(self, call: Call[State], user: int) -> Floats:
        return self._to_others(call, np.array([user], np.int32))[0]

    def _to_others(self, call: Call[State], users: Numbers) -> Floats:
        similarity = np.ascontiguousarray(np.clip(self._similarities(call, users), -1, 1), np.float32)
        stored = call.stored[users]
        similarity[np.flatnonzero(stored >= 0), stored[stored >= 0]] = 0
        similarity[:, call.data.by_user.counts == 0] = 0
        return similarity

    def _lists(self, call: Call[State], users: Numbers) -> Rows:
        return Rows.from_dense(self._eligible(call, users, self._to_others(call, users)))


def both_rated(call: Call[Any], queries: Queries) -> NDArray[np.bool_]:
    """Where both the user and the item have ratings; filling says nothing about the others."""
    return (call.rated.counts[queries.user] > 0) & (call.data.by_item.counts[queries.item] > 0)


def check_groups(group: Numbers, n_groups: int) -> None:
    if n_groups < 1 or group.min(initial=0) < 0 or group.max(initial=0) >= n_groups:
        raise ValueError("its groups are out of range")
