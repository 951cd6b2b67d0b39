"""How TyCoPlus behaves on generated ratings of many shapes."""

from dataclasses import replace

import numpy as np
import pytest

from tyco import TyCoPlus, compare
from tyco.errors import InputError
from tyco.evaluate.splits import split_ratings
from tyco.models.baselines.floors import Biases
from tyco.models.plus import blend, exposure, neighbours


def world(n_users, n_items, counts, seed=0):
    """Pairs with long-tailed items, and scores from biases, three factors and noise of deviation 0.7."""
    random = np.random.default_rng(seed)
    popularity = random.lognormal(0, 1.2, n_items)
    user = np.arange(n_users).repeat(counts)
    drawn = random.choice(n_items, len(user), p=popularity / popularity.sum())
    user, item = np.divmod(np.unique(user * n_items + drawn), n_items)
    users, items = random.normal(0, 0.55, (n_users, 4))[user], random.normal(0, 0.55, (n_items, 4))[item]
    score = users[:, 0] + items[:, 0] + (users * items)[:, 1:].sum(axis=1)
    return user, item, score + random.normal(0, 0.7, len(user))


def table(user, item, rating, **more):
    return {"user": user, "item": item, "rating": rating, **more}


def rmse(model, test):
    return np.sqrt(np.square(model.predict(test.pairs()) - test.rating).mean())


SHAPES = {
    "dense, continuous, -10 to 10": ((800, 40, 90), lambda score: np.clip(4 * score, -10, 10)),
    "1 to 10, mostly one rating a user": (
        (6000, 2000, np.minimum(np.random.default_rng(0).zipf(1.8, 6000), 300)),
        lambda score: np.clip(np.rint(7.5 + 1.5 * score), 1, 10),
    ),
    "mostly five stars": ((700, 300, 40), lambda score: np.clip(np.rint(5 + 1.5 * score), 1, 5)),
    "a dozen users": ((12, 2500, 6000), lambda score: score),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_it_beats_biases_and_its_intervals_hold_on_any_shape(shape):
    sizes, rate = SHAPES[shape]
    user, item, score = world(*sizes)
    ((train, test),) = split_ratings(table(user, item, rate(score)), 0.8)
    model = TyCoPlus().fit(train)
    assert rmse(model, test) < rmse(Biases().fit(train), test)
    details = model.predict_details(test.pairs())
    inside = (details["low"] <= test.rating) & (test.rating <= details["high"])
    assert inside.mean() == pytest.approx(0.8, abs=0.035)


def test_it_finds_nothing_in_noise():
    user, item, _ = world(600, 400, 50)
    ((train, test),) = split_ratings(table(user, item, np.random.default_rng(1).normal(size=len(user))), 0.8)
    assert rmse(TyCoPlus().fit(train), test) < 1.005 * test.rating.std()


def test_the_scale_changes_nothing_but_the_units():
    user, item, score = world(150, 80, 30)
    plain, moved = (TyCoPlus().fit(table(user, item, rating)) for rating in (score, 500 + 64 * score))
    pairs = {"user": user[::-1], "item": item}
    np.testing.assert_allclose((moved.predict(pairs) - 500) / 64, plain.predict(pairs), atol=0.01)


@pytest.mark.parametrize("size", [2, 5, 13, 40])
@pytest.mark.parametrize("quick", [False, True])
def test_a_handful_of_timed_ratings_is_enough(size, quick):
    number = np.arange(size)
    ratings = table(number % 5, number // 5, 1 + number % 4, timestamp=1_600_000_000 + number)
    details = TyCoPlus(quick=quick).fit(ratings).predict_details(ratings)
    assert (details["low"] <= details["prediction"]).all()
    assert (details["prediction"] <= details["high"]).all()


@pytest.mark.parametrize("sizes", [(200, 300, 80), (2, 30_000, 20_000)], ids=["short rows", "long rows"])
def test_times_reveal_a_users_mood_that_day(sizes):
    user, item, score = world(*sizes)
    random = np.random.default_rng(1)
    day = random.integers(6, size=len(user))
    rating = score + random.normal(0, 0.8, (user.max() + 1, 6))[user, day]
    time = 1_600_000_000 + 864_000 * day + random.integers(600, size=len(user))
    ((train, test),) = split_ratings(table(user, item, rating, timestamp=time), 0.8)
    model = TyCoPlus().fit(train)
    untimed = model.predict({"user": test["user"], "item": test["item"]})
    assert rmse(model, test) < 0.93 * np.sqrt(np.square(untimed - test.rating).mean())


def two_camps():
    """Even users like even items, and odd users odd ones. User 200 and item 60 are left for later."""
    user, item, _ = world(200, 60, 30)
    noise = np.random.default_rng(1).normal(0, 0.5, len(user))
    return table(user, item, np.clip(np.rint(2 + 2 * (user % 2 == item % 2) + noise), 1, 5))


def tags(size):
    return {number: ["odd" if number % 2 else "even"] for number in range(size)}


def test_a_new_item_is_judged_by_its_content():
    fitted, updated = TyCoPlus().fit(two_camps(), tags(61)), TyCoPlus().fit(two_camps(), tags(60))
    for model in (fitted, updated.update(items={60: ["even"]})):
        assert model.predict([(0, 60), (1, 60)]) == pytest.approx([4, 2], abs=0.5)


def test_a_new_user_is_judged_by_their_attributes():
    model = TyCoPlus().fit(two_camps(), users=tags(201))
    assert model.predict([(200, 0), (200, 1)]) == pytest.approx([4, 2], abs=0.6)
    why = model.explain(200, 0)
    assert why.base + sum(why.terms.values()) + why.clipping == pytest.approx(why.prediction)


def test_a_stranger_is_expected_to_be_like_the_items_own_audience():
    camps = two_camps()
    keep = (camps["item"] != 0) | (camps["user"] % 2 == 0)  # only those who like item 0 rate it
    model = TyCoPlus().fit({name: column[keep] for name, column in camps.items()})
    assert model.predict([(999, 0), (999, 2)]) == pytest.approx([4, 3], abs=0.4)


def test_a_few_ratings_place_a_visitor_and_narrow_their_interval():
    model, pairs = TyCoPlus().fit(two_camps()), [(200, 10), (200, 11)]
    stranger = model.predict_details(pairs)
    visitor = model.predict_details(pairs, history=[(200, 0, 4), (200, 1, 2), (200, 2, 4), (200, 3, 2)])
    assert visitor["prediction"] == pytest.approx([4, 2], abs=0.5)
    assert (visitor["high"] - visitor["low"] < 0.75 * (stranger["high"] - stranger["low"])).all()


def test_the_median_is_a_level_and_big_errors_are_foreseen():
    user, item, score = world(700, 300, 50)
    ((train, test),) = split_ratings(table(user, item, np.clip(np.rint(3.3 + 1.4 * score), 1, 5)), 0.8)
    details = TyCoPlus().fit(train).predict_details(test.pairs())
    assert set(details["median"]) == {1, 2, 3, 4, 5}
    big = np.abs(np.rint(details["prediction"]) - test.rating) >= 2
    assert details["big_error_chance"].mean() == pytest.approx(big.mean(), rel=0.2)


def test_links_reach_niches_that_the_components_have_no_room_for(monkeypatch):
    random = np.random.default_rng(0)
    user, place = np.nonzero(random.random((3000, 8)) < 0.6)
    ratings = table(user, 8 * (user % 300) + place, random.integers(4, 6, len(user)))
    linked = compare(TyCoPlus(), ratings)["ndcg"][0]
    monkeypatch.setattr(exposure, "LINK_GAIN", 0.0)
    assert linked > compare(TyCoPlus(), ratings)["ndcg"][0] + 0.1


def test_a_sample_of_users_and_of_long_rows_still_finds_similar_items(monkeypatch):
    monkeypatch.setattr(neighbours, "MOST_RATINGS", 2000)
    monkeypatch.setattr(neighbours, "LONGEST_ROW", 15)
    nearest = TyCoPlus().fit(two_camps())._fitted.state.neighbours.item[:, 0]
    assert (nearest % 2 == np.arange(60) % 2).mean() > 0.9


def test_tycos_term_is_explained_where_it_has_weight(monkeypatch):
    monkeypatch.setattr(blend.Blend, "with_user_term", lambda self, *_: replace(self, user_weight=0.7))
    model = TyCoPlus().fit(two_camps())
    why = model.explain(0, 1)
    assert why.terms["similar users"] == pytest.approx(why.neighbours["contribution"].sum())
    assert why.terms["similar users"] != 0
    assert why.base + sum(why.terms.values()) + why.clipping == pytest.approx(model.predict([(0, 1)])[0])


def test_groups_are_named_by_content_that_stands_out_and_by_no_other():
    colours = np.random.default_rng(0).choice(["red", "green", "blue"], 60)
    items = {number: [*kinds, str(colours[number])] for number, kinds in tags(60).items()}
    assert set(TyCoPlus(n_groups=2).fit(two_camps(), items).item_groups()["name"]) == {"odd", "even"}


def test_a_group_that_the_user_pans_is_no_reason():
    model = TyCoPlus(n_groups=2).fit(two_camps(), tags(60))
    for stars, groups in ((5, ["even"]), (1, [])):
        why = model.explain(200, 20, history=[(200, item, stars) for item in (0, 2, 4, 6)])
        assert list(why.groups["group"]) == groups


@pytest.mark.parametrize(
    "option", [{"n_factors": 0}, {"n_factors": 128}, {"n_sweeps": 1}, {"n_groups": 0}, {"quick": "yes"}]
)
def test_a_bad_option_is_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        TyCoPlus(**option).fit(two_camps())
