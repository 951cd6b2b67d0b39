import _thread
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tyco
from tests.kernels import reference
from tyco._kernels import prediction
from tyco.baselines import MostPopular
from tyco.data.ratings import as_ratings

FILMS = {f"war {n}": ["war"] for n in range(10)} | {f"love {n}": ["romance"] for n in range(10)}
FANS = [
    *(("Bob", f"war {n}", 5) for n in range(5)),
    *(("Tom", f"war {n}", 5) for n in range(5, 10)),
    *(("Amy", f"love {n}", 5) for n in range(5)),
    *(("Alice", f"love {n}", 4) for n in range(3, 10)),
]


@pytest.mark.parametrize("groups", ["topics", "kmeans", "fuzzy-c-means", "given"])
def test_bob_and_tom_are_neighbours_with_no_film_in_common(groups):
    model = tyco.TyCo(gamma=0.6, groups=groups).fit(FANS, FILMS)
    assert model.neighbours("Bob")["neighbour"].tolist() == ["Tom"]
    assert model.similar_users("Bob", 1).rows() == [{"user": "Tom", "similarity": pytest.approx(1, abs=1e-3)}]
    details = model.predict_details([("Bob", "war 7"), ("Bob", "love 0")])
    assert details["prediction"][0] == pytest.approx(5)
    assert details["source"].tolist() == ["model", "biases"]
    assert model.explain("Bob", "war 7").groups["group"][0] == "war"


def test_bob_and_tom_are_neighbours_by_default():
    assert tyco.TyCo().fit(FANS, FILMS).neighbours("Bob", most=1)["neighbour"].tolist() == ["Tom"]


@pytest.mark.parametrize("similarity", ["distance", "cosine", "pearson"])
@pytest.mark.parametrize("base", ["none", "user-mean"])
def test_predictions_follow_the_papers_formulas(sample, similarity, base):
    ratings = sample.ratings
    model = tyco.TyCo(similarity=similarity, base=base).fit(ratings, sample.items)
    dense = np.zeros((len(model.users_), len(model.items_)))
    user, item = model.users_.searchsorted(ratings["user"]), model.items_.searchsorted(ratings["item"])
    dense[user, item] = ratings["rating"]
    typicality = reference.user_typicality(dense > 0, dense, model.item_typicality_, 5)
    assert_allclose(model.user_typicality_, typicality, atol=1e-5)

    gamma = reference.clear_threshold(typicality, similarity, 0.3)
    means = (dense.sum(axis=1) / (dense > 0).sum(axis=1))[:, None] * (base == "user-mean")
    weighted, weight, count = reference.sums(
        reference.neighbours(typicality, similarity, gamma), dense > 0, dense - means
    )
    details = model.set_params(gamma=gamma).fit(ratings, sample.items).predict_details(ratings.pairs())
    agree = details["support"] == count[user, item]
    assert agree.mean() > 0.995
    covered = agree & (details["source"] == "model")
    expected = np.clip(means + weighted / np.maximum(weight, 1e-9), 1, 5)[user, item]
    assert_allclose(details["prediction"][covered], expected[covered], atol=1e-4)


def test_item_typicality_comes_from_the_prototypes():
    films = FILMS | {"both": ["war", "romance"]}
    model = tyco.TyCo(n_groups=2, groups="kmeans").fit(FANS, films)
    assert model.properties_ == ["romance", "war"]
    unit = model.prototypes_ / np.linalg.norm(model.prototypes_, axis=1, keepdims=True)
    beta = unit @ [0, 1]
    assert_allclose(
        model.item_typicality_[model.items_.tolist().index("war 0")], beta * (1 - beta[::-1]), atol=1e-6
    )
    model.set_params(typicality="internal").fit(FANS, films)
    assert_allclose(model.item_typicality_[model.items_.tolist().index("war 0")], beta, atol=1e-6)


def test_ones_own_memberships_are_used_as_they_are():
    war = np.linspace(0.05, 0.95, 20)
    model = tyco.TyCo(groups="given").fit(FANS, {"item": sorted(FILMS), "a": war, "b": 1 - war})
    assert_allclose(model.item_typicality_, np.column_stack([war, 1 - war]), atol=1e-6)
    with pytest.raises(tyco.InputError, match="from 0 to 1"):
        model.fit(FANS, {"item": sorted(FILMS), "a": war + 0.5})


def test_an_update_equals_a_refit_with_the_same_groups(sample):
    ratings, cut = sample.ratings, len(sample.ratings) * 9 // 10
    whole = tyco.TyCo(gamma=0.8).fit(ratings, sample.items)
    grown = tyco.TyCo(gamma=0.8).fit(ratings.take(np.arange(cut)), sample.items)
    grown.update(ratings.take(np.arange(cut, len(ratings))))
    assert_array_equal(grown.predict(ratings.pairs()), whole.predict(ratings.pairs()))


def test_a_new_item_joins_the_groups_by_its_content():
    model = tyco.TyCo().fit(FANS, FILMS).update(items={"war new": ["war", "never seen before"]})
    place = model.items_.tolist().index
    assert_array_equal(model.item_typicality_[place("war new")], model.item_typicality_[place("war 0")])


def test_lists_do_not_depend_on_unused_parts_of_the_scale(sample):
    wide = as_ratings(sample.ratings, scale=(0, 20))
    lists = (tyco.TyCo().fit(ratings, sample.items).recommend().rows() for ratings in (sample.ratings, wide))
    assert_array_equal(*([row["item"] for row in rows] for rows in lists))


def test_ctrl_c_stops_a_long_call_part_way(monkeypatch):
    users = np.arange(200_000)
    model = tyco.TyCo(gamma=0.5).fit({"user": users, "item": users % 2, "rating": users % 5})
    kernel, done = prediction.sums, []

    def watched(*arguments):
        if not done:
            threading.Timer(0.01, _thread.interrupt_main).start()
        done.append(arguments[-2])
        kernel(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(prediction, "sums", watched)
        with pytest.raises(KeyboardInterrupt):
            model.predict({"user": users, "item": 1 - users % 2})
    assert done[-1] < len(users) / prediction.BATCH_QUERIES / 2
    assert np.isfinite(model.predict([(0, 1)])).all()


@pytest.mark.parametrize(
    "options", [{"gamma": 1.5}, {"gamma": "best"}, {"n_groups": 0}, {"groups": "topics"}]
)
def test_bad_options_are_named(options):
    with pytest.raises(tyco.InputError, match=next(iter(options))):
        tyco.TyCo(**options).fit(FANS)


@pytest.mark.parametrize(
    ("ratio", "paper"), [(0.1, 0.8125), (0.3, 0.7757), (0.5, 0.7568), (0.7, 0.7481), (0.9, 0.7350)]
)
def test_table_1_of_the_paper(dataset, ratio, paper):
    data = dataset("ml-100k")
    result = tyco.compare({"tyco": tyco.TyCo()}, data.ratings, data.items, split=ratio, k=0)
    assert result["mae_whole_covered"][0] <= paper + 0.005
    assert result["coverage"][0] >= (0.92 if ratio == 0.1 else 0.96)


def test_its_lists_beat_popularity(dataset):
    data = dataset("ml-100k")
    ours, popular = tyco.compare(
        {"tyco": tyco.TyCo(), "popular": MostPopular()}, data.ratings, data.items, split=0.8, k=10
    )["ndcg"]
    assert ours > popular
