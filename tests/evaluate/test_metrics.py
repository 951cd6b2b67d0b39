import numpy as np
import pytest

from tyco.data.ratings import as_ratings
from tyco.data.rows import Rows
from tyco.evaluate.metrics import Levels, Measure, paired_interval, ranking_quality, rating_errors


def quality(relevant, listed, k):
    """One user's scores for one list."""
    rows = Rows.from_entries([0] * len(relevant), relevant, np.ones(len(relevant)), (1, 10))
    item = np.array(listed, np.int32)
    measures = ranking_quality(rows, np.zeros(1, np.int32), 0 * item, item, np.arange(len(item)) + 1, k)
    return {name: measure.value for name, measure in measures.items()}


def errors(rating, prediction, covered=None):
    test = as_ratings({"user": range(len(rating)), "item": [1] * len(rating), "rating": rating})
    covered = np.ones(len(rating), bool) if covered is None else np.array(covered)
    measures, histogram = rating_errors(test, np.array(prediction), covered, Levels.of(test))
    return {name: measure.value for name, measure in measures.items()}, histogram


def test_three_relevant_items_ranked_first_give_ndcg_1_at_2():
    assert quality([1, 2, 3], [1, 2, 3], k=2) == {"precision": 1, "recall": 2 / 3, "ndcg": 1}


def test_one_relevant_item_ranked_first_at_5():
    assert quality([4], [4], k=5) == {"precision": 0.2, "recall": 1, "ndcg": 1}


def test_an_empty_list_scores_0():
    assert quality([4], [], k=5) == {"precision": 0, "recall": 0, "ndcg": 0}


def test_a_later_hit_is_discounted_and_an_unknown_item_is_a_miss():
    assert quality([4, 5], [-1, 0, 4], k=3)["ndcg"] == pytest.approx(0.5 / (1 + 1 / np.log2(3)))


def test_errors_match_a_calculation_by_hand():
    found, histogram = errors([1, 2, 4, 5], [2.6, 2.4, 3.4, 1.0], covered=[True, True, True, False])
    assert found == pytest.approx(
        {
            "mae": 6.6 / 4,
            "rmse": np.sqrt((1.6**2 + 0.4**2 + 0.6**2 + 16) / 4),
            "mae_whole": 7 / 4,
            "mae_whole_covered": 1,
            "coverage": 0.75,
            "big_errors": 0.5,
        }
    )
    assert histogram.tolist() == [0.25, 0.25, 0.25, 0, 0.25]


@pytest.mark.parametrize(
    ("rating", "prediction", "whole", "big"),
    [
        ([0.5, 1, 5], [0.7, 1.3, 2.6], 1, 1 / 3),
        ([0, 0.1, 0.7, 1], [0.04, 0.61, 0.7, 1], 0.125, 1 / 4),
        ([-9, -7, 9], [-8.2, -7, 0.9], 8 / 3, 0),
    ],
)
def test_other_scales_round_to_their_own_levels(rating, prediction, whole, big):
    found, _ = errors(rating, prediction)
    assert (found["mae_whole"], found["big_errors"]) == pytest.approx((whole, big), abs=1e-4)


@pytest.mark.parametrize(
    ("rating", "bands", "liked"),
    [
        ([1, 2, 5], ["0", "1", "2", "3", "4"], 4),
        ([0.5, 1, 5], ["0–1", "1.5–2", "2.5–3", "3.5–4", "4.5"], 4),
        ([0, 0.1, 1], ["0–0.2", "0.3–0.4", "0.5–0.7", "0.8–0.9", "1"], 0.8),
        ([0, 1], ["0", "", "", "", "1"], 1),
        (np.linspace(-10, 10, 500), ["0–5", "5–10", "10–15", "15–20", "20"], 5),
    ],
)
def test_bands_and_thresholds_are_named_in_ratings_that_exist(rating, bands, liked):
    ratings = as_ratings({"user": range(len(rating)), "item": [1] * len(rating), "rating": rating})
    levels = Levels.of(ratings)
    assert levels.bands() == bands
    assert levels.first_from(ratings.scale.liked) == pytest.approx(liked)


@pytest.mark.parametrize("root", [False, True])
def test_the_interval_holds_the_truth_95_times_in_100_though_a_users_errors_go_together(root):
    random, user, held = np.random.default_rng(0), np.arange(80).repeat(20), 0
    for _ in range(400):
        shared = random.gamma(4, size=len(user))
        first, second = (Measure.mean(shared * random.gamma(9, size=80)[user], user, 80) for _ in range(2))
        _, low, high = paired_interval(*((first.root(), second.root()) if root else (first, second)), 80)
        held += low < 0 < high
    assert 0.92 < held / 400 < 0.98
