"""Effective missing data prediction (Ma, King and Lyu, 2007)."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from tyco._kernels.threads import Run
from tyco.arrays import Floats
from tyco.data.rows import Rows
from tyco.models.contract.model import Model
from tyco.models.contract.options import between, one_of, within_budget
from tyco.models.contract.records import Call, Estimate, Queries, Reasons
from tyco.models.contract.training import Training
from tyco.models.knn.batches import Batches, blocks
from tyco.models.knn.filling import Filled, both_rated
from tyco.models.knn.mixture import mixed, mixed_reasons, mixed_values
from tyco.models.knn.neighbours import deviations_of, everyone, ones_like
from tyco.models.knn.similarity import EVERY, Pearson, Similarity
from tyco.models.neighbourhood import Sums, blend
from tyco.progress import tracked


@dataclass(frozen=True, eq=False)
class EMDPState:
    user_means: Annotated[Floats, "user"]
    item_means: Annotated[Floats, "item"]
    similar_users: Annotated[Rows, "user user"]
    similar_items: Annotated[Rows, "item item"]
    ratings: Annotated[Floats, "user item"]
    """Real, or filled in; NaN where a cell had no neighbours of either kind."""


@dataclass(eq=False, repr=False)
class EMDP(Model[EMDPState]):
    """λ · the user-based estimate + (1 − λ) · the item-based one, on a matrix first filled by that same rule.

    Neighbours are all whose damped Pearson correlation, on the real ratings, exceeds a threshold.
    """

    user_weight: float = 0.7
    """λ"""
    user_damping: float = 30
    """γ"""
    item_damping: float = 25
    """δ"""
    user_threshold: float = 0.4
    """η"""
    item_threshold: float = 0.4
    """θ"""
    fill: bool = True

    def _check(self) -> None:
        for name in ("user_weight", "user_threshold", "item_threshold"):
            between(name, getattr(self, name), 0, 1)
        for name in ("user_damping", "item_damping"):
            between(name, getattr(self, name), 0, 1e9)
        one_of("fill", self.fill, (True, False))

    def _learn(self, data: Training, run: Run) -> EMDPState:
        n_users, n_items = data.by_user.shape
        # The filled matrix, and lists in which a quarter of all pairs are neighbours.
        size = 4 * n_users * n_items + 2 * (n_users**2 + n_items**2)
        advice = "It fills the whole matrix; UserCF and ItemCF need no such memory"
        within_budget(f"EMDP on {n_users:,} users and {n_items:,} items", size, advice=advice)
        users = Similarity(data.by_user, data.by_user, data.by_item, Pearson.on(data, self.user_damping))
        items = Similarity.of_items(data, self.item_damping)
        state = EMDPState(
            data.by_user.means(data.mean, run),
            data.by_item.means(data.mean, run),
            users.lists(everyone(n_users), EVERY, self.user_threshold, run),
            items.lists(everyone(n_items), EVERY, self.item_threshold, run),
            np.empty((0, n_items), np.float32),
        )
        return replace(state, ratings=self._filled(data, state, state, data.by_user, run))

    def _fold_in(self, call: Call[EMDPState]) -> EMDPState:
        data, rated, run = call.data, call.rated, call.run
        within_budget(
            f"EMDP's rows for {len(rated):,} visitors", len(rated) * (4 * data.n_items + 2 * data.n_users)
        )
        similar = Similarity.of_users(call, self.user_damping).lists(
            everyone(len(rated)), EVERY, self.user_threshold, run
        )
        own = replace(call.state, user_means=rated.means(data.mean, run), similar_users=similar)
        return replace(own, ratings=self._filled(data, call.state, own, rated, run))

    def _filled(self, data: Training, state: EMDPState, own: EMDPState, rated: Rows, run: Run) -> Floats:
        """The rows of `rated`, with each gap estimated from the real ratings of its neighbours."""
        ratings = np.full(rated.shape, np.nan, np.float32)
        if self.fill:
            deviations = deviations_of(data.by_user, state.user_means)
            raters = ones_like(data.by_user)
            for part in tracked(list(blocks(*rated.shape)), "Filling the matrix"):
                users = np.arange(part.start, part.stop)
                similar, mine = own.similar_users.take(users), rated.take(users)
                by_users = _blended(own.user_means[part, None], (similar, deviations), (similar, raters), run)
                surprises = mine.with_values(mine.value - state.item_means[mine.index])
                items = state.similar_items
                by_items = _blended(state.item_means, (surprises, items), (ones_like(mine), items), run)
                ratings[part] = mixed_values(by_users, by_items, self.user_weight)
        ratings[rated.row_numbers(), rated.index] = rated.value
        return ratings

    def _estimate(self, call: Call[EMDPState], queries: Queries) -> Estimate:
        user, item, own = queries.user, queries.item, call.own
        users, items = _matrices(call)
        by_users, by_items = Sums.zeros(len(user)), Sums.zeros(len(user))
        users.add_sums(own.similar_users, Batches.of(user, item), EVERY, by_users, call.run)
        items.add_sums(own.similar_items, Batches.of(item, user), EVERY, by_items, call.run)
        user_mean, item_mean = own.user_means[user], own.item_means[item]
        value, support = mixed(blend(user_mean, by_users), blend(item_mean, by_items), self.user_weight)
        value = np.where(np.isnan(value), mixed_values(user_mean, item_mean, self.user_weight), value)
        return Estimate(np.where(both_rated(call, queries), value, np.nan), support)

    def _reasons(self, call: Call[EMDPState], user: int, item: int) -> Reasons:
        own, run = call.own, call.run
        users, items = _matrices(call)
        user_mean, item_mean = float(own.user_means[user]), float(own.item_means[item])
        by_users = users.reasons(
            "user", user_mean, own.similar_users.row(user), item, call.data.by_item, EVERY, run
        )
        by_items = items.reasons("item", item_mean, own.similar_items.row(item), user, call.rated, EVERY, run)
        means = self.user_weight * user_mean + (1 - self.user_weight) * item_mean
        found = mixed_reasons(by_users, by_items, self.user_weight)
        return found or Reasons("a mix of their average and the item's", means, {})

    def _user_similarity(self, call: Call[EMDPState], user: int) -> Floats:
        return Similarity.of_users(call, self.user_damping).row(user, call.run)

    def _item_similarity(self, call: Call[EMDPState], item: int) -> Floats:
        row = Similarity.of_items(call.data, self.item_damping).row(item, call.run)
        return row if row.any() else super()._item_similarity(call, item)


def _matrices(call: Call[EMDPState]) -> tuple[Filled, Filled]:
    """The stored users' ratings of each item, and the items' ratings by each asker."""
    return Filled(call.state.ratings, call.state.user_means), Filled(call.own.ratings.T, call.own.item_means)


def _blended(base: Floats, weighted: tuple[Rows, Rows], weight: tuple[Rows, Rows], run: Run) -> NDArray[Any]:
    """The neighbourhood formula for whole rows at once, where each of its sums is a sparse product."""
    return blend(
        base, Sums(Rows.product(*weighted, run), Rows.product(*weight, run), np.zeros(0, np.int32))
    ).value
