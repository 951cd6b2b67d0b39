import numpy as np
import pytest

from tyco import InputError, TooLargeError
from tyco.evaluate.splits import split_ratings
from tyco.models.baselines.floors import Biases
from tyco.models.baselines.svdpp import SVDpp
from tyco.models.baselines.wlr import WLR


def columns(ratings):
    return {name: ratings[name] for name in ("user", "item", "rating")}


def mean_error(model, test, **options):
    return np.abs(model.predict(test.pairs(), **options) - test.rating).mean()


@pytest.mark.parametrize("kind", [SVDpp, WLR])
def test_predictions_follow_a_change_of_scale(sample, kind):
    stars, pairs = columns(sample.ratings), sample.ratings.pairs()
    percent = stars | {"rating": 20 * stars["rating"] - 50}
    expected = 20 * kind().fit(stars).predict(pairs) - 50
    np.testing.assert_allclose(kind().fit(percent).predict(pairs), expected, atol=0.02)


@pytest.mark.parametrize("kind", [SVDpp, WLR])
def test_visitors_are_served_almost_as_well_as_stored_users(sample, kind):
    (fold,) = split_ratings(sample.ratings, 0.8)
    visiting, test = fold.train.user % 5 == 0, fold.test.take(np.flatnonzero(fold.test.user % 5 == 0))
    others, history = fold.train.take(np.flatnonzero(~visiting)), fold.train.take(np.flatnonzero(visiting))
    folded = mean_error(kind().fit(others), test, history=history)
    assert folded < 1.05 * mean_error(kind().fit(fold.train), test)
    assert folded < mean_error(Biases().fit(others), test, history=history)


def test_wlr_follows_the_dense_iteration(sample):
    ratings = sample.ratings.take((sample.ratings.user < 100) & (sample.ratings.item < 75))
    start = Biases().fit(ratings)._fitted.biases
    dense = start.user[:, None].astype(float) + start.item
    model = WLR(rank=2, n_rounds=40).fit(ratings)
    data = model._fitted.data
    user, item = data.by_user.row_numbers(), data.by_user.index
    for _ in range(40):
        dense[user, item] = data.by_user.value - data.mean
        left, values, right = np.linalg.svd(dense, full_matrices=False)
        dense = left[:, :2] * values[:2] @ right[:2]
    predicted = model.predict({"user": data.users.take(user), "item": data.items.take(item)})
    expected = np.clip(data.mean + dense[user, item], data.scale.low, data.scale.high)
    assert np.abs(predicted - expected).mean() < 0.02


def test_svdpp_explains_with_the_items_that_the_user_rated(sample):
    model = SVDpp().fit(sample.ratings)
    user = model.users_[0]
    explanation = model.explain(user, model.recommend(user)["item"][0])
    assert len(explanation.own_ratings) == 5
    assert set(explanation.own_ratings["item"]) <= set(sample.ratings["item"][sample.ratings["user"] == user])


def test_svdpp_refuses_what_it_cannot_learn(sample):
    with pytest.raises(InputError, match="diverged with learning_rate=1"):
        SVDpp(learning_rate=1).fit(sample.ratings)
    with pytest.raises(TooLargeError, match="GiB"):
        SVDpp(n_factors=10**9).fit(sample.ratings)
