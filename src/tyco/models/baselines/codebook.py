"""CBT's codebook: the mean ratings between groups of users and groups of items in a dense block."""

from typing import NamedTuple

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Floats, Longs
from tyco.data.rows import Rows
from tyco.groups.clusters import k_means
from tyco.models.contract.options import within_budget
from tyco.models.contract.training import Training

ROUNDS = 10


class Codebook(NamedTuple):
    means: Floats
    """user groups × item groups, with the scale taken as 0 to 1"""
    items: Longs
    """The items of the block."""
    item_groups: Longs


def codebook_of(data: Training, block: int, shape: tuple[int, int], run: Run, seed: int) -> Codebook:
    """From the `block` busiest users and items; smaller than `shape` if some groups end up empty."""
    users, items = _busiest(data.by_user, block), _busiest(data.by_item, block)
    within_budget(
        f"A dense block of {len(users):,} × {len(items):,}", 32 * len(users) * (len(items) + shape[0])
    )
    ratings = _dense_block(data, users, items)
    u, v = _tri_factorise(ratings, shape, run, seed)
    return Codebook(np.clip(_block_means(ratings @ v, u, v), 0, 1), items, v.argmax(axis=1))


def _busiest(rows: Rows, count: int) -> Longs:
    return np.sort(np.argsort(-rows.counts, kind="stable")[: min(count, np.count_nonzero(rows.counts))])


def _dense_block(data: Training, users: Longs, items: Longs) -> Floats:
    """These users' ratings of these items. A gap holds its user's mean plus its item's mean deviation."""
    rows = as_shares(data.by_user.take(users), data)
    column = np.full(data.n_items, -1)
    column[items] = np.arange(len(items))
    inside = column[rows.index] >= 0
    cells, real, means = (
        (rows.row_numbers()[inside], column[rows.index][inside]),
        rows.value[inside],
        rows.means(0),
    )
    deviations = np.bincount(cells[1], real - means[cells[0]], len(items))
    ratings = means[:, None] + deviations / np.maximum(np.bincount(cells[1], minlength=len(items)), 1)
    ratings[cells] = real
    return np.clip(ratings, 0, 1).astype(np.float32)


def _tri_factorise(x: Floats, shape: tuple[int, int], run: Run, seed: int) -> tuple[Floats, Floats]:
    """U and V of X ≈ U S Vᵀ. Non-negative and orthogonal, they mark groups, as in k-means."""
    u = _indicators(k_means(x, shape[0], run, seed, rounds=1).membership)
    v = _indicators(k_means(np.ascontiguousarray(x.T), shape[1], run, seed, rounds=1).membership)
    for _ in range(ROUNDS):
        u = _regrouped(x, u, v)
        v = _regrouped(x.T, v, u)
    return u, v


def _block_means(sums: Floats, u: Floats, v: Floats) -> Floats:
    """`sums` is X V."""
    return (u.T @ sums) / np.outer(u.sum(axis=0), v.sum(axis=0))


def _regrouped(x: Floats, u: Floats, v: Floats) -> Floats:
    """U, with each row of X moved to the row of S that fits it best."""
    sums = x @ v
    s = _block_means(sums, u, v)
    return _indicators(2 * sums @ s.T - np.square(s) @ v.sum(axis=0))


def _indicators(fit: Floats) -> Floats:
    """Each row's best column, without the columns that no row chose."""
    used, group = np.unique(fit.argmax(axis=1), return_inverse=True)
    return np.eye(len(used), dtype=np.float32)[group]


def as_shares(rows: Rows, data: Training) -> Rows:
    """Ratings with the scale taken as 0 to 1."""
    return rows.with_values((rows.value - data.scale.low) / (data.scale.span or 1))
