import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tyco.data.distinct import ascending, overridden, places_in

pytestmark = pytest.mark.usefixtures("simd")


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
@pytest.mark.parametrize("size", [0, 1, 1000, 100_000])
def test_numbering_agrees_with_numpy_as_its_table_grows(dtype, size):
    limits = np.iinfo(dtype)
    random = np.random.default_rng(size)
    keys = random.choice(random.integers(limits.min, limits.max, size + 1, dtype, endpoint=True), size)
    distinct, numbers = ascending(keys)
    expected, inverse = np.unique(keys, return_inverse=True)
    assert np.array_equal(distinct, expected)
    assert np.array_equal(numbers, inverse)


@pytest.mark.parametrize(("n_known", "n_asked"), [(0, 5), (5, 0), (1000, 3), (1000, 5000)])
def test_places_agree_with_a_dict(n_known, n_asked):
    known = np.arange(n_known, dtype=np.int64) * 2 << 40
    asked = np.random.default_rng(0).integers(-5, 2 * n_known + 5, n_asked) << 40
    place = {key: k for k, key in enumerate(known)}
    assert places_in(known, asked).tolist() == [place.get(key, -1) for key in asked]


def test_the_latest_row_of_each_pair_survives():
    @given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(0, 3))), st.booleans())
    def agrees(rows, timed):
        user, item, time = np.array(rows, np.int32).reshape(-1, 3).T.copy()
        order = np.argsort(time * timed, kind="stable")
        survivors = {(user[row], item[row]): row for row in order}.values()
        marks = overridden(user, item, time.astype(float) if timed else None, (4, 4))
        assert np.flatnonzero(~marks).tolist() == sorted(survivors)

    agrees()
