import numpy as np
import pytest

from tyco._kernels.threads import Run
from tyco.models.plus.tiles import Tiles


@pytest.mark.parametrize(("rows", "size", "width"), [(1, 1, 1), (5, 64, 8), (37, 203, 19)])
def test_products_match_numpy_and_ignore_the_batch(simd, threads, rows, size, width):
    rng = np.random.default_rng(0)
    left, right = (rng.standard_normal((n, width), np.float32) for n in (rows, size))
    tiles = Tiles.of(right)
    together = tiles.products(left, Run(threads))
    np.testing.assert_allclose(together, left @ right.T, atol=1e-5)
    np.testing.assert_array_equal(together, [tiles.products(row[None], Run(1))[0] for row in left])


def test_vectors_of_another_width_are_refused():
    with pytest.raises(ValueError, match="3 and 2 dimensions"):
        Tiles.of(np.ones((4, 2), np.float32)).products(np.ones((1, 3), np.float32), Run(1))
