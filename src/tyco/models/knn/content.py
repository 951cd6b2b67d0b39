"""What the content-based and hybrid models know of an item."""

from typing import NamedTuple

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Doubles
from tyco.data.catalogue import Catalogue
from tyco.data.rows import Rows
from tyco.data.texts import Texts
from tyco.groups.item_groups import ItemGroups
from tyco.groups.properties import Encoder
from tyco.models.contract.training import Training

STAND_IN_GENRES = 20


class Properties(NamedTuple):
    vectors: Rows
    names: Texts | None
    """None where the properties do not come from content."""


def properties_of(catalogue: Catalogue | None, plain: bool = False) -> Properties | None:
    """Vectors of unit length or, if `plain`, from 0 to 1 in each place. None if there is no content."""
    if catalogue is None or not catalogue.has_content:
        return None
    encoder = Encoder.fit(catalogue)
    vectors = encoder.encode(catalogue, plain)
    return (
        Properties(vectors.with_values(np.minimum(vectors.value, 1)), encoder.names)
        if len(vectors.index)
        else None
    )


def item_properties(data: Training, run: Run, seed: int, plain: bool = False) -> Properties:
    """The items' content. Without any, groups of items that the same people rate stand in for genres."""
    if (properties := properties_of(data.catalogue, plain)) is not None:
        return properties
    groups = ItemGroups.from_ratings(data.by_item, data.by_user, STAND_IN_GENRES, "membership", run, seed)
    leading = groups.typicality >= groups.typicality.max(axis=1, keepdims=True) / 4
    vectors = Rows.from_dense(groups.typicality * leading)
    return Properties(vectors if plain else unit_length(vectors), None)


def lengths_of(rows: Rows) -> Doubles:
    return np.sqrt(rows.with_values(np.square(rows.value)).sums())


def unit_length(rows: Rows) -> Rows:
    return rows.with_values(rows.value / np.maximum(lengths_of(rows), 1e-20).repeat(rows.counts))
