import numpy as np
import pytest

from tyco._kernels import svdpp
from tyco.data.rows import Rows

RATE, KEEP = 0.02, 0.999


def batches(n):
    whole = n - n % 4
    return [slice(at, at + 4) for at in range(0, whole, 4)] + [slice(at, at + 1) for at in range(whole, n)]


def reference_epoch(ratings, order, p, q, y, *, moves_items):
    """Koren's steps as printed, with every y of the user's updated at each one."""
    for user in order:
        items, values = ratings.row(user)
        for batch in batches(len(items)):
            rated, kept = items[batch], KEEP ** len(items[batch])
            s = p[user] + y[items].sum(axis=0) / np.sqrt(len(items))
            error = np.clip(values[batch] - q[rated] @ s, -4, 4)
            pull = RATE * error @ q[rated]
            p[user] = kept * p[user] + pull
            p[user, 1] = 1
            if moves_items:
                y[items, 2:] = kept * y[items, 2:] + pull[2:] / np.sqrt(len(items))
                q[rated, 1:] = KEEP * q[rated, 1:] + RATE * np.outer(error, s[1:])


@pytest.fixture(params=[8, 24])
def problem(request):
    random = np.random.default_rng(0)
    dense = random.normal(size=(20, 30)) * (random.random((20, 30)) < np.linspace(0, 1, 20)[:, None])
    dense[-1, -1] = 50
    p, q, y = (random.normal(0, 0.2, (size, request.param)).astype(np.float32) for size in (20, 30, 30))
    p[:, 1], q[:, 0], y[:, :2] = 1, 1, 0
    return Rows.from_dense(dense), p, q, y, np.empty((7, request.param), np.float32)


def test_the_linear_time_epoch_takes_korens_steps(problem, simd):
    ratings, *learned, scratch = problem
    order, expected = np.random.default_rng(1).permutation(20), [part.astype(float) for part in learned]
    reference_epoch(ratings, order, *expected, moves_items=True)
    for slab in ((0, 7), (7, 20)):
        svdpp.learn(
            ratings.offsets, ratings.index, ratings.value, order, *learned, scratch, RATE, KEEP, *slab
        )
    np.testing.assert_allclose(np.vstack(learned), np.vstack(expected), atol=1e-5)


def test_folding_in_moves_only_the_users(problem, simd):
    ratings, p, q, y, scratch = problem
    expected, items_before = p.astype(float), q.copy()
    reference_epoch(ratings, range(20), expected, q, np.zeros_like(y), moves_items=False)
    svdpp.fold_in(ratings.offsets, ratings.index, ratings.value, p, q, scratch, RATE, KEEP, 0, 20)
    np.testing.assert_allclose(p, expected, atol=1e-5)
    np.testing.assert_array_equal(q, items_before)
