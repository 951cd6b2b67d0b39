from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.models.knn import reference
from tyco._kernels.threads import Run
from tyco.models.knn.neighbours import everyone
from tyco.models.knn.similarity import EVERY, NO_FLOOR, Groups, Pearson, Similarity

N, TARGETS = 140, 40  # more neighbours than the kernel finishes at a time
RATINGS = reference.generated(N, TARGETS, np.linspace(0, 0.8, N)[:, None])
GROUPS = np.pad(np.random.default_rng(1).uniform(-0.4, 0.4, (N, 5)), ((0, 0), (0, 3))).astype(np.float32)
OTHERS = 1 - np.eye(N)
PLAIN, DAMPED, OVERLAP = Pearson(1, 0, 0), Pearson(0.5, -1.5, 12), Pearson(1, -3, 0, overlap=True)


def similarity_of(matrix, pearson=None, groups=None):
    rows = reference.as_rows(matrix)
    return Similarity(rows, rows, rows.transposed(), pearson, None, groups)


@cache
def case(name):
    """A similarity, and its value for every pair."""
    small = np.nan_to_num(RATINGS / 30)
    return {
        "plain": lambda: (similarity_of(RATINGS, PLAIN), reference.pearson(RATINGS)),
        "damped": lambda: (similarity_of(RATINGS, DAMPED), reference.pearson(RATINGS, 12)),
        "overlap": lambda: (similarity_of(RATINGS, OVERLAP), reference.pearson(RATINGS, "overlap")),
        "dot": lambda: (similarity_of(RATINGS / 30), small @ small.T * OTHERS),
        "mixed": lambda: (
            similarity_of(RATINGS, DAMPED, Groups(GROUPS, GROUPS, share=0.3)),
            0.7 * case("damped")[1] + 0.3 * GROUPS @ GROUPS.T * OTHERS,
        ),
        "appended": lambda: (
            similarity_of(RATINGS, OVERLAP, Groups(GROUPS, GROUPS, appended=5)),
            reference.pearson(np.hstack([RATINGS - 3, GROUPS[:, :5]]), "overlap"),
        ),
    }[name]()


@pytest.fixture(params=["plain", "damped", "overlap", "dot", "mixed", "appended"])
def name(request):
    return request.param


def test_rows_agree_with_the_reference(name, simd, threads):
    similarity, expected = case(name)
    rows = similarity.rows(everyone(N), Run(threads))
    # Two close ratings have a spread that single precision barely resolves.
    thin = ~np.isnan(RATINGS) @ (~np.isnan(RATINGS)).T.astype(int) == 2
    assert_allclose(rows[~thin], expected[~thin], atol=1e-3)
    assert (np.abs(rows - expected)[thin] < 1e-3).mean() > 0.9
    assert_array_equal(rows, rows.T)
    assert_array_equal(rows, similarity.rows(everyone(N), Run(1)))


@cache
def expected_sums(rows, k, floor):
    return reference.sums(np.frombuffer(rows, np.float32).reshape(N, N), RATINGS - GROUPS[:, :1], k, floor)


@pytest.mark.parametrize(
    ("name", "k", "floor"), [("plain", 5, 0), ("mixed", 40, NO_FLOOR), ("dot", EVERY, 0.05)]
)
def test_sums_agree_with_the_reference_by_every_route(name, k, floor, simd, threads):
    similarity, run = case(name)[0], Run(threads)
    anchor, target = np.indices((N, TARGETS), np.int32).reshape(2, -1)

    def sums(asked):
        raters, bases = reference.as_rows(RATINGS.T), GROUPS[:, 0].copy()
        return np.array(similarity.sums(anchor[asked], target[asked], raters, bases, k, floor, run))

    whole = sums(slice(None))
    expected = expected_sums(similarity.rows(everyone(N), run).tobytes(), k, floor)
    assert_allclose(whole, np.reshape(expected, (3, -1)), atol=1e-4)
    for asked in (slice(None, None, 39), target == 3, slice(-1, None)):
        assert_array_equal(sums(asked), whole[:, asked])


def test_a_lone_candidate_is_compared_by_its_own_row_to_the_same_bits(name, simd):
    similarity, run = case(name)[0], Run(1)
    alone = reference.as_rows(np.where(np.eye(N), 1, np.nan))
    anchor, target = everyone(N)[::-1][:60].copy(), everyone(N)[20:80]
    found = similarity.sums(anchor, target, alone, None, 1, NO_FLOOR, run)
    assert_array_equal(found.weighted, similarity.rows(anchor, run)[np.arange(60), target])


def test_some_columns_have_the_bits_of_whole_rows(name, monkeypatch):
    similarity, anchors, some = case(name)[0], everyone(N)[::2].copy(), everyone(N)[::3].copy()
    expected = similarity.rows(anchors, Run(1))[:, some]
    assert_array_equal(np.vstack(list(similarity.towards(anchors, some, Run(1)))), expected)
    monkeypatch.setattr("tyco.models.knn.similarity.BLOCK_CELLS", 0)
    assert_array_equal(np.vstack(list(similarity.towards(anchors, some, Run(1)))), expected)


@pytest.mark.parametrize("other", [[0.1, 0.1, 0.1], [2, np.nan, np.nan], [1, 3, 1], [np.nan] * 3])
def test_no_evidence_of_correlation_gives_exactly_zero(other, simd):
    assert not similarity_of(np.array([[1, 2, 3], other]), PLAIN).rows(everyone(2), Run(1)).any()
