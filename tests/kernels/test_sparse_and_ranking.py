import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tyco._kernels import ranking
from tyco._kernels.threads import Run
from tyco.data.rows import Rows
from tyco.models.contract.revision import Cells, written


@pytest.fixture
def matrix():
    random = np.random.default_rng(0)
    return (random.normal(size=(70, 45)) * (random.random((70, 45)) < np.linspace(0, 1, 70)[:, None])).astype(
        np.float32
    )


@pytest.mark.parametrize("width", [1, 7, 8, 21, 61])
def test_products_match_numpy(simd, threads, matrix, width):
    rows, random, run = Rows.from_dense(matrix), np.random.default_rng(1), Run(threads)
    left, right = random.random((70, width), np.float32), random.random((45, width), np.float32)
    assert_allclose(rows.times(right, run), matrix @ right, atol=1e-5)
    assert_allclose(rows.times(right, run, pattern=True), (matrix != 0) @ right, rtol=1e-5)
    assert_allclose(rows.dots(left, right, run), (left @ right.T)[matrix != 0], rtol=1e-5)
    assert_allclose(rows.sums(run), matrix.sum(axis=1), atol=1e-5)


def test_rows_rearrange_like_a_dense_matrix(simd, matrix):
    rows = Rows.from_dense(matrix)
    assert_array_equal(rows.transposed().to_dense(), matrix.T)
    assert_array_equal(rows.take(np.array([69, -1, 3])).to_dense(), [matrix[69], np.zeros(45), matrix[3]])
    assert_array_equal(rows.select(rows.value > 0).to_dense(), np.maximum(matrix, 0))


def test_entries_outside_the_shape_are_refused():
    for row in (-1, 2):
        with pytest.raises(ValueError, match="shape"):
            Rows.from_entries([row], [0], [1], (2, 2))


CELLS = st.dictionaries(st.tuples(st.integers(0, 5), st.integers(0, 5)), st.integers(0, 5))


@given(CELLS, CELLS)
def test_writing_cells_is_like_updating_a_dict(old, new):
    def cells(entries):
        row, column = np.array(list(entries), np.int32).reshape(-1, 2).T.copy()
        return Cells(row, column, np.array(list(entries.values()), np.float32))

    rows, _ = written(Rows.from_entries(*cells(old)[:3], (6, 6)), cells(new))
    assert list(zip(zip(rows.row_numbers(), rows.index, strict=True), rows.value, strict=True)) == sorted(
        (old | new).items()
    )


@pytest.mark.parametrize("n", [1, 10, 200])
def test_top_matches_a_stable_sort(simd, threads, n):
    random = np.random.default_rng(2)
    scores, allowed = random.integers(-9, 9, (11, 131)).astype(np.float32), random.random(131) < 0.8
    seen = Rows.from_dense(random.random((11, 131)) < 0.2)
    expected = np.where(allowed & (seen.to_dense() == 0), scores, -np.inf)
    ranking.strike(scores, np.arange(11, dtype=np.int32), seen.offsets, seen.index)
    index, score = np.empty((11, n), np.int32), np.empty((11, n), np.float32)
    ranking.top(scores, allowed, index, score, 0, 11, threads)
    for row, found in zip(expected, index, strict=True):
        assert_array_equal(
            found[found >= 0], np.argsort(-row, kind="stable")[: min(n, np.isfinite(row).sum())]
        )


def test_the_sparse_product_counts_from_its_zero(simd, threads, matrix):
    left = np.abs(matrix[:, :20].T)
    ours = Rows.from_dense(left).product(Rows.from_dense(matrix), Run(threads), zero=1)
    assert_allclose(ours, left @ ((matrix - 1) * (matrix != 0)), atol=4e-4)
