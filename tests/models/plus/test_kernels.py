"""The posterior and residual kernels against plain NumPy."""

import numpy as np
import pytest

from tyco._kernels import residual
from tyco._kernels.threads import Run
from tyco.data.rows import Rows
from tyco.models.plus.beliefs import Beliefs, Units, residuals, solve

UNITS = Units(3.0, 1.25)
N_ROWS, N_COLUMNS = 37, 300


def ratings(random):
    """Rows from empty to longer than the posterior kernel's chunks; the last column has no rating."""
    rated = random.random((N_ROWS, N_COLUMNS)) < np.linspace(0, 0.95, N_ROWS)[:, None] ** 3
    rated[:, -1] = False
    return Rows.from_dense(rated * random.integers(1, 6, rated.shape))


def floats(random, *shape, low=-0.5, high=0.5):
    return random.uniform(low, high, shape).astype(np.float32)


def tastes(rows, columns):
    return rows[:, :1] + columns[:, 0] + rows[:, 1:].astype(float) @ columns[:, 1:].T


def dense_residuals(rated, rows, columns):
    stars = rated.to_dense()
    return (stars > 0) * ((stars - UNITS.centre) / UNITS.deviation - tastes(rows, columns))


def posterior_of(columns, stars, other, doubt, prior_mean, prior_precision, precision):
    """One row's mean, covariance and expected squared error."""
    mean, variance, coupling, weight = (array.astype(float) for array in other.take(columns).arrays)
    gap = (stars - UNITS.centre) / UNITS.deviation - mean[:, 0]
    squares = weight @ (gap**2 + doubt * variance[:, 0])
    mean[:, 0], variance[:, 0], coupling[:, 0] = 1, 0, 0
    gram = (mean.T * weight) @ mean + doubt * np.diag(weight @ variance)
    pull = (weight * gap) @ mean - doubt * weight @ coupling
    covariance = np.linalg.inv(prior_precision + precision * gram)
    theta = covariance @ (prior_precision @ prior_mean + precision * pull)
    return (
        theta,
        covariance,
        squares - 2 * theta @ pull + np.sum(gram * (covariance + np.outer(theta, theta))),
    )


def problem(size):
    random = np.random.default_rng(size)
    other = Beliefs(
        floats(random, N_COLUMNS, size),
        floats(random, N_COLUMNS, size, low=0.02, high=0.1),
        floats(random, N_COLUMNS, size, low=-0.005, high=0.005),
        floats(random, N_COLUMNS, low=0.5, high=2),
    )
    root = floats(random, size, size)
    prior = floats(random, N_ROWS, size), root @ root.T + 3 * np.eye(size, dtype=np.float32)
    return ratings(random), other, *prior, floats(random, N_ROWS, low=0.5, high=2)


@pytest.mark.parametrize("size", [8, 24])
@pytest.mark.parametrize("hiding", [False, True])
def test_posteriors_follow_the_formula(simd, threads, size, hiding):
    rated, other, prior_mean, prior_precision, precision = problem(size)
    hidden = (np.arange(len(rated.index)) % 5 == 0) & hiding
    marks = hidden.astype(np.uint8) if hiding else None
    found = solve(rated, UNITS, other, 0.9, prior_mean, prior_precision, precision, Run(threads), marks)

    shown = rated.select(~hidden)
    rows = [
        posterior_of(*shown.row(row), other, 0.9, prior_mean[row], prior_precision, precision[row])
        for row in range(N_ROWS)
    ]
    mean, covariance, error = map(np.array, zip(*rows, strict=True))
    np.testing.assert_allclose(found.beliefs.mean, mean, atol=1e-4)
    np.testing.assert_allclose(found.beliefs.variance, covariance.diagonal(0, 1, 2), atol=1e-5)
    np.testing.assert_allclose(found.beliefs.coupling, covariance[:, 0], atol=1e-5)
    np.testing.assert_allclose(found.error, error, rtol=1e-4, atol=1e-3)
    np.testing.assert_allclose(found.covariance(), covariance[rated.counts > 0].sum(axis=0), atol=1e-4)


def test_a_posterior_has_the_same_bits_in_any_batch(simd, threads):
    rated, other, prior_mean, prior_precision, precision = problem(16)
    whole = solve(rated, UNITS, other, 0.9, prior_mean, prior_precision, precision, Run(1))
    rows = np.arange(N_ROWS)[:3:-1]
    part = solve(
        rated.take(rows), UNITS, other, 0.9, prior_mean[rows], prior_precision, precision[rows], Run(threads)
    )
    for mine, theirs in zip(part.beliefs.arrays, whole.beliefs.take(rows).arrays, strict=True):
        np.testing.assert_array_equal(mine, theirs)
    np.testing.assert_array_equal(part.error, whole.error[rows])


def test_residuals_follow_the_formula(simd, threads):
    random = np.random.default_rng(0)
    rated, rows, columns = ratings(random), floats(random, N_ROWS, 16), floats(random, N_COLUMNS, 16)
    found = residuals(rated, UNITS, rows, columns, Run(threads))
    np.testing.assert_allclose(found.to_dense(), dense_residuals(rated, rows, columns), atol=1e-5)


def test_sums_over_own_ratings_follow_the_formula(simd, threads):
    random, n = np.random.default_rng(0), 700
    rated, users, items = ratings(random), floats(random, N_ROWS + 1, 8), floats(random, N_COLUMNS + 1, 8)
    near = random.integers(N_COLUMNS, size=(N_COLUMNS, 9), dtype=np.int32)
    weight, scales = floats(random, N_COLUMNS, 9, low=0), np.geomspace(1, 1e3, 8, dtype=np.float32)
    user, item = (random.integers(-1, size, size=n, dtype=np.int32) for size in rated.shape)
    times, time = (1e9 + random.integers(1000, size=size) for size in (len(rated.index), n))
    times[::7] = time[::9] = np.nan
    out, recent = np.zeros((n, 3), np.float32), np.zeros((n, 8), np.float32)
    boards = np.zeros((threads, 2 * N_COLUMNS), np.float32)
    residual.own_ratings(
        *(rated.offsets, rated.index, rated.value, *UNITS, users, items, near, weight, times, scales, 4.0),
        *(user.argsort(), user, item, time, out, recent, boards, 0, n, threads),
    )

    # One more row, with no ratings, for user -1.
    errors = np.pad(dense_residuals(rated, users[:-1], items[:-1]), ((0, 1), (0, 0)))[user]
    seen = np.pad(rated.to_dense() > 0, ((0, 1), (0, 0)))[user]
    listed = [np.take_along_axis(each, near[item], 1) * weight[item] for each in (errors, seen)]
    expected = [tastes(users, items)[user, item], *(each.sum(axis=1) * (item >= 0) for each in listed)]
    np.testing.assert_allclose(out, np.transpose(expected), atol=1e-5)

    when = np.full((N_ROWS + 1, N_COLUMNS), np.nan)
    when[rated.row_numbers(), rated.index] = times
    apart = np.where(np.arange(N_COLUMNS) == item[:, None], np.nan, when[user] - time[:, None])
    closeness = np.nan_to_num(1 / (1 + (apart[:, :, None] / scales) ** 2))
    expected = (closeness * errors[:, :, None]).sum(axis=1) / (closeness.sum(axis=1) + 4)
    np.testing.assert_allclose(recent, expected, atol=1e-5)
    assert not boards.any()


@pytest.mark.parametrize("n_users", [16, N_ROWS])  # the kernel has one path for few raters and one for many
def test_nearest_items_follow_the_formula(simd, threads, n_users):
    random, length = np.random.default_rng(0), 12
    by_user = ratings(random).take(np.arange(n_users))
    by_user = by_user.with_values(random.normal(size=len(by_user.index)))
    by_item, direction = by_user.transposed(), random.normal(size=(N_COLUMNS, 8)).astype(np.float32)
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    rarity, user_weight = floats(random, N_COLUMNS, low=0.1), floats(random, n_users, low=0.1)
    near = np.zeros((N_COLUMNS, length), np.int32)
    closeness, company = np.zeros((2, N_COLUMNS, length), np.float32)
    residual.nearest_items(
        *(by_user.offsets, by_user.index, by_user.value, by_item.offsets, by_item.index, by_item.value),
        *(direction, rarity, 5.0, 0.8, 0.5, user_weight, np.arange(N_COLUMNS, dtype=np.int32)),
        *(near, closeness, company, np.zeros((threads, 4 * N_COLUMNS), np.float32), 0, N_COLUMNS, threads),
    )

    errors = by_user.to_dense().astype(float)
    seen = (errors != 0) * 1.0
    both = seen.T @ seen * (1 - np.eye(N_COLUMNS))
    lift = 1 + 0.8 * (errors.T @ errors) / (both + 5) + 0.5 * direction @ direction.T
    expected = both * np.outer(rarity, rarity) * np.maximum(lift, 0) ** 4
    np.testing.assert_allclose(closeness, -np.sort(-expected, axis=1)[:, :length], rtol=1e-4, atol=1e-7)
    row, place = np.nonzero(closeness)
    pairs = row, near[row, place]
    np.testing.assert_allclose(closeness[row, place], expected[pairs], rtol=1e-4, atol=1e-7)
    weighted = ((seen.T * user_weight) @ seen)[pairs]
    np.testing.assert_allclose(company[row, place], weighted * (1 - 1 / both[pairs]), atol=1e-5)
