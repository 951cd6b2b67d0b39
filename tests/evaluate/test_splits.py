from dataclasses import replace

import numpy as np
import pytest

from tyco import InputError, compare
from tyco.data.ratings import as_ratings
from tyco.evaluate.splits import split_ratings

SPLITS = [0.9, "0.5", "3-fold", "given-5", "new-items", "new-users-0.2", "time"]


def pairs(ratings):
    return set(zip(ratings["user"].tolist(), ratings["item"].tolist(), strict=True))


@pytest.mark.parametrize("split", SPLITS)
def test_every_rating_is_on_exactly_one_side(sample, split):
    for train, test in split_ratings(sample.ratings, split):
        assert pairs(train) | pairs(test) == pairs(sample.ratings)
        assert len(train) + len(test) == len(sample.ratings)


@pytest.mark.parametrize("split", SPLITS)
def test_a_repeated_pair_is_never_on_both_sides(sample, split):
    twice = {name: np.tile(column, 2) for name, column in sample.ratings.to_dict().items()}
    with pytest.warns(UserWarning, match="gave way"):
        folds = split_ratings(twice, split)
    assert not any(pairs(train) & pairs(test) for train, test in folds)


def test_repeats_take_successive_seeds(sample):
    first, second = split_ratings(sample.ratings, 0.8, seed=3, repeats=2)
    assert (
        pairs(second.test) == pairs(split_ratings(sample.ratings, 0.8, seed=4)[0].test) != pairs(first.test)
    )


def test_a_ratio_trains_on_the_start_of_numpys_seeded_permutation(sample):
    ratings = sample.ratings
    rows = np.random.default_rng(4).permutation(len(ratings))[: int(0.7 * len(ratings))]
    assert pairs(split_ratings(ratings, 0.7, seed=4)[0].train) == pairs(ratings.take(rows))


def test_new_items_are_those_that_the_published_figures_use(dataset):
    result = compare("user-mean", dataset("ml-100k").ratings, split="new-items", k=0)
    assert (result["mae"][0], result["rmse"][0]) == pytest.approx((0.8411, 1.0422), abs=1e-4)


def test_folds_test_each_rating_once(sample):
    tests = [pairs(fold.test) for fold in split_ratings(sample.ratings, "5-fold")]
    assert len(set().union(*tests)) == sum(map(len, tests)) == len(sample.ratings)


def test_given_n_reveals_n_ratings_of_each_tested_user(sample):
    [(train, test)] = split_ratings(sample.ratings, "given-7")
    assert set(np.bincount(train.user)[np.unique(test.user)]) == {7}


@pytest.mark.parametrize("side", ["user", "item"])
def test_new_ids_leave_no_trace_in_training(sample, side):
    columns = sample.ratings.to_dict()
    ratings = as_ratings(
        columns | {"rating": np.where(np.arange(len(sample.ratings)) % 3, columns["rating"], 0)}, unrated=0
    )
    [(train, test)] = split_ratings(ratings, f"new-{side}s-12")
    new, seen = set(getattr(test, side)), set(getattr(train, f"seen_{side}"))
    assert len(new) == 12
    assert seen
    assert not new & (set(getattr(train, side)) | seen)


@pytest.mark.parametrize("times", [np.arange(10.0), np.arange(10.0) // 3, np.r_[np.zeros(9), 1]])
def test_every_training_time_precedes_every_test_time(times):
    ratings = {
        "user": range(10),
        "item": [1] * 10,
        "rating": [1, 5] * 5,
        "timestamp": 978300760 + times[::-1],
    }
    [(train, test)] = split_ratings(ratings, "time")
    assert train.time.max() < test.time.min()


def test_a_split_by_time_refuses_missing_times(sample):
    with pytest.raises(InputError, match="needs a timestamp column"):
        split_ratings(replace(sample.ratings, time=None), "time")
    with pytest.raises(InputError, match="1 have none, first that of user"):
        split_ratings(replace(sample.ratings, time=np.r_[np.nan, sample.ratings.time[1:]]), "time")


@pytest.mark.parametrize("split", [0, 1, 1.5, -0.5, "1-fold", "given-0", "random", None, "time-2"])
def test_an_unknown_split_is_refused_with_the_choices(sample, split):
    with pytest.raises(InputError, match="5-fold, given-10"):
        split_ratings(sample.ratings, split)


@pytest.mark.parametrize(
    ("split", "cause"),
    [
        (0.1, "to train on"),
        ("5-fold", "too few"),
        ("given-9", "more than 9"),
        ("given-5-of-100", "500 users"),
    ],
)
def test_a_split_that_the_data_cannot_fill_says_why(split, cause):
    with pytest.raises(InputError, match=cause):
        split_ratings([(1, 1, 2), (1, 2, 3), (2, 1, 5)], split)


def test_the_papers_table_4_has_its_training_and_test_users(dataset):
    [(train, test)] = split_ratings(dataset("ml-100k").ratings, "given-5-of-100")
    counts, tested = np.bincount(train.user, minlength=len(train.users)), np.unique(test.user)
    assert len(tested) == 200
    assert set(counts[tested]) == {5}
    assert (counts >= 40).sum() == 100 == (counts > 0).sum() - 200
