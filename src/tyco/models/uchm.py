"""UCHM, the user-based clustering hybrid method (Li and Kim, 2003): ICHM's transpose, on user profiles."""

import math
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Floats
from tyco.data.rows import Rows, tally
from tyco.errors import InputError
from tyco.groups.grouping import Grouping, name_groups, typical_groups
from tyco.models.contract.options import between, one_of
from tyco.models.contract.records import Call, Reasons, carried
from tyco.models.contract.training import Training
from tyco.models.knn.batches import blocks
from tyco.models.knn.content import item_properties, properties_of
from tyco.models.knn.hybrid import AdjustedKMeans, ClusteringHybrid, check_group_ratings, usual_membership
from tyco.models.knn.neighbours import Neighbourhood, everyone
from tyco.models.knn.similarity import NO_FLOOR, Similarity, stacked
from tyco.models.knn.user_groups import favourites

PROFILES = ("auto", "learned", "given")
MOST_ATTRIBUTES = 500  # a profile holds every attribute of every liked item, so rare ones would fill memory


@dataclass(frozen=True, eq=False)
class UCHMState:
    means: Annotated[Floats, "user"]
    attributes: Annotated[Rows | None, "item property"]
    """What profiles are learned from; None if they were given."""
    threshold: float
    clusters: AdjustedKMeans
    usual: Annotated[Floats, "group"]
    membership: Annotated[Floats, "user group"]
    group_ratings: Annotated[Floats, "user lane"]
    names: tuple[str, ...]
    favourites: Annotated[Floats, "item group"]

    def check(self) -> None:
        check_group_ratings(self.names, self.membership, self.group_ratings)


@dataclass(eq=False, repr=False)
class UCHM(ClusteringHybrid[UCHMState]):
    """The user's mean + Σ sim · (rating − rater's mean) / Σ |sim|, over the item's nearest raters.

    sim = (1 − c) · Pearson over co-rated items + c · the adjusted cosine of memberships in profile groups.
    """

    _side = "user"

    profiles: str = "auto"
    """Either "learned" from liked items or "given" as `fit(users=...)`; "auto" takes any that are given."""
    threshold: float | None = None
    """An item rated above this adds to a learned profile. None is the middle of the scale."""

    def _check(self) -> None:
        super()._check()
        one_of("profiles", self.profiles, PROFILES)
        if self.threshold is not None:
            between("threshold", self.threshold, -math.inf)

    def _learn(self, data: Training, run: Run) -> UCHMState:
        threshold = (
            (data.scale.low + data.scale.high) / 2 if self.threshold is None else float(self.threshold)
        )
        given = None if self.profiles == "learned" else properties_of(data.attributes)
        if given is not None:
            attributes, attribute_names, profiles = None, None, given.vectors
        elif self.profiles == "given":
            raise InputError(
                "profiles='given' needs user attributes: pass users, or leave profiles at 'auto'"
            )
        else:
            attributes, attribute_names = item_properties(data, run, self.random_state, plain=True)
            attributes = _commonest(attributes)
            profiles = learned_profiles(data.by_user, attributes, threshold, run)

        clusters = AdjustedKMeans.fit(profiles, self.n_groups, self.distance, run, self.random_state)
        membership = clusters.memberships(profiles, run)
        usual, liked = usual_membership(membership), favourites(data, membership, run)
        distinctive = clusters.centres - clusters.centres.mean(axis=0)
        names = name_groups(distinctive, attribute_names, liked, data.popularity, data.items, data.catalogue)
        group_ratings, means = (
            self._group_ratings(membership, usual, data),
            data.by_user.means(data.mean, run),
        )
        return UCHMState(
            means, attributes, threshold, clusters, usual, membership, group_ratings, names, liked
        )

    def _fold_in(self, call: Call[UCHMState]) -> UCHMState:
        state, run = call.state, call.run
        if state.attributes is None:
            membership = carried(state.membership, call.stored)
        else:
            membership = state.clusters.memberships(
                learned_profiles(call.rated, state.attributes, state.threshold, run), run
            )
        group_ratings, means = (
            self._group_ratings(membership, state.usual, call.data),
            call.rated.means(call.data.mean, run),
        )
        return replace(state, means=means, membership=membership, group_ratings=group_ratings)

    def _neighbourhood(self, call: Call[UCHMState]) -> Neighbourhood:
        own, state, by_ratings = call.own, call.state, Similarity.of_users(call, self.damping)
        similarity = self._with_groups(by_ratings, own.group_ratings, state.group_ratings, len(state.names))
        return Neighbourhood(
            "user",
            similarity,
            call.data.by_item,
            own.means,
            state.means,
            self.n_neighbours,
            NO_FLOOR,
            self.shrink,
        )

    def _reasons(self, call: Call[UCHMState], user: int, item: int) -> Reasons:
        groups = typical_groups(call.state.names, call.own.membership[user], call.state.favourites[item])
        return replace(super()._reasons(call, user, item), groups=groups)

    def _groups(self, call: Call[UCHMState]) -> Grouping:
        return Grouping(call.state.names, call.state.favourites, call.state.membership)


def learned_profiles(rated: Rows, attributes: Rows, threshold: float, run: Run) -> Rows:
    """Section 3.6: each attribute's share among the user's items rated above `threshold`."""
    liked = rated.select(rated.value > np.float32(threshold))
    shares = liked.with_values(1 / liked.counts.repeat(liked.counts))
    users = everyone(len(rated))
    parts = blocks(len(rated), attributes.n_columns)
    return stacked([Rows.from_dense(shares.take(users[part]).product(attributes, run)) for part in parts])


def _commonest(attributes: Rows) -> Rows:
    kept = np.zeros(attributes.n_columns, bool)
    kept[np.argsort(-tally(attributes.index, attributes.n_columns), kind="stable")[:MOST_ATTRIBUTES]] = True
    return attributes.select(kept[attributes.index])
