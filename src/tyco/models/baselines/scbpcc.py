"""Scalable collaborative filtering with cluster-based smoothing (Xue et al., 2005)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Floats, Numbers
from tyco.data.rows import Rows, tally
from tyco.groups.grouping import Grouping, name_groups, typical_groups
from tyco.groups.item_groups import MOST_GROUPS
from tyco.models.contract.options import between, whole, within_budget
from tyco.models.contract.records import Call, Reasons
from tyco.models.contract.training import Training
from tyco.models.knn.content import lengths_of
from tyco.models.knn.filling import Filled, FilledUserModel, check_groups
from tyco.models.knn.neighbours import deviations_of, ones_like
from tyco.models.knn.similarity import nearest
from tyco.models.knn.user_groups import favourites

ROUNDS = 5  # a user's own ratings shape their centre, so few move after the first rounds


@dataclass(frozen=True, eq=False)
class SCBPCCState:
    means: Annotated[Floats, "user"]
    likeness: Annotated[Floats, "user group"]
    """Each user's correlation with each cluster."""
    cluster: Annotated[Numbers, "user"]
    smoothing: Annotated[Floats, "item group"]
    """ΔR: the mean deviation, from their own means, of a cluster's members who rated the item."""
    excess: Annotated[Floats, "rating"]
    """For each entry of `by_item`, its weighted deviation less the weighted ΔR that it stands in for."""
    square_excess: Annotated[Floats, "rating"]
    """The same difference, of their squares."""
    names: tuple[str, ...]
    favourites: Annotated[Floats, "item group"]

    @cached_property
    def squares(self) -> Floats:
        return np.square(self.smoothing)

    def check(self) -> None:
        check_groups(self.cluster, self.smoothing.shape[1])


@dataclass(eq=False, repr=False)
class SCBPCC(FilledUserModel[SCBPCCState]):
    """User-based prediction, where a neighbour's gap is their mean plus their cluster's mean deviation.

    Real ratings weigh 1 − λ and smoothed ones λ, both in the correlation and in the prediction.
    """

    n_groups: int = 20
    preselect: float = 0.3
    """Neighbours come from the user's nearest clusters, until those hold this share of all users."""
    smoothed_weight: float = 0.35
    """λ"""

    def _check(self) -> None:
        whole("n_groups", self.n_groups, 1, MOST_GROUPS)
        whole("n_neighbours", self.n_neighbours)
        between("preselect", self.preselect, 0, 1)
        between("smoothed_weight", self.smoothed_weight, 0, 1)

    def _learn(self, data: Training, run: Run) -> SCBPCCState:
        within_budget(
            f"SCBPCC with {self.n_groups} clusters", 24 * self.n_groups * (data.n_users + data.n_items)
        )
        means = data.by_user.means(data.mean, run)
        by_user = deviations_of(data.by_user, means)
        by_item = by_user.transposed()
        cluster, smoothing = self._cluster(by_user, by_item, run)
        real = (1 - self.smoothed_weight) * by_item.value
        smoothed = self.smoothed_weight * smoothing[by_item.row_numbers(), cluster[by_item.index]]
        liked = favourites(data, np.eye(smoothing.shape[1], dtype=np.float32)[cluster], run)
        return SCBPCCState(
            means,
            _likeness(by_user, smoothing, np.square(smoothing), run),
            cluster,
            smoothing,
            (real - smoothed).astype(np.float32),
            (np.square(real) - np.square(smoothed)).astype(np.float32),
            name_groups(None, None, liked, data.popularity, data.items, data.catalogue),
            liked,
        )

    def _cluster(self, by_user: Rows, by_item: Rows, run: Run) -> tuple[Numbers, Floats]:
        """k-means by Pearson's correlation, from centres that are users."""
        eligible = np.flatnonzero(lengths_of(by_user)) if by_user.value.any() else np.arange(1)
        seeds = np.random.default_rng(self.random_state).permutation(eligible)[: self.n_groups]
        smoothing = np.ascontiguousarray(by_user.take(seeds).to_dense().T)
        for _ in range(ROUNDS):
            nearest_centre = _likeness(by_user, smoothing, np.square(smoothing), run).argmax(axis=1)
            used, cluster = np.unique(nearest_centre, return_inverse=True)
            members = np.eye(len(used), dtype=np.float32)[cluster]
            smoothing = by_item.times(members, run)
            smoothing /= np.maximum(by_item.times(members, run, pattern=True), 1)
        return cluster.astype(np.int32), smoothing

    def _fold_in(self, call: Call[SCBPCCState]) -> SCBPCCState:
        state, means = call.state, call.rated.means(call.data.mean, call.run)
        deviations = deviations_of(call.rated, means)
        return replace(
            state, means=means, likeness=_likeness(deviations, state.smoothing, state.squares, call.run)
        )

    def _similarities(self, call: Call[SCBPCCState], users: Numbers) -> Floats:
        """Pearson over the asker's items: as if the other's were all smoothed, then mended where real."""
        state, by_item, weight, run = (
            call.state,
            call.data.by_item,
            np.float32(self.smoothed_weight),
            call.run,
        )
        own = deviations_of(call.rated.take(users), call.own.means[users])
        joint = own.product(by_item.with_values(state.excess), run)
        joint += (weight * own.times(state.smoothing, run)).take(state.cluster, axis=1)
        square = ones_like(own).product(by_item.with_values(state.square_excess), run)
        square += (weight**2 * own.times(state.squares, run, pattern=True)).take(state.cluster, axis=1)
        return _correlation(joint, square, own)

    def _eligible(self, call: Call[SCBPCCState], users: Numbers, similarity: Floats) -> Floats:
        cluster, likeness = call.state.cluster, call.own.likeness[users]
        order = np.argsort(-likeness, axis=1, kind="stable")
        sizes = tally(cluster, likeness.shape[1])[order]
        chosen = np.empty(order.shape, bool)
        np.put_along_axis(
            chosen, order, sizes.cumsum(axis=1) - sizes < max(self.preselect * len(cluster), 1), axis=1
        )
        similarity *= chosen.take(cluster, axis=1)
        # Everyone has at least the lesser weight on every item, so those far behind the nearest never get in.
        leading = nearest(similarity.copy(), self.n_neighbours, 0, call.run)
        full = np.count_nonzero(leading, axis=1) == self.n_neighbours
        last = np.where(leading > 0, leading, np.float32(1)).min(axis=1) * full
        lesser, greater = sorted((self.smoothed_weight, 1 - self.smoothed_weight))
        return similarity * (similarity >= last[:, None] * np.float32(0.999 * lesser / greater))

    def _askers_means(self, call: Call[SCBPCCState]) -> Floats:
        return call.own.means

    def _matrix(self, call: Call[SCBPCCState]) -> Filled:
        state, weight = call.state, self.smoothed_weight
        return Filled(
            state.smoothing.T, state.means, call.data.by_item, state.cluster, True, 1 - weight, weight
        )

    def _reasons(self, call: Call[SCBPCCState], user: int, item: int) -> Reasons:
        state = call.state
        groups = typical_groups(state.names, np.clip(call.own.likeness[user], 0, 1), state.favourites[item])
        return replace(super()._reasons(call, user, item), groups=groups)

    def _groups(self, call: Call[SCBPCCState]) -> Grouping:
        return Grouping(call.state.names, call.state.favourites, np.clip(call.state.likeness, 0, 1))


def _likeness(deviations: Rows, smoothing: Floats, squares: Floats, run: Run) -> Floats:
    return _correlation(
        deviations.times(smoothing, run), deviations.times(squares, run, pattern=True), deviations
    )


def _correlation(joint: Floats, square: Floats, own: Rows) -> Floats:
    """Σ x·y / √(Σ x² · Σ y²), or 0 where either side is flat."""
    lengths = lengths_of(own).astype(np.float32)[:, None]
    varied = square > 1e-6 * square.max(axis=1, keepdims=True)
    return np.divide(
        joint, np.sqrt(np.abs(square)) * lengths, out=np.zeros_like(joint), where=varied & (lengths > 0)
    )
