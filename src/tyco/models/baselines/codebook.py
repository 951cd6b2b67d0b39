"""CBT's codebook: the mean ratings between groups of users and groups of items in a dense block."""

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Floats, Longs
from tyco.data.rows import Rows
from tyco.groups.clusters import k_means
from tyco.models.contract.options import within_budget
from tyco.models.contract.training import Training

ROUNDS = 20


def codebook_of(data: Training, block: int, shape: tuple[int, int], run: Run, seed: int) -> Floats:
    """At most `shape`, with the scale taken as 0 to 1."""
    users, items = _busiest(data.by_user, block), _busiest(data.by_item, block)
    within_budget(
        f"A dense block of {len(users):,} × {len(items):,}", 32 * len(users) * (len(items) + shape[0])
    )
    ratings = _dense_block(data, users, items)
    by_user, by_item = _tri_factorise(ratings, shape, run, seed)
    return (by_user.T @ ratings @ by_item) / np.outer(by_user.sum(axis=0), by_item.sum(axis=0))


def _busiest(rows: Rows, count: int) -> Longs:
    return np.sort(np.argsort(-rows.counts, kind="stable")[: min(count, np.count_nonzero(rows.counts))])


def _dense_block(data: Training, users: Longs, items: Longs) -> Floats:
    """These users' ratings of these items, with each gap holding its user's mean."""
    rows = data.by_user.take(users)
    rows = rows.with_values((rows.value - data.scale.low) / (data.scale.span or 1))
    column = np.full(data.n_items, -1)
    column[items] = np.arange(len(items))
    inside = column[rows.index] >= 0
    ratings = rows.means(0.5)[:, None].repeat(len(items), axis=1)
    ratings[rows.row_numbers()[inside], column[rows.index][inside]] = rows.value[inside]
    return np.clip(ratings, 0, 1)


def _tri_factorise(x: Floats, shape: tuple[int, int], run: Run, seed: int) -> tuple[Floats, Floats]:
    """X ≈ U S Vᵀ, non-negative with orthogonal U and V (Ding et al., 2006); U and V as indicators of groups."""
    u = k_means(x, shape[0], run, seed, rounds=10).membership + np.float32(0.2)
    v = k_means(np.ascontiguousarray(x.T), shape[1], run, seed, rounds=10).membership + np.float32(0.2)
    u, v = u / np.linalg.norm(u, axis=0), v / np.linalg.norm(v, axis=0)
    s = u.T @ x @ v
    for _ in range(ROUNDS):
        pull = x.T @ (u @ s)
        v *= _step(pull, v @ (v.T @ pull))
        projected = x @ v
        pull = projected @ s.T
        u *= _step(pull, u @ (u.T @ pull))
        s *= _step(u.T @ projected, (u.T @ u) @ s @ (v.T @ v))
    return _indicators(u), _indicators(v)


def _step(numerator: Floats, denominator: Floats) -> Floats:
    return np.sqrt((numerator + np.float32(1e-9)) / (denominator + np.float32(1e-9)))


def _indicators(factor: Floats) -> Floats:
    used, group = np.unique(factor.argmax(axis=1), return_inverse=True)
    return np.eye(len(used), dtype=np.float32)[group]
