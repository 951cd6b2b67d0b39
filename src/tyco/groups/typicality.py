"""Typicality of items and of users in fuzzy groups (TyCo, sections 3.3 and 3.4)."""

import numpy as np

from tyco._kernels import typicality
from tyco._kernels.threads import Run
from tyco.arrays import Flags, Floats, whole_lanes
from tyco.data.rows import Rows
from tyco.data.scale import Scale
from tyco.groups.clusters import Points


def internal_similarity(properties: Points, prototypes: Floats, run: Run) -> Floats:
    """β: the cosine of each item's unit property vector with each prototype, and never below 0."""
    directions = unit_rows(prototypes).T
    cosines = properties.times(directions, run) if isinstance(properties, Rows) else properties @ directions
    return np.clip(cosines, 0, 1)


def central_tendency(beta: Floats) -> Floats:
    """w = β · δ, where δ is the item's mean dissimilarity to the other prototypes."""
    others = beta.shape[1] - 1
    if others == 0:
        return beta
    return beta * np.maximum(1 - (beta.sum(axis=1, keepdims=True) - beta) / np.float32(others), 0)


def user_typicality(
    rated: Rows,
    item_typicality: Floats,
    scale: Scale,
    run: Run,
    *,
    fuzzy: bool = True,
    skip: Flags | None = None,
) -> Floats:
    """v: the mean of how highly and how often each user rates each group's items, without the `skip` ratings."""
    n_items, n_groups = item_typicality.shape
    if n_items != rated.n_columns:
        raise ValueError(f"the ratings have {rated.n_columns} items and the typicality {n_items}")
    if len(rated.index) < n_items:  # pad only the rows that are read
        item_typicality = item_typicality[rated.index]
        rated = Rows(
            rated.offsets, np.arange(len(rated.index), dtype=np.int32), rated.value, len(rated.index)
        )
    padded = np.zeros((len(item_typicality), whole_lanes(n_groups)), np.float32)
    padded[:, :n_groups] = item_typicality
    result, scratch = np.empty((len(rated), n_groups), np.float32), run.scratch(2 * padded.shape[1])
    ratings = rated.offsets, rated.index, rated.value, skip
    for slab in run.slabs(rated.offsets, 1 + n_groups / 10):
        typicality.of_users(*ratings, padded, rating_zero(scale), scale.high, fuzzy, scratch, result, *slab)
    return result


def rating_zero(scale: Scale) -> float:
    """The paper's R / R_max assumes positive ratings; a scale that goes below zero counts from its bottom."""
    return min(0.0, scale.low)


def unit_rows(vectors: Floats) -> Floats:
    """Each row scaled to length 1; a row of zeros stays so."""
    lengths = np.sqrt(np.square(vectors).sum(axis=1, keepdims=True))
    return vectors / np.maximum(lengths, np.float32(1e-20))
