import numpy as np
import pytest

from tyco._kernels import low_rank
from tyco._kernels.threads import Run
from tyco.data.rows import Rows
from tyco.models.baselines import factorisation


@pytest.fixture(params=[8, 40])
def factors(request):
    random = np.random.default_rng(0)
    return (random.standard_normal((size, request.param), np.float32) for size in (70, 33))


def test_every_kernel_gives_the_same_cells_of_the_product(factors, simd, threads):
    left, right = factors
    given = Rows.from_dense(np.random.default_rng(1).integers(0, 3, (70, 33)) * (np.arange(70) > 0)[:, None])
    row, column = given.row_numbers(), given.index
    whole = np.empty((70, 33), np.float32)
    cells = np.empty_like(given.value)

    low_rank.rows(left, right, np.arange(70, dtype=np.int32)[::-1].copy(), whole, 0, 70, threads)
    low_rank.cells(left, right, row, column, cells, 0, len(row), threads)
    residuals = factorisation.residuals(given, left, right, Run(threads)).value

    np.testing.assert_allclose(whole[::-1], left @ right.T, atol=1e-4)
    np.testing.assert_array_equal(cells, whole[::-1][row, column])
    np.testing.assert_array_equal(residuals, given.value - cells)
