import json
from dataclasses import replace

import numpy as np
import pytest

import tyco
from tests.evaluate.outside import DampedItemMean
from tyco.evaluate import entrants
from tyco.evaluate.splits import split_ratings
from tyco.models.baselines.floors import Biases, GlobalMean, MostPopular
from tyco.models.registry import model_class

SMALL = [(user, item, 1 + (user * item) % 5) for user in range(6) for item in range(5)]


class Answering:
    def __init__(self, answer):
        self.answer = answer

    def fit(self, ratings):
        pass

    def predict(self, pairs):
        return self.answer(len(pairs))


def recording(kind, log):
    class Recording(kind):
        def predict_details(self, pairs):
            details = super().predict_details(pairs)
            log.append(details["prediction"])
            return details

    return Recording


def test_scores_equal_those_of_a_loop_by_hand(sample):
    folds = split_ratings(sample.ratings, "3-fold")
    errors = [
        np.abs(Biases().fit(train.table()).predict(test.pairs()) - test.rating) for train, test in folds
    ]
    result = tyco.compare({"b": Biases()}, sample.ratings, split="3-fold")
    assert result.folds()["mae"] == pytest.approx([error.mean() for error in errors])
    assert result["mae_sd"] == pytest.approx(np.std([error.mean() for error in errors], ddof=1))
    assert result["rmse"] == pytest.approx(np.mean([np.sqrt(np.mean(error**2)) for error in errors]))
    assert result.by_activity("item")["tested"].sum() == len(sample.ratings)


def test_ndcg_equals_that_of_a_loop_by_hand(sample):
    [(train, test)] = split_ratings(sample.ratings, 0.8)
    model, liked, values = MostPopular().fit(train.table()), test.take(test.rating >= 4), []
    discount = 1 / np.log2(np.arange(2, 7))
    for user in np.unique(liked["user"]):
        relevant = liked["item"][liked["user"] == user]
        values.append(
            np.isin(model.recommend([user], 5)["item"], relevant) @ discount / discount[: len(relevant)].sum()
        )
    assert tyco.compare(MostPopular(), sample.ratings, k=5)["ndcg"] == pytest.approx(np.mean(values))


def test_an_interval_tells_a_better_model_but_not_a_twin(sample):
    result = tyco.compare({"a": Biases(), "twin": Biases(), "mean": GlobalMean()}, sample.ratings, repeats=2)
    twin, mean, _ = result.differences("rmse").rows()
    assert (twin["low"], twin["high"]) == (0, 0)
    assert mean["low"] < mean["difference"] < mean["high"] < 0
    assert mean["difference"] == pytest.approx(result["rmse"][0] - result["rmse"][2])
    assert result.best == "a"


@pytest.mark.parametrize("kind", ["tyco", "tyco-plus"])
@pytest.mark.parametrize("given", [False, True])
def test_changing_the_test_ratings_changes_no_prediction(sample, kind, given):
    ratings, log = sample.ratings, []
    [(train, test)] = split_ratings(ratings, 0.8)
    tested = np.isin(ratings.user * 10_000 + ratings.item, test.user * 10_000 + test.item)
    for rating in (
        ratings.rating,
        np.where(tested, 5 - ratings.rating, ratings.rating),
    ):  # widens the scale too
        columns = tyco.Table(ratings.to_dict() | {"rating": rating})
        data = {"ratings": train, "test": columns.take(tested)} if given else {"ratings": columns}
        tyco.compare(recording(model_class(kind), log)(), items=sample.items, k=0, **data)
    np.testing.assert_array_equal(*log)


def test_unknown_test_users_and_items_are_counted_and_shown_in_coverage():
    test = [("new", 1, 5), (1, "new", 1), ("new", "new", 3), (6, 0, 2)]
    result = tyco.compare([Biases, DampedItemMean], [*SMALL, (6, 1, 4)], test=test)
    assert result.folds()["test"].tolist() == [4, 4]
    assert result["coverage"].tolist() == [0.25, 0.25]
    assert np.isfinite(result["mae"]).all()
    assert "3 of 4 test ratings have a user or item with no training rating" in str(result)


def test_pairs_of_the_test_ratings_are_taken_out_of_training():
    with pytest.warns(tyco.DataWarning, match="2 training ratings were left out.*user 0 with item 3"):
        result = tyco.compare("biases", SMALL, test=SMALL[3:5])
    assert result.folds()["train"].tolist() == [len(SMALL) - 2]
    with pytest.raises(tyco.InputError, match="none to train on"):
        tyco.compare("biases", SMALL, test=SMALL)


def test_the_callers_models_and_ratings_stay_untouched(sample):
    class Centring(DampedItemMean):
        def fit(self, ratings):
            super().fit(ratings)
            ratings["rating"][:] -= self.mean

    unfitted, fitted, outside = Biases(), Biases().fit(SMALL), Centring()
    before = fitted.predict([(1, 1)]), sample.ratings.rating.copy()
    result = tyco.compare([unfitted, outside, fitted], sample.ratings, k=0)
    assert vars(outside) == {"damping": 5.0}
    assert not unfitted.__sklearn_is_fitted__()
    assert fitted.predict([(1, 1)]) == before[0]
    np.testing.assert_array_equal(sample.ratings.rating, before[1])
    assert result["model"].tolist() == ["Biases", "Centring", "Biases (2)"]
    assert result["mae"][0] == result["mae"][2]


def test_an_outside_model_sees_no_test_rating(sample):
    seen = []

    class Spy(DampedItemMean):
        def fit(self, ratings):
            seen.append(ratings)
            super().fit(ratings)

        def predict(self, pairs):
            seen.append(pairs)
            return super().predict(pairs)

    tyco.compare(Spy(), sample.ratings, split="new-users")
    train, *asked = seen
    assert len(asked) == 2
    assert not any(hasattr(pairs, "rating") for pairs in asked)
    assert not set(train.users.values) & set(asked[0]["user"])


@pytest.mark.parametrize(
    "fit",
    [
        lambda self, ratings, items=None: self.got.append(items),
        lambda self, ratings, items, users: self.got.append(items),
        lambda self, ratings, catalogue: self.got.append(catalogue),
        lambda self, ratings, **more: self.got.append(more["items"]),
    ],
)
def test_an_outside_model_gets_the_items_if_it_takes_them(sample, fit):
    kind = type("Mine", (Answering,), {"fit": fit, "got": []})
    tyco.compare(kind(np.ones), sample.ratings, sample.items, k=0)
    assert kind.got == [sample.items]


def test_a_model_with_fit_x_y_gets_arrays(sample):
    class Mean:
        def fit(self, X, y):
            assert X.shape == (len(y), 2)
            self.mean = y.mean()

        def predict(self, X):
            return np.full(X.shape[0], self.mean)

    result = tyco.compare([Mean(), GlobalMean()], sample.ratings)
    assert result["mae"][0] == pytest.approx(result["mae"][1])


def test_an_outside_model_ranks_unseen_items_by_prediction(monkeypatch):
    train = [(1, "seen", 5), (2, "seen", 5), (2, "good", 4), (2, "fair", 3), (2, "bad", 1)]
    test = [(1, "fair", 5), (3, "seen", 5)]
    monkeypatch.setattr(entrants, "PAIRS_A_CALL", 4)
    assert tyco.compare(DampedItemMean(), train, test=test)["ndcg"] == pytest.approx((1 / np.log2(3) + 1) / 2)
    monkeypatch.setattr(entrants, "MOST_RANKED_PAIRS", 4)
    assert "has no recommend(users, n)" in str(tyco.compare(DampedItemMean(), train, test=test))


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({1: [2]}, "columns user, item and rank"),
        ({"user": [1], "item": [2, 3], "rank": [1, 2]}, "different lengths"),
        ({"user": [1], "item": [2], "rank": [0]}, "from 1"),
        ({"user": [1, 1], "item": [2, 2], "rank": [1, 2]}, "twice"),
        ({"user": [1, 1], "item": [2, 3], "rank": [1, 1]}, "twice"),
    ],
)
def test_lists_that_cannot_be_scored_fairly_are_refused(lists, message):
    class Listing(DampedItemMean):
        def recommend(self, users, n):
            return lists

    with pytest.raises(tyco.InputError, match=f"Listing: recommend.*{message}"):
        tyco.compare(Listing(), [(1, 1, 1), (2, 2, 5)], test=[(1, 2, 5), (1, 3, 5)])


def test_a_missing_prediction_is_scored_as_the_mean_and_a_wild_one_is_clipped():
    model = Answering(lambda count: [np.nan, 99.0])
    result = tyco.compare(model, [(1, 1, 1), (2, 2, 5)], test=[(1, 2, 4), (2, 1, 5)], k=0)
    assert (result["mae"], result["coverage"]) == (0.5, 0.5)


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ({"short": Answering(lambda count: [3.0])}, {}, "short: predict was given 6 pairs and returned 1"),
        ({"wordy": Answering(lambda count: ["good"] * count)}, {}, "wordy: predict must return numbers"),
        ({"odd": 3}, {}, "'odd' needs a fit and a predict"),
        ({}, {}, "no models"),
        ("biases", {"k": -1}, "k must be"),
        ("biases", {"test": []}, "no test ratings"),
        ("biases", {"test": SMALL[:1], "split": "5-fold"}, "take the place of a split"),
    ],
)
def test_bad_input_names_its_cause(models, options, message):
    with pytest.raises(tyco.InputError, match=message):
        tyco.compare(models, SMALL, **options)


def test_the_printout_shows_every_part_and_keeps_names_as_text(sample):
    result = tyco.compare({"\x1b[31m[bold]": Biases(), "mean": GlobalMean()}, sample.ratings, split="2-fold")
    text = str(result)
    assert "\x1b" not in text
    assert all(part in text for part in ("[bold]", f"{result['mae'][0]:.4f} ±", "NDCG", "95% intervals"))


def test_the_result_is_strict_json_even_with_nothing_liked(sample):
    [(train, test)] = split_ratings(sample.ratings, 0.8)
    result = tyco.compare("biases", train, test=replace(test, rating=np.ones_like(test.rating)))
    [row] = json.loads(json.dumps(result.to_dict(), allow_nan=False))["summary"]
    assert (row["mae"], row["ndcg"]) == (result["mae"][0], None)
    assert "no liked test rating" in str(result)
