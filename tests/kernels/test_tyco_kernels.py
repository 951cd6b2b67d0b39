import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.kernels import reference
from tyco._kernels.threads import Run
from tyco.data.rows import Rows
from tyco.data.scale import Scale
from tyco.errors import TooLargeError
from tyco.groups.typicality import central_tendency, user_typicality
from tyco.models.user_space import SIMILARITIES, Askers, UserSpace, as_points, centre_of

USERS, ITEMS = 301, 23  # more than two chunks of raters, and no multiple of any tile


@pytest.fixture
def ratings():
    random = np.random.default_rng(0)
    rated = random.random((USERS, ITEMS)) < np.linspace(0, 1, ITEMS)
    rated[5] = False
    return random.integers(1, 6, rated.shape) * rated


def space_of(kind, size=20, share=0.3):
    vectors = np.random.default_rng(1).random((USERS, size), np.float32) * np.float32(0.4)
    gamma = reference.clear_threshold(vectors, kind, share)
    points = as_points(vectors, kind, centre_of(vectors.mean(axis=0)))
    everyone = Askers(points, np.arange(USERS, dtype=np.int32))
    return UserSpace(points, kind, gamma), everyone, reference.neighbours(vectors, kind, gamma)


def every_pair():
    order = np.random.default_rng(2).permutation(USERS * ITEMS)
    return (order // ITEMS).astype(np.int32), (order % ITEMS).astype(np.int32)


@pytest.mark.parametrize("fuzzy", [True, False])
@pytest.mark.parametrize("groups", [1, 20, 37])
def test_user_typicality_matches_numpy(simd, threads, ratings, fuzzy, groups):
    w = np.maximum(np.random.default_rng(3).random((ITEMS, groups), np.float32) - np.float32(0.3), 0)
    ours = user_typicality(Rows.from_dense(ratings), w, Scale(1, 5), Run(threads), fuzzy=fuzzy)
    assert_allclose(ours, reference.user_typicality(ratings > 0, ratings, w, 5, fuzzy), atol=1e-6)
    assert_array_equal(
        ours[:1], user_typicality(Rows.from_dense(ratings[:1]), w, Scale(1, 5), Run(1), fuzzy=fuzzy)
    )


def test_skipped_ratings_leave_no_trace_in_typicality(ratings):
    rows, w = Rows.from_dense(ratings), np.random.default_rng(3).random((ITEMS, 5), np.float32)
    skip = np.arange(len(rows.index)) % 3 == 0
    without = user_typicality(rows.select(~skip), w, Scale(1, 5), Run(1))
    assert_array_equal(user_typicality(rows, w, Scale(1, 5), Run(1), skip=skip), without)


def test_central_tendency_is_similarity_times_mean_dissimilarity_to_the_rest():
    assert_allclose(
        central_tendency(np.array([[0.8, 0.4, 0.0]], np.float32)), [[0.8 * 0.8, 0.4 * 0.6, 0]], atol=1e-6
    )


@pytest.mark.parametrize("kind", SIMILARITIES)
def test_neighbour_lists_match_numpy(simd, threads, kind):
    space, everyone, expected = space_of(kind)
    lists = space.neighbours(everyone, Run(threads))
    assert_allclose(lists.to_dense(), expected, atol=2e-6)
    assert_array_equal(lists.counts, (expected > 0).sum(axis=1))
    assert_array_equal(lists.row(9)[1], space.neighbours(everyone.take([9]), Run(1)).value)


@pytest.mark.parametrize("most", [1, 7, 1000])
def test_capped_lists_hold_the_nearest_in_order(simd, threads, most):
    space, everyone, _ = space_of("distance")
    full, capped = space.neighbours(everyone, Run(1)), space.nearest(everyone, most, Run(threads))
    for user in range(0, USERS, 10):
        index, value = full.row(user)
        assert_array_equal(capped.row(user)[0], index[np.argsort(-value, kind="stable")[:most]])


@pytest.mark.parametrize(
    ("kind", "size"), [("distance", 3), ("distance", 20), ("distance", 90), ("cosine", 20), ("pearson", 7)]
)
def test_prediction_sums_match_numpy(simd, threads, ratings, kind, size):
    space, everyone, near = space_of(kind, size)
    base, by_item, (user, item) = (
        np.linspace(2, 4, USERS, dtype=np.float32),
        Rows.from_dense(ratings.T),
        every_pair(),
    )
    ours = space.sums(everyone, user, item, by_item, base, Run(threads))
    for mine, expected in zip(ours, reference.sums(near, ratings > 0, ratings - base[:, None]), strict=True):
        assert_allclose(mine, expected[user, item], rtol=1e-5, atol=2e-4)
    for batch in (1, 9, 200):
        few = space.sums(everyone, user[:batch], item[:batch], by_item, base, Run(1))
        assert_array_equal(few, np.array(ours)[:, :batch])


@pytest.mark.parametrize("kind", SIMILARITIES)
def test_one_pass_scores_every_gamma(simd, threads, ratings, kind):
    space, everyone, _ = space_of(kind, size=4)
    given = (everyone, *every_pair(), Rows.from_dense(ratings.T), np.zeros(USERS, np.float32), Run(threads))
    gammas, ladder = UserSpace(space.points, kind, 0).sums_by_gamma(*given)
    for rung in (20, 26, 39):
        alone = UserSpace(space.points, kind, gammas[rung]).sums(*given)
        assert_allclose(ladder.weighted[rung], alone.weighted, rtol=1e-4, atol=1e-4)
        assert_allclose(ladder.weight[rung], alone.weight, rtol=1e-4, atol=1e-4)


def test_lists_and_predictions_agree_at_the_threshold(simd, ratings):
    space, everyone, _ = space_of("distance")
    by_item, (user, item) = Rows.from_dense(ratings.T), every_pair()
    for gamma in space.neighbours(everyone, Run(1)).value[:5]:
        edge = UserSpace(space.points, "distance", float(gamma))
        listed = (edge.neighbours(everyone, Run(1)).to_dense() > 0) @ (ratings > 0).astype(int)
        counted = edge.sums(everyone, user, item, by_item, np.zeros(USERS, np.float32), Run(1)).count
        assert_array_equal(counted, listed[user, item])


@pytest.mark.parametrize("kind", SIMILARITIES)
def test_at_gamma_one_identical_users_are_neighbours(simd, kind):
    vectors = np.tile(np.random.default_rng(4).random((50, 20), np.float32) / 2, (2, 1))
    points = as_points(vectors, kind, centre_of(vectors.mean(axis=0)))
    lists = UserSpace(points, kind, 1).neighbours(Askers(points, np.arange(100, dtype=np.int32)), Run(1))
    assert lists.index.tolist() == [*range(50, 100), *range(50)]


def test_lists_past_the_budget_are_refused_with_an_estimate():
    points = as_points(np.ones((100_000, 1), np.float32), "cosine")
    with pytest.raises(TooLargeError, match="GiB"):
        UserSpace(points, "cosine", 0.5).nearest(
            Askers(points, np.arange(100_000, dtype=np.int32)), 50_000, Run(1)
        )
