"""TyCoPlus's accuracy on real ratings, with genres and without timestamps. The limits are its targets."""

from dataclasses import replace

import numpy as np
import pytest

from tyco import TyCoPlus, compare
from tyco.evaluate.metrics import BIG_ERROR_STARS, Levels
from tyco.evaluate.reproduce.published import GIVEN_MAE
from tyco.evaluate.splits import split_ratings


def untimed(data):
    return replace(data.ratings, time=None)


def errors(predicted, test):
    gaps = predicted - test.rating
    return np.array([np.abs(gaps).mean(), np.sqrt(np.square(gaps).mean())])


@pytest.mark.parametrize(
    ("split", "most"),
    [
        (0.1, (0.7769, 0.9803)),
        (0.3, (0.7300, 0.9262)),
        (0.5, (0.7053, 0.8983)),
        (0.7, (0.6910, 0.8808)),
        ("u1", (0.6921, 0.8808)),
        ("new-items", (0.8254, 1.0227)),
    ],
)
def test_error_on_each_split_of_ml_100k(dataset, split, most):
    data = dataset("ml-100k")
    if split == "u1":
        train, test = (untimed(data).take(rows) for rows in np.split(np.arange(100_000), [20_000])[::-1])
    else:
        ((train, test),) = split_ratings(untimed(data), split)
    np.testing.assert_array_less(errors(TyCoPlus().fit(train, data.items).predict(test.pairs()), test), most)


@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("ml-100k", (0.6800, 0.8700)),
        ("ml-1m", (0.6359, 0.8140)),
        ("ml-latest-small", (0.6169, 0.8115)),
        ("movietweetings-100k", (1.1079, 1.5215)),
    ],
)
def test_error_and_uncertainty_on_each_data_set(dataset, name, most):
    data = dataset(name)
    ((train, test),) = split_ratings(untimed(data), 0.9)
    details = TyCoPlus().fit(train, data.items).predict_details(test.pairs())
    np.testing.assert_array_less(errors(details["prediction"], test), most)

    inside = (details["low"] <= test.rating) & (test.rating <= details["high"])
    assert inside.mean() == pytest.approx(0.8, abs=0.02)
    levels = Levels.of(train)
    big = levels.stars(np.abs(levels.nearest(details["prediction"]) - test.rating)) >= BIG_ERROR_STARS
    if name in ("ml-100k", "ml-1m"):  # elsewhere a tenth of the pairs holds too few big errors to judge
        assert big[np.argsort(details["big_error_chance"])[: len(test) // 10]].mean() < big.mean() / 4


def test_timestamps_lower_the_error_on_ml_1m(dataset):
    data = dataset("ml-1m")
    ((train, test),) = split_ratings(data.ratings, 0.9)
    assert errors(TyCoPlus().fit(train, data.items).predict(test.pairs()), test)[1] < 0.805


def test_quick_has_less_error_than_cmfrec(dataset):
    data = dataset("ml-100k")
    ((train, test),) = split_ratings(untimed(data), 0.9)
    predicted = TyCoPlus(quick=True).fit(train, data.items).predict(test.pairs())
    np.testing.assert_array_less(errors(predicted, test), (0.7148, 0.9117))


@pytest.mark.parametrize(("name", "least"), [("ml-100k", 0.397), ("ml-1m", 0.395)])
def test_ndcg_at_10(dataset, name, least):
    data = dataset(name)
    assert compare(TyCoPlus(), untimed(data), data.items, split=0.8)["ndcg"][0] >= least


@pytest.mark.parametrize("known", GIVEN_MAE)
def test_table_4_is_well_below_the_papers_cbt(dataset, known):
    data = dataset("ml-100k")
    for given, published in zip((5, 10, 15), GIVEN_MAE[known]["CBT"], strict=True):
        split = f"given-{given}-of-{known}"
        assert (
            compare(TyCoPlus(), untimed(data), data.items, split, repeats=3, k=0)["mae"][0]
            <= published - 0.03
        )


def test_late_users_are_served_within_a_hundredth_of_a_refit(dataset):
    data = dataset("ml-100k")
    ((train, test),) = split_ratings(untimed(data), 0.9)
    theirs, test = np.flatnonzero(train.user % 10 == 0), test.take(np.flatnonzero(test.user % 10 == 0))
    limit = 1.01 * errors(TyCoPlus().fit(train, data.items).predict(test.pairs()), test)[1]
    model = TyCoPlus().fit(train.take(np.flatnonzero(train.user % 10)), data.items)
    assert errors(model.predict(test.pairs(), history=train.take(theirs)), test)[1] < limit
    for part in np.array_split(np.random.default_rng(0).permutation(theirs), 30):
        model.update(train.take(np.sort(part)))
    assert errors(model.predict(test.pairs()), test)[1] < limit
