import numpy as np
import pytest

from tyco.models.baselines.floors import Biases, GlobalMean, ItemMean, MostPopular, Random, UserMean

RATINGS = [("ann", "a", 5), ("ann", "b", 2), ("bob", "a", 4), ("bob", "c", 5), ("cy", "a", 3), ("cy", "b", 1)]


@pytest.mark.parametrize(("floor", "expected"), [(GlobalMean, 20 / 6), (UserMean, 4.5), (ItemMean, 1.5)])
def test_means_are_plain_means(floor, expected):
    assert floor().fit(RATINGS).predict([("bob", "b")]) == pytest.approx([expected])


def test_one_sided_means_need_only_their_own_side():
    assert UserMean().fit(RATINGS).predict([("bob", "new")]) == [4.5]
    assert ItemMean().fit(RATINGS).predict([("new", "b")]) == [1.5]
    assert UserMean().fit(RATINGS).predict([("new", "b")], history=[("new", "a", 2)]) == [2]


def test_biases_beat_either_mean(sample):
    floors = [floor().fit(sample.ratings).score(sample.ratings) for floor in (Biases, UserMean, ItemMean)]
    assert floors[0] > max(floors[1:])


def test_most_popular_ignores_how_items_are_rated():
    top = MostPopular().fit(RATINGS).recommend("ann", exclude_seen=False)
    assert list(top["item"]) == ["a", "b", "c"]


def test_random_depends_on_seed_and_pair_alone():
    pairs = [("ann", "c"), ("bob", "b")]
    drawn = Random().fit(RATINGS).predict(pairs)
    np.testing.assert_array_equal(Random().fit([*RATINGS, ("abe", "_", 3)]).predict(pairs), drawn)
    assert (Random(random_state=1).fit(RATINGS).predict(pairs) != drawn).all()


def test_random_is_uniform_over_the_scale(sample):
    model = Random().fit(sample.ratings)
    counts, _ = np.histogram(model.predict(sample.ratings.pairs()), 8, (model.scale_.low, model.scale_.high))
    np.testing.assert_allclose(counts, counts.mean(), rtol=0.1)


def test_a_new_item_gets_the_users_own_mean_and_a_new_user_the_items():
    # "picky" rates only good films, as everyone does: no bias, but a high mean.
    crowd = [(user, film, 5 if film < 20 else 1) for user in range(50) for film in range(40)]
    model = Biases().fit([*crowd, *(("picky", film, 5) for film in range(20))])
    assert model.predict([("picky", "new"), ("new", 39)]) == pytest.approx([4.82, 1.08], abs=0.01)
