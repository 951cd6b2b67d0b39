import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.models.knn import reference
from tyco._kernels.threads import Run
from tyco.data.rows import Rows
from tyco.models.knn.batches import Batches
from tyco.models.knn.filling import Filled
from tyco.models.knn.similarity import EVERY, NO_FLOOR, nearest
from tyco.models.neighbourhood import Sums

REAL = reference.generated(45, 12, 0.3)


@pytest.mark.parametrize(("k", "floor"), [(1, 0), (7, 0.25), (20, NO_FLOOR), (EVERY, 0)])
def test_the_nearest_are_kept_and_ties_go_to_the_first(k, floor, simd, threads):
    random = np.random.default_rng(0)
    for n in (1, 31, 32, 33, 200):
        tied, close = random.integers(-4, 5, (6, n)) / 4, 0.5 + random.integers(9, size=(2, n)) * 2.0**-24
        rows = np.vstack([tied, close, random.uniform(-1, 1, (4, n)) ** 15]).astype(np.float32)
        expected = [reference.nearest(row, k, floor) for row in rows]
        assert_array_equal(nearest(rows, k, floor, Run(threads)), expected)


@pytest.mark.parametrize("trust", [None, 0.2, 0.7, 1])
def test_sums_agree_with_the_reference(trust, simd, threads):
    """`trust` is a real rating's weight against its group's; None gives each neighbour their own row."""
    random = np.random.default_rng(1)
    lists = (random.random((9, 45)) * (random.random((9, 45)) < np.linspace(0, 1, 9)[:, None])).astype("f")
    means, group = random.uniform(2, 4, 45).astype("f"), random.integers(4, size=45, dtype=np.int32)
    if trust:
        table = reference.generated(4, 12, 1, seed=2).astype("f") - 3
        matrix = Filled(
            np.asfortranarray(table), means, reference.as_rows(REAL.T), group, True, trust, 1 - trust
        )
        deviations = np.where(np.isnan(REAL), table[group], REAL - means[:, None])
        expected = reference.sums(lists, deviations, 6, trust=np.where(np.isnan(REAL), 1 - trust, trust))
    else:
        matrix, expected = Filled(REAL.astype("f"), means), reference.sums(lists, REAL - means[:, None], 6)

    batches = Batches.of(*np.indices((9, 12), np.int32).reshape(2, -1))
    found, serial = Sums.zeros(108), Sums.zeros(108)
    matrix.add_sums(Rows.from_dense(lists), batches, 6, found, Run(threads))
    matrix.add_sums(Rows.from_dense(lists), batches, 6, serial, Run(1))
    assert_allclose(found, np.reshape(expected, (3, -1)), atol=1e-5)
    assert_array_equal(found, serial)


def test_the_product_of_sparse_matrices(simd, threads):
    left, right = reference.as_rows(REAL), reference.as_rows(REAL.T)
    found = left.product(right, Run(threads))
    assert_allclose(found, left.to_dense() @ right.to_dense(), rtol=1e-5)
    assert_array_equal(found, left.product(right, Run(1)))
