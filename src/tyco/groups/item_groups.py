"""Fuzzy item groups, their prototypes, and each item's typicality in them (TyCo, sections 3.1 and 3.3)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, NamedTuple

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Flags, Floats
from tyco.data.catalogue import Items
from tyco.data.rows import Rows
from tyco.data.texts import Texts
from tyco.errors import InputError
from tyco.groups.clusters import Points, fuzzy_c_means, k_means, memberships, weighted_means
from tyco.groups.properties import Encoder
from tyco.groups.spectrum import leading_components
from tyco.groups.topics import learn_topics, topic_shares
from tyco.groups.typicality import central_tendency, internal_similarity, unit_rows

MOST_GROUPS = 1024
TYPICALITIES = ("central", "internal", "membership")


class Clustering(NamedTuple):
    learn: Callable[[Any, int, Run, int], Floats]
    """(properties, n_groups, run, seed) to a basis, groups × properties"""
    assign: Callable[[Any, Floats, Run], Floats]
    """(properties, basis, run) to memberships, items × groups"""


CLUSTERINGS = {
    "topics": Clustering(learn_topics, topic_shares),
    "kmeans": Clustering(lambda *given: k_means(*given).centres, partial(memberships, fuzziness=1)),
    "fuzzy-c-means": Clustering(lambda *given: fuzzy_c_means(*given).centres, memberships),
}
GROUPINGS = ("auto", *CLUSTERINGS, "ratings", "given")


@dataclass(frozen=True, eq=False)
class ItemGroups:
    grouping: str
    """One of `GROUPINGS`, but never "auto"."""
    measure: str
    """One of `TYPICALITIES`."""
    encoder: Encoder | None
    """None where the groups do not come from clustering content."""
    property_names: Texts | None
    basis: Annotated[Floats, "group property"]
    prototypes: Annotated[Floats, "group property"]
    typicality: Annotated[Floats, "item group"]

    @classmethod
    def from_content(
        cls, catalogue: Items | None, grouping: str, n: int, measure: str, run: Run, seed: int
    ) -> "ItemGroups":
        if catalogue is None or not catalogue.has_content:
            raise InputError(f"groups={grouping!r} needs item content: pass items, or leave groups at 'auto'")
        if grouping == "given":
            names, membership = _given_membership(catalogue)
            identity = np.eye(len(names), dtype=np.float32)
            return cls(grouping, "membership", None, names, identity, identity, membership)
        encoder = Encoder.fit(catalogue)
        properties = encoder.encode(catalogue)
        described = np.flatnonzero(properties.counts)
        if len(described) == 0:
            raise InputError("the item content says nothing that sets items apart; pass groups='ratings'")
        parts = _cluster(properties.take(described), CLUSTERINGS[grouping], n, measure, run, seed)
        return cls(
            grouping,
            measure,
            encoder,
            encoder.names,
            *parts[:2],
            _placed(parts[2], described, len(properties)),
        )

    @classmethod
    def from_ratings(
        cls, by_item: Rows, by_user: Rows, n: int, measure: str, run: Run, seed: int
    ) -> "ItemGroups":
        """Groups of items that the same people rate, whatever they thought of them."""
        item_weight, user_weight = (np.maximum(rows.counts, 1) ** -0.5 for rows in (by_item, by_user))
        components = leading_components(
            by_item, by_user, n, run, seed, row_weight=item_weight, column_weight=user_weight
        )
        rated = np.flatnonzero(by_item.counts)
        properties = unit_rows((components.left * components.strength)[rated])
        basis, prototypes, typicality = _cluster(
            properties, CLUSTERINGS["fuzzy-c-means"], n, measure, run, seed
        )
        return cls(
            "ratings", measure, None, None, basis, prototypes, _placed(typicality, rated, len(by_item))
        )

    def extended(
        self,
        typicality: Floats,
        described: Flags,
        catalogue: Items | None,
        by_item: Rows,
        by_user: Rows,
        run: Run,
    ) -> "ItemGroups":
        """These groups, with a place in them for new items. `typicality` is the old one in the new numbering."""
        if self.grouping == "ratings":
            # An item first rated now is typical of whatever its raters rate.
            new = np.flatnonzero(~typicality.any(axis=1) & (by_item.counts > 0))
            if len(new):
                raters = by_item.take(new)
                users, place = np.unique(raters.index, return_inverse=True)
                rated = by_user.take(users)
                habits = rated.times(typicality, run, pattern=True) / rated.counts[:, None]
                raters = Rows(raters.offsets, place.astype(np.int32), raters.value, len(users))
                typicality[new] = raters.times(habits, run, pattern=True) / raters.counts[:, None]
        elif described.any() and catalogue is not None:
            if self.encoder is None:
                return self.from_content(catalogue, self.grouping, 0, self.measure, run, 0)
            properties = self.encoder.encode(catalogue).take(np.flatnonzero(described))
            membership = CLUSTERINGS[self.grouping].assign(properties, self.basis, run)
            measured = _typicality(properties, membership, self.prototypes, self.measure, run)
            typicality[described] = measured * (properties.counts > 0)[:, None]
        return replace(self, typicality=typicality)


def _cluster(
    properties: Points, clustering: Clustering, n: int, measure: str, run: Run, seed: int
) -> tuple[Floats, Floats, Floats]:
    basis = clustering.learn(properties, n, run, seed)
    membership = clustering.assign(properties, basis, run)
    prototypes = weighted_means(properties, membership, run)
    return basis, prototypes, _typicality(properties, membership, prototypes, measure, run)


def _typicality(properties: Points, membership: Floats, prototypes: Floats, measure: str, run: Run) -> Floats:
    if measure == "membership":
        return membership
    beta = internal_similarity(properties, prototypes, run)
    central = central_tendency(beta)
    # Where all prototypes coincide, δ is 0 throughout and would leave no item typical of anything.
    return central if measure == "central" and central.max() > 1e-4 else beta


def _placed(values: Floats, rows: Any, n_rows: int) -> Floats:
    placed = np.zeros((n_rows, values.shape[1]), np.float32)
    placed[rows] = values
    return placed


def _given_membership(catalogue: Items) -> tuple[Texts, Floats]:
    """Each column of numbers, each flag and each tag is a group."""
    names = catalogue.number_names.tolist() + catalogue.tag_names.tolist()
    if len(names) > MOST_GROUPS:
        raise InputError(
            f"groups='given' takes at most {MOST_GROUPS:,} groups, but the items have {len(names):,}"
        )
    membership = np.hstack([np.nan_to_num(catalogue.numbers), np.minimum(catalogue.tags.to_dense(), 1)])
    for row, column in np.argwhere((membership < 0) | (membership > 1))[:1]:
        item = catalogue.ids.values[row]
        raise InputError(
            f"memberships run from 0 to 1, but item {item} has {membership[row, column]:g} in {names[column]!r}"
        )
    return Texts.of(names), np.ascontiguousarray(membership, np.float32)
