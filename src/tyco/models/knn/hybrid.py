"""What ICHM and UCHM share (Li and Kim, 2003): group ratings, and similarities that draw on them."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Floats, Numbers, whole_lanes
from tyco.data.rows import Rows
from tyco.groups.clusters import k_means, squared_distances
from tyco.groups.item_groups import MOST_GROUPS
from tyco.groups.typicality import unit_rows
from tyco.models.contract.options import between, one_of, whole, within_budget
from tyco.models.contract.records import Call, Estimate, Queries, Reasons, State
from tyco.models.contract.training import Training
from tyco.models.knn.content import unit_length
from tyco.models.knn.neighbours import Neighbourhood, NeighbourModel, check_neighbourhood
from tyco.models.knn.similarity import Damping, Groups, Pearson, Similarity

METHODS = ("combination", "enlarged")
DISTANCES = ("cosine", "euclidean")


@dataclass(frozen=True, eq=False)
class AdjustedKMeans:
    """Section 3.1: k-means, with a membership that falls from 1 at a centre to 0 at the point farthest from it."""

    cosine: bool
    centres: Annotated[Floats, "group property"]
    farthest: Annotated[Floats, "group"]

    @classmethod
    def fit(cls, points: Rows, n_groups: int, distance: str, run: Run, seed: int) -> "AdjustedKMeans":
        within_budget(
            f"{n_groups} groups of {len(points):,}", 32 * n_groups * (len(points) + points.n_columns)
        )
        cosine, described = distance == "cosine", points.take(np.flatnonzero(points.counts))
        if len(described) == 0:
            return cls(cosine, np.zeros((1, points.n_columns), np.float32), np.ones(1, np.float32))
        centres = k_means(unit_length(described) if cosine else described, n_groups, run, seed).centres
        unscaled = cls(cosine, centres, np.ones(len(centres), np.float32))
        return replace(unscaled, farthest=np.maximum(unscaled._distances(described, run).max(axis=0), 1e-3))

    def memberships(self, points: Rows, run: Run) -> Floats:
        """points × groups; zeros for a point with no properties."""
        return np.clip(1 - self._distances(points, run) / self.farthest, 0, 1) * (points.counts > 0)[:, None]

    def _distances(self, points: Rows, run: Run) -> Floats:
        if self.cosine:
            return 1 - unit_length(points).times(unit_rows(self.centres).T, run)
        return np.sqrt(squared_distances(points, self.centres, run))


def usual_membership(membership: Floats) -> Floats:
    """Each group's mean over those who belong to any."""
    members = max(int(membership.any(axis=1).sum()), 1)
    return (membership.sum(axis=0, dtype=np.float64) / members).astype(np.float32)


def check_group_ratings(names: tuple[str, ...], membership: Floats, group_ratings: Floats) -> None:
    if not names or (membership.shape[1], group_ratings.shape[1]) != (len(names), whole_lanes(len(names))):
        raise ValueError("its groups differ in number")


@dataclass(eq=False, repr=False)
class ClusteringHybrid(NeighbourModel[State]):
    """Neighbours by ratings and by groups at once. One with no ratings is placed by its groups alone."""

    n_groups: int = 30
    c: float = 0.4
    """The weight of group similarity, under the combination method."""
    n_neighbours: int = 30
    method: str = "combination"
    """Either "combination", a mix of two similarities, or "enlarged": one, with the groups as raters."""
    distance: str = "cosine"
    """To a group's centre: "cosine" or "euclidean"."""
    damping: Damping = 0
    """As in `UserCF`. The paper has none."""
    shrink: float = 0.0

    def _check(self) -> None:
        whole("n_groups", self.n_groups, 1, MOST_GROUPS)
        between("c", self.c, 0, 1)
        one_of("method", self.method, METHODS)
        one_of("distance", self.distance, DISTANCES)
        check_neighbourhood(self.n_neighbours, self.damping, self.shrink)

    def _group_ratings(self, membership: Floats, usual: Floats, data: Training) -> Floats:
        """Section 3.2: memberships in the form that the similarity takes them."""
        described = membership.any(axis=1, keepdims=True)
        if self.method == "combination":  # so that a dot product is the adjusted cosine
            centred = (membership - usual) * described
            values = unit_rows(centred * (np.abs(centred).max(axis=1, keepdims=True) > 1e-5))
        else:
            unit, shift, *_ = Pearson.on(data, 0)
            values = (
                (data.scale.low + data.scale.span * membership.astype(float)) * unit + shift
            ) * described
        padded = np.zeros((len(values), whole_lanes(values.shape[1])), np.float32)
        padded[:, : values.shape[1]] = values
        return padded

    def _with_groups(self, similarity: Similarity, own: Floats, stored: Floats, n_groups: int) -> Similarity:
        if self.method == "enlarged":
            return replace(similarity, groups=Groups(own, stored, appended=n_groups))
        return replace(similarity, groups=Groups(own, stored, share=self.c)) if self.c else similarity

    def _for_new(self, usual: Neighbourhood, anchors: Numbers, call: Call[State]) -> Neighbourhood:
        """Section 3.4: with no mean to start from, the weighted mean of the positive neighbours' ratings."""
        return replace(usual, own_means=None, means=None, floor=0.0, shrink=0.0)

    def _estimate(self, call: Call[State], queries: Queries) -> Estimate:
        usual = self._neighbourhood(call)
        anchor, _ = usual.oriented(queries.user, queries.item)
        new = usual.similarity.anchors.counts[anchor] == 0
        if not new.any():
            return usual.estimate(queries, call.run)
        value, support = np.empty(len(new)), np.empty(len(new), np.int32)
        for part, rule in (~new, usual), (new, self._for_new(usual, np.unique(anchor[new]), call)):
            if part.any():
                value[part], support[part] = rule.estimate(
                    Queries(queries.user[part], queries.item[part]), call.run
                )
        return Estimate(value, support)

    def _table(self, call: Call[State], users: Numbers) -> Floats:
        usual = self._neighbourhood(call)
        table = usual.table(users, call.run)
        if self._side == "item" and len(
            new := np.flatnonzero(call.data.by_item.counts == 0).astype(np.int32)
        ):
            table[:, new] = self._for_new(usual, new, call).table(users, call.run, new)
        return table

    def _reasons(self, call: Call[Any], user: int, item: int) -> Reasons:
        rule = self._neighbourhood(call)
        anchor, _ = rule.oriented(user, item)
        if rule.similarity.anchors.counts[anchor] == 0:
            rule = self._for_new(rule, np.array([anchor], np.int32), call)
        return rule.reasons(user, item, call.run)
