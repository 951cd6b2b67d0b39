"""ICHM, the item-based clustering hybrid method (Li and Kim, 2003)."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Floats, Numbers
from tyco.groups.grouping import Grouping, name_groups, typical_groups
from tyco.groups.typicality import user_typicality
from tyco.models.contract.options import one_of
from tyco.models.contract.records import Call, Reasons
from tyco.models.contract.training import Training
from tyco.models.knn.content import item_properties
from tyco.models.knn.hybrid import AdjustedKMeans, ClusteringHybrid, check_group_ratings, usual_membership
from tyco.models.knn.neighbours import Neighbourhood
from tyco.models.knn.similarity import NO_FLOOR, Similarity

NEW_ITEM_RULES = ("weighted", "neighbour-mean")


@dataclass(frozen=True, eq=False)
class ICHMState:
    means: Annotated[Floats, "item"]
    names: tuple[str, ...]
    membership: Annotated[Floats, "item group"]
    group_ratings: Annotated[Floats, "item lane"]

    def check(self) -> None:
        check_group_ratings(self.names, self.membership, self.group_ratings)


@dataclass(eq=False, repr=False)
class ICHM(ClusteringHybrid[ICHMState]):
    """The item's mean + Σ sim · (rating − rated item's mean) / Σ |sim|, over the user's nearest items.

    sim = (1 − c) · Pearson over common raters + c · the adjusted cosine of memberships in content groups.
    """

    _side = "item"

    new_items: str = "weighted"
    """Either "weighted", the weighted mean of the user's ratings, or "neighbour-mean": the formula above,
    starting from the mean of all ratings of the new item's nearest items."""

    def _check(self) -> None:
        super()._check()
        one_of("new_items", self.new_items, NEW_ITEM_RULES)

    def _learn(self, data: Training, run: Run) -> ICHMState:
        names, membership = self._item_groups(data, run)
        group_ratings = self._group_ratings(membership, usual_membership(membership), data)
        return ICHMState(data.by_item.means(data.mean, run), names, membership, group_ratings)

    def _item_groups(self, data: Training, run: Run) -> tuple[tuple[str, ...], Floats]:
        vectors, properties = item_properties(data, run, self.random_state)
        clusters = AdjustedKMeans.fit(vectors, self.n_groups, self.distance, run, self.random_state)
        membership = clusters.memberships(vectors, run)
        names = name_groups(
            clusters.centres, properties, membership, data.popularity, data.items, data.catalogue
        )
        return names, membership

    def _neighbourhood(self, call: Call[ICHMState]) -> Neighbourhood:
        state, by_ratings = call.state, Similarity.of_items(call.data, self.damping)
        similarity = self._with_groups(by_ratings, state.group_ratings, state.group_ratings, len(state.names))
        return Neighbourhood(
            "item", similarity, call.rated, state.means, state.means, self.n_neighbours, NO_FLOOR, self.shrink
        )

    def _for_new(self, usual: Neighbourhood, anchors: Numbers, call: Call[ICHMState]) -> Neighbourhood:
        if self.new_items == "weighted":
            return super()._for_new(usual, anchors, call)
        counts, means = call.data.by_item.counts, call.state.means.copy()
        near = usual.similarity.lists(anchors, self.n_neighbours, 0, call.run, among=counts > 0)
        pooled = near.times(counts, pattern=True)
        means[anchors] = near.times(counts * means, pattern=True) / np.where(pooled > 0, pooled, np.nan)
        return replace(usual, own_means=means, base_name="the average of the items most like it")

    def _reasons(self, call: Call[ICHMState], user: int, item: int) -> Reasons:
        state = call.state
        taste = user_typicality(
            call.rated.take(np.array([user])), state.membership, call.data.scale, call.run
        )[0]
        groups = typical_groups(state.names, taste, state.membership[item])
        return replace(super()._reasons(call, user, item), groups=groups)

    def _groups(self, call: Call[ICHMState]) -> Grouping:
        """The paper has no typicality of users; TyCo's definition supplies it."""
        data, state = call.data, call.state
        return Grouping(
            state.names,
            state.membership,
            user_typicality(data.by_user, state.membership, data.scale, call.run),
        )
