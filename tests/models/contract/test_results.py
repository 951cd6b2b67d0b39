import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tyco

IMPERSONAL = {"random", "global-mean", "user-mean", "item-mean", "biases", "most-popular"}


def test_predictions_are_floats_in_order_and_inside_the_scale(model, pairs):
    predicted = model.predict(pairs)
    assert predicted.dtype == np.float64
    assert ((predicted >= 1) & (predicted <= 5)).all()
    assert_array_equal(model.predict({key: values[::-1] for key, values in pairs.items()}), predicted[::-1])
    details = model.predict_details(pairs)
    assert list(details.columns)[:5] == ["user", "item", "prediction", "support", "source"]
    assert_array_equal(details["prediction"], predicted)
    assert_array_equal(details["item"], pairs["item"])


def test_a_planted_taste_is_found(name, model, ratings, pairs):
    if name not in IMPERSONAL:
        unseen = ~np.isin(pairs["user"] * 1000 + pairs["item"], ratings["user"] * 1000 + ratings["item"])
        favourite = (pairs["user"] - 1) % 4 == (pairs["item"] - 101) % 4
        predicted = model.predict(pairs)
        assert predicted[unseen & favourite].mean() > predicted[unseen & ~favourite].mean() + 0.1


def test_asking_for_nothing_gives_nothing(model):
    assert len(model.predict([])) == len(model.predict_details([])) == 0
    assert len(model.recommend([])) == len(model.recommend(1, n=0)) == len(model.recommend(1, allow=[])) == 0


def test_unknown_ids_get_a_named_fallback(model):
    details = model.predict_details([("new", 101), (1, "new"), ("new", "new")])
    assert details["source"].tolist() == ["item_mean", "user_mean", "global_mean"]
    assert ((details["prediction"] >= 1) & (details["prediction"] <= 5)).all()


def test_an_unknown_user_gets_popular_well_liked_items(make):
    rows = (
        [(user, "hit", 5) for user in range(9)] + [(user, "flop", 1) for user in range(9)] + [(0, "gem", 5)]
    )
    assert make().fit(rows).recommend("stranger", n=1)["item"].tolist() == ["hit"]


def test_a_pair_alone_has_the_bits_it_has_in_a_batch(model, pairs):
    batch = model.predict(pairs)
    for row in range(0, len(batch), 97):
        assert model.predict([(pairs["user"][row], pairs["item"][row])])[0] == batch[row]
    everyone = model.recommend(model.users_, n=4)
    assert model.recommend(7, n=4).rows() == everyone.take(np.flatnonzero(everyone["user"] == 7)).rows()


def test_lists_are_ranked_unseen_and_agree_with_predict(model, ratings):
    lists = model.recommend([5, 2, 5], n=3)
    assert list(lists.columns) == ["user", "item", "rank", "score", "prediction"]
    assert lists["user"].tolist() == [5, 5, 5, 2, 2, 2]
    assert lists["rank"].tolist() == [1, 2, 3, 1, 2, 3]
    assert (np.diff(lists["score"].reshape(2, 3)) <= 0).all()
    assert not set(lists["item"][:3]) & set(ratings["item"][ratings["user"] == 5])
    assert_array_equal(lists["prediction"], model.predict({"user": lists["user"], "item": lists["item"]}))


def test_short_lists_are_not_padded(make):
    rows = [("all", item, 1 + item) for item in range(4)] + [("half", 0, 4), ("half", 1, 2), ("one", 3, 5)]
    lists = make().fit(rows).recommend(["half", "all", "one"], n=10)
    assert lists["user"].tolist() == ["half"] * 2 + ["one"] * 3


@pytest.mark.parametrize("exclude_seen", [True, False])
def test_filters_cut_the_full_ranking(model, ratings, exclude_seen):
    allow, deny = {*range(101, 121), "unknown"}, [103, "104", 999]
    seen = set(ratings["item"][ratings["user"] == 3]) if exclude_seen else set()
    full = model.recommend(3, n=1000, exclude_seen=False)
    assert len(full) == 30
    ranked = list(zip(-full["score"], full["item"], strict=True))
    assert ranked == sorted(ranked)
    expected = [item for item in full["item"] if item in allow - seen - {103, 104}]
    for n in (4, 100):
        assert model.recommend(3, n, allow, deny, exclude_seen)["item"].tolist() == expected[:n]


def test_similar_users_and_items_leave_out_the_one_asked_about(model):
    for table, column, itself in [
        (model.similar_users(1, 5), "user", 1),
        (model.similar_items(101, 5), "item", 101),
    ]:
        assert list(table.columns) == [column, "similarity"]
        assert 0 < len(table) <= 5
        assert itself not in table[column]
        assert (np.diff(table["similarity"]) <= 0).all()
    with pytest.raises(tyco.InputError, match="nobody"):
        model.similar_users("nobody")


@pytest.mark.filterwarnings("ignore:history was not used")
def test_an_explanation_adds_up_to_the_prediction(model):
    history = [("visitor", 101, 5), ("visitor", 102, 1), ("visitor", 105, 5), (2, 101, 1)]
    asked = [(user, item) for user in (1, 2, 17, "visitor", "new") for item in (101, 109, 114, "new")]
    for (user, item), predicted in zip(asked, model.predict(asked, history=history), strict=True):
        why = model.explain(user, item, history=history)
        assert why.prediction == predicted
        assert_allclose(why.base + sum(why.terms.values()) + why.clipping, predicted, atol=1e-9)
        assert f"{predicted:.2f}" in str(why)


def test_an_explanation_names_no_other_user(make, ratings, items):
    model = make().fit(
        {**ratings, "user": [f"secret-{user}" if user > 1 else "me" for user in ratings["user"]]}, items
    )
    why = model.explain("me", 110)
    assert "Film number 9" in str(why)
    assert "secret" not in json.dumps(why.to_dict())
    named = model.explain("me", 110, name_users=True).neighbours
    assert len(named) == why.neighbours["count"].sum()


def test_a_user_is_not_their_own_neighbour(model, ratings):
    for user, item in zip(ratings["user"][:40:8], ratings["item"][:40:8], strict=True):
        assert user not in model.explain(user, item, name_users=True).neighbours["user"]


def test_groups_can_be_read_where_a_model_has_them(model):
    if not model.has_groups:
        assert not hasattr(model, "user_typicality_")
        return
    groups = model.item_groups()
    assert model.user_typicality_.shape == (len(model.users_), len(groups))
    assert model.item_typicality_.shape == (len(model.items_), len(groups))
    assert all("Film number" in typical for typical in groups["typical_items"])
    with pytest.raises(ValueError, match="read-only"):
        model.user_typicality_[0] = 0


def test_bad_arguments_are_named(make, model, ratings):
    with pytest.raises(tyco.NotFittedError, match="fit"):
        make().predict([(1, 101)])
    with pytest.raises(tyco.InputError, match="n_threads"):
        make(n_threads=0).fit(ratings)
    with pytest.raises(tyco.InputError, match="n must"):
        model.recommend(1, n=-1)
    with pytest.raises(tyco.InputError, match="empty"):
        model.recommend([1, None])
    with pytest.raises(tyco.InputError, match="no option 'colour'"):
        model.set_params(colour="red")


def test_every_option_refuses_nonsense(make, ratings):
    for option in make().get_params():
        with pytest.raises(ValueError, match=option):
            make(**{option: -7.5j}).fit(ratings)
