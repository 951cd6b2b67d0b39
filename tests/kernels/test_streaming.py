import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.models.knn import reference
from tyco._kernels.threads import Run
from tyco.models.knn.similarity import EVERY, NO_FLOOR, streamed


@pytest.mark.parametrize(("k", "floor"), [(1, 0), (7, 0.25), (20, NO_FLOOR), (EVERY, 0)])
def test_sums_agree_with_the_reference(k, floor, simd, threads):
    random = np.random.default_rng(0)
    given = reference.generated(50, 70, np.linspace(0, 1, 50)[:, None])
    tied, lone = random.integers(-4, 5, (3, 50)) / 4, np.eye(50)[[30]]
    similarity = np.vstack([tied, lone, 0 * lone, random.uniform(-1, 1, (3, 50))]).astype(np.float32)
    bases = random.uniform(2, 4, 50).astype(np.float32)

    def sums(matrix, run):
        return np.array(streamed(similarity, reference.as_rows(matrix), bases, k, floor, run)[:2])

    found = sums(given, Run(threads))
    assert_allclose(found, reference.sums(similarity, given - bases[:, None], k, floor)[:2], atol=1e-4)
    assert_array_equal(sums(given[:, 40:41], Run(1)), found[:, :, 40:41])
