"""TyCo's groups, typicality and user neighbours, in the space that taste has learned."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Floats, Numbers
from tyco.data.rows import Rows
from tyco.groups.clusters import k_means, memberships, weighted_means
from tyco.groups.grouping import name_groups
from tyco.groups.typicality import user_typicality
from tyco.models.contract.records import Change, carried
from tyco.models.contract.training import Training
from tyco.models.neighbourhood import Sums
from tyco.models.plus.beliefs import residuals
from tyco.models.plus.taste import Taste
from tyco.models.user_space import Askers, UserSpace, as_points, centre_of

PLACING_ITEMS = 2_000  # the most rated, whose factors are their own and not just their prior's
LUCK = 2.5  # standard errors, at least, by which a property must stand out in a group to name it
NEIGHBOUR_SHARE = 0.1  # γ is the similarity that this share of pairs of users reach


@dataclass(frozen=True, eq=False)
class Kinds:
    names: tuple[str, ...]
    prototypes: Annotated[Floats, "group taste"]
    item_typicality: Annotated[Floats, "item group"]
    user_typicality: Annotated[Floats, "user group"]
    centre: Annotated[Floats, "group"]
    gamma: float

    @classmethod
    def fit(cls, data: Training, taste: Taste, n_groups: int, run: Run, seed: int) -> "Kinds":
        directions, counts = taste.directions(slice(-1)), data.by_item.counts
        known = np.argsort(-counts, kind="stable")[
            : min(PLACING_ITEMS, max(n_groups, np.count_nonzero(counts) * 2 // 3))
        ]
        prototypes = k_means(directions[known], n_groups, run, seed, rounds=10).centres
        of_items = memberships(directions, prototypes, run)
        of_users = user_typicality(data.by_user, of_items, data.scale, run)
        raters = np.random.default_rng(seed).choice(np.flatnonzero(data.by_user.counts), (2, 2_000))
        distances = np.linalg.norm(of_users[raters[0]] - of_users[raters[1]], axis=1)
        gamma = round(float(np.exp(-np.quantile(distances, NEIGHBOUR_SHARE))), 3)
        names = _names(data, taste, of_items, run)
        return cls(names, prototypes, of_items, of_users, centre_of(of_users.mean(axis=0)), gamma)

    def revised(self, data: Training, change: Change, stale: Numbers, taste: Taste, run: Run) -> "Kinds":
        of_items, of_users = (
            carried(self.item_typicality, change.item_was),
            carried(self.user_typicality, change.user_was),
        )
        of_items[stale] = memberships(taste.directions(stale), self.prototypes, run)
        of_users[change.users] = user_typicality(data.by_user.take(change.users), of_items, data.scale, run)
        return replace(self, item_typicality=of_items, user_typicality=of_users)

    @cached_property
    def space(self) -> UserSpace:
        return UserSpace(self.points(self.user_typicality), "distance", self.gamma)

    def points(self, typicality: Floats) -> Floats:
        return as_points(typicality, "distance", self.centre)

    def sums(
        self, askers: Askers, asker: Numbers, item: Numbers, by_item: Rows, taste: Taste, run: Run
    ) -> Sums:
        """TyCo's sums, over the neighbours' residuals. `taste` has the stored users."""
        items, row = np.unique(item, return_inverse=True)
        raters = residuals(
            by_item.take(items), taste.units, taste.items.beliefs.mean[items], taste.users.beliefs.mean, run
        )
        no_base = np.zeros(by_item.n_columns, np.float32)
        return self.space.sums(askers, asker, row.astype(np.int32), raters, no_base, run)

    def check(self) -> None:
        if not 0 < len(self.names) == len(self.prototypes) or not 0 <= self.gamma <= 1:
            raise ValueError("its groups are inconsistent")


def _names(data: Training, taste: Taste, typicality: Floats, run: Run) -> tuple[str, ...]:
    """By the properties that a group clearly has more of than items at large."""
    encoder, distinctive = taste.items.content.encoder, None
    if encoder is not None and data.catalogue is not None:
        weights = typicality * np.log1p(data.by_item.counts, dtype=np.float32)[:, None]
        weights = np.hstack([weights, weights.sum(axis=1, keepdims=True)])
        means = weighted_means(encoder.encode(data.catalogue), weights, run)
        members = np.square(weights.sum(axis=0)) / np.maximum(np.square(weights).sum(axis=0), 1e-30)
        by_luck = LUCK * np.sqrt(np.abs(means[-1] * (1 - means[-1])) / np.maximum(members[:-1, None], 1))
        distinctive = (means[:-1] - 0.75 * means[-1]) * (means[:-1] - means[-1] > by_luck)
    properties = None if encoder is None else encoder.names
    return name_groups(distinctive, properties, typicality, data.popularity, data.items, data.catalogue)
