import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tyco

IGNORE_THE_USER = {"random", "global-mean", "item-mean", "most-popular"}
START_AT_RANDOM = {
    "scbpcc",
    "cbt",
    "uchm",
    "svdpp",
    "wlr",
}  # refitted from a start that follows the numbering
VISIT = [("visitor", item, 5 if item % 4 == 1 else 1) for item in range(101, 115)]


def test_history_makes_a_visitor_known_for_one_call(name, model, pairs):
    before = model.predict(pairs)
    asked = [("visitor", item) for item in range(115, 131)]
    details = model.predict_details(asked, history=VISIT)
    assert "item_mean" not in details["source"]
    if name not in IGNORE_THE_USER:
        assert not np.allclose(details["prediction"], model.predict(asked))
    assert set(model.recommend("visitor", n=99, history=VISIT)["item"]) == set(range(115, 131))
    assert "visitor" not in model.users_.tolist()
    assert_array_equal(model.predict(pairs), before)


def test_history_leaves_other_users_of_the_call_alone(model):
    mixed = model.predict_details([(3, 120), ("visitor", 120), (4, 121)], history=VISIT)
    assert_array_equal(mixed["prediction"][[0, 2]], model.predict([(3, 120), (4, 121)]))
    assert mixed["prediction"][1] == model.predict([("visitor", 120)], history=VISIT)[0]
    lists = model.recommend([3, "visitor"], n=2, history=VISIT)
    alone = [*model.recommend(3, n=2)["item"], *model.recommend("visitor", n=2, history=VISIT)["item"]]
    assert lists["item"].tolist() == alone


def test_history_adds_to_stored_ratings_and_wins_on_the_same_pair(model, ratings):
    mine = ratings["user"] == 1
    stored = dict(zip(ratings["item"][mine].tolist(), ratings["rating"][mine].tolist(), strict=True))
    first, unseen = min(stored), max(set(range(101, 131)) - set(stored))
    news = {first: 1 + stored[first] % 5, unseen: 5}
    asked = [(1, item) for item in range(101, 131)]
    partial, whole = ([(1, *rated) for rated in each.items()] for each in (news, stored | news))
    assert_array_equal(model.predict(asked, history=partial), model.predict(asked, history=whole))
    assert set(model.recommend(1, n=99, history=partial)["item"]) == set(range(101, 131)) - set(stored | news)


def test_history_of_unknown_items_is_reported(model):
    with pytest.warns(tyco.DataWarning, match="mystery"):
        assert len(model.recommend("visitor", history=[("visitor", "mystery", 4)])) == 10


def test_update_adds_users_items_and_content(model):
    news = [(0, 101, 5), (0, 50, 4), ("zed", 50, 2), ("zed", "last", 1), (1, 50, 5)]
    assert model.update(news, items={50: ["war", "brand-new"], 51: ["love"]}) is model
    assert {"0", "zed"} < set(model.users_)
    assert {"50", "51", "last"} < set(model.items_)
    assert model.summary()["items"] == 33
    assert set(model.recommend(0, n=99)["item"]) == set(model.items_) - {"101", "50"}
    details = model.predict_details([(0, 102), (2, 50), (2, 51)])
    assert details["source"][0] != "item_mean"
    assert details["source"][1] != "user_mean"
    assert model.titles([101]).tolist() == ["Film number 0"]


def test_update_keeps_what_was_learned(name, model, pairs):
    before = model.predict(pairs)
    model.update([(0, 50, 3)])  # ids that sort first, so that every number moves
    assert np.abs(model.predict(pairs) - before).mean() < (0.35 if name in START_AT_RANDOM else 0.05)


def test_the_same_update_twice_changes_nothing(model, pairs, tmp_path):
    news, content = [(1, 101, 2), (99, 102, 5), (99, 200, 3)], {200: ["war"]}
    model.update(news, content).save(tmp_path / "once")
    model.update(news, content).save(tmp_path / "twice")
    assert (tmp_path / "once").read_bytes() == (tmp_path / "twice").read_bytes()


def test_an_update_older_than_the_stored_rating_loses(make, ratings, pairs):
    model = make().fit({**ratings, "timestamp": np.full(len(ratings["user"]), 978300761)})
    before = model.predict(pairs)
    stale = {key: values[:1] for key, values in ratings.items()} | {"timestamp": [978300760]}
    with pytest.warns(tyco.DataWarning, match="older"):
        model.update({**stale, "rating": 1 + stale["rating"] % 5})
    assert_array_equal(model.predict(pairs), before)


def test_a_bad_update_loses_nothing(model, pairs):
    before = model.predict(pairs)
    with pytest.raises(tyco.InputError, match="99"):
        model.update([(1, 101, 4), (2, 101, 99)])
    assert_array_equal(model.predict(pairs), before)


def test_forgetting_leaves_the_model_that_never_knew(make, ratings, tmp_path):
    rows = list(zip(*(values.tolist() for values in ratings.values()), strict=True))
    tags = {item: [f"kind {item % 3}"] for item in range(101, 131)}
    extra = [("private", 101, 5), ("private", "rare", 1), (1, "banned", 4), (1, 131, 2)]
    model = make().fit(rows + extra, tags | {"banned": ["scandal"], 131: ["kind 0"]})
    model.forget(users="private", items=["banned"], pairs=[(1, 131)]).save(tmp_path / "forgot")
    make().fit(rows, tags | {131: ["kind 0"]}).save(tmp_path / "never")
    assert (tmp_path / "forgot").read_bytes() == (tmp_path / "never").read_bytes()


def test_forgetting_what_is_not_there_is_reported(model):
    with pytest.warns(tyco.DataWarning, match="not in the model"):
        model.forget(users=["nobody"])
    with pytest.raises(tyco.InputError, match="no ratings"):
        model.forget(users=model.users_)


def test_each_missed_request_to_forget_is_named(model, ratings):
    real = ratings["user"][0], ratings["item"][0]
    with pytest.warns(tyco.DataWarning) as caught:
        model.forget(users=[2, "typo"], pairs=[real, (1, 777)])
    assert ["typo" in str(caught[0].message), "777" in str(caught[1].message)] == [True, True]
    assert model.summary()["ratings"] == len(ratings["user"]) - 1 - (ratings["user"] == 2).sum()


def test_history_of_other_users_is_reported(model):
    with pytest.warns(tyco.DataWarning, match=r"'visitor'.*'Visitor'"):
        model.recommend("Visitor", history=VISIT)
