import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score

import tyco
from tyco.baselines import ItemMean

FOLDS = KFold(2, shuffle=True, random_state=0)


def test_a_clone_has_the_options_but_not_the_fit(model):
    twin = clone(model)
    assert twin.get_params() == model.get_params()
    with pytest.raises(tyco.NotFittedError):
        twin.predict([(1, 101)])


def test_pairs_and_targets_fit_like_ratings(make, model, ratings, items, pairs):
    x = np.column_stack([ratings["user"], ratings["item"]])
    assert_array_equal(make().fit(x, ratings["rating"], items=items).predict(pairs), model.predict(pairs))


def test_one_column_is_the_target_unless_it_is_a_catalogue(ratings):
    frame = pd.DataFrame(ratings)
    x, y = frame[["user", "item"]], frame["rating"]
    expected = ItemMean().fit(frame).predict(x)
    for target in (y.to_frame(), y.to_frame("liking"), y.to_numpy()[:, None]):
        assert_array_equal(ItemMean().fit(x, target).predict(x), expected)
    assert ItemMean().fit(frame, y.to_frame()).summary() == ItemMean().fit(frame).summary()
    prices = pd.DataFrame({"price": [3.0, 9.0]}, index=[101, 102])
    assert ItemMean().fit([(1, 101, 5), (1, 102, 1)], prices).summary()["item_content"]


def test_cross_validation_and_grid_search(make, ratings, items):
    frame = pd.DataFrame(ratings)
    x, y = frame[["user", "item"]], frame["rating"]
    scores = cross_val_score(make(), x, y, cv=FOLDS, params={"items": items}, error_score="raise")
    assert ((scores > -2) & (scores < -0.3)).all()
    search = GridSearchCV(make(), {"random_state": [0]}, cv=FOLDS, error_score="raise").fit(
        frame, items=items
    )
    assert search.best_score_ == pytest.approx(scores.mean())


def test_scoring_mostly_unknown_users_warns(model):
    with pytest.warns(tyco.DataWarning, match="shuffle"):
        model.score([(500, 101), (501, 102)], [3, 4])
