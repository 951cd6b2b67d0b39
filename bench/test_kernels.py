"""TyCo's kernels beside the best NumPy and SciPy forms that we could write.

    pytest bench/test_kernels.py --benchmark-columns=min,median

Each pair is also checked to give the same answers.
"""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tyco
from tyco._kernels.threads import Run
from tyco.evaluate.splits import split_ratings
from tyco.groups.typicality import user_typicality
from tyco.models.user_space import Askers, UserSpace, as_points

GAMMA = 0.8
REACH = np.float32(np.log(GAMMA) ** 2)


@cache
def prepared(name):
    dataset = tyco.load_dataset(name)
    train, test = split_ratings(dataset.ratings, 0.9)[0]
    model = tyco.TyCo(gamma=GAMMA).fit(train, dataset.items)
    data, state = model._fitted.data, model._fitted.state
    pairs = {"user": test["user"], "item": test["item"]}
    user, item = data.users.numbers(pairs["user"]), data.items.numbers(pairs["item"])
    known = (user >= 0) & (item >= 0)
    askers = Askers(state.points, np.arange(data.n_users, dtype=np.int32))
    return SimpleNamespace(
        model=model,
        data=data,
        state=state,
        pairs=pairs,
        user=user[known],
        item=item[known],
        known=known,
        askers=askers,
    )


@pytest.fixture(params=["ml-100k", "ml-1m"])
def case(request, benchmark):
    benchmark.group = f"{request.node.originalname.removeprefix('test_')}, {request.param}"
    return prepared(request.param)


@pytest.mark.parametrize("form", ["kernel", "numpy"])
def test_user_typicality(benchmark, case, form):
    rows, w = case.data.by_user, case.state.groups.typicality
    ratings, rated = rows.to_scipy(), rows.with_values(np.ones(len(rows.value))).to_scipy()

    def numpy():
        count = rated @ w
        return (ratings @ w / np.maximum(5 * count, 1e-30) + count / count.sum(axis=1, keepdims=True)) / 2

    result = benchmark(
        numpy if form == "numpy" else lambda: user_typicality(rows, w, case.data.scale, Run.on(None))
    )
    assert_allclose(result, case.state.user_typicality, atol=1e-5)


def augmented(vectors):
    """Factors whose product is the squared distance, so that one matrix product gives it."""
    centred = vectors - vectors.mean(axis=0)
    squares, ones = np.square(centred).sum(axis=1, keepdims=True), np.ones((len(vectors), 1), np.float32)
    return np.hstack([-2 * centred, squares, ones]), np.hstack([centred, ones, squares])


@pytest.mark.parametrize("form", ["kernel", "numpy"])
@pytest.mark.parametrize("kind", ["distance", "cosine", "pearson"])
def test_neighbour_lists(benchmark, case, kind, form):
    benchmark.group += f", {kind}"
    vectors, gamma = case.state.user_typicality, 0.995 if kind == "cosine" else GAMMA
    points = as_points(vectors, kind, case.state.centre)
    space, askers = UserSpace(points, kind, gamma), case.askers._replace(points=points)
    left, right = augmented(vectors) if kind == "distance" else [points[:, :-1].copy()] * 2

    def numpy():
        lists = []
        for start in range(0, len(left), 128):
            block = left[start : start + 128] @ right.T
            near = block <= REACH if kind == "distance" else block >= gamma
            np.fill_diagonal(near[:, start:], False)
            places = np.flatnonzero(near)
            value = block.ravel().take(places)
            value = np.exp(-np.sqrt(np.maximum(value, 0))) if kind == "distance" else value
            lists.append((places.astype(np.int32) % len(right), value, np.count_nonzero(near, axis=1)))
        return np.concatenate([value for _, value, _ in lists])

    def kernel():
        return space.neighbours(askers, Run.on(None)).value

    assert len(benchmark(numpy if form == "numpy" else kernel)) == pytest.approx(len(kernel()), rel=1e-3)


@pytest.mark.parametrize("form", ["TyCo.predict", "numpy"])
def test_prediction(benchmark, case, form):
    """Ours includes looking up the ids; NumPy starts from numbers and does one matrix product an item."""
    left, right = augmented(case.state.user_typicality)
    by_item = case.data.by_item

    def numpy():
        order = np.argsort(case.item, kind="stable")
        sums = np.zeros((len(order), 2), np.float32)
        for queries in np.split(order, np.flatnonzero(np.diff(case.item[order])) + 1):
            raters, ratings = by_item.row(case.item[queries[0]])
            block = left.take(case.user[queries], axis=0) @ right.take(raters, axis=0).T
            near = block <= REACH
            np.exp(np.negative(np.sqrt(np.abs(block, out=block), out=block), out=block), out=block)
            block *= near
            sums[queries] = block @ np.column_stack([ratings, np.ones_like(ratings)])
        with np.errstate(invalid="ignore"):
            return sums[:, 0] / sums[:, 1]

    result = benchmark(numpy) if form == "numpy" else benchmark(case.model.predict, case.pairs)[case.known]
    assert np.nanquantile(np.abs(result - numpy()), 0.99) < 1e-4
