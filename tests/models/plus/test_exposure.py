from dataclasses import replace

import numpy as np
import pytest

from tyco._kernels.threads import Run
from tyco.data.catalogue import as_items
from tyco.data.ratings import as_ratings
from tyco.models.contract.packing import same
from tyco.models.contract.records import Change
from tyco.models.contract.training import Training
from tyco.models.plus import exposure
from tyco.models.plus.exposure import Exposure

ONE = Run(1)


def camps(n_items=40, n_users=120):
    """Even users rate even items and odd users odd ones. Items are numbered from 10."""
    rng = np.random.default_rng(0)
    return [
        (user, 10 + item, int(rng.integers(1, 6)))
        for user in range(n_users)
        for item in range(user % 2, n_items, 2)
        if rng.random() < 0.5
    ]


def training(rows, items=None):
    return Training.of(as_ratings(rows), None if items is None else as_items(items))


def chances(model, data):
    """Without links. At a taste of 0 the chance of liking is a half."""
    users, taste = np.arange(data.n_users, dtype=np.int32), np.zeros(data.by_user.shape, np.float32)
    no_links = (np.zeros((data.n_items, 0), kind) for kind in (np.int32, np.float32))
    return 2 * model.scores(data.by_user, users, taste, *no_links, ONE)


def interest(data):
    stars = data.by_user.to_dense()
    standard = (stars - data.mean) / data.deviation
    return (stars > 0) * np.clip(1 + exposure.INTEREST_PER_DEVIATION * standard, 0.25, 2)


def revised(before, after, changed):
    items = np.sort(after.items.numbers(changed))
    was = before.users.renumber(after.users), before.items.renumber(after.items)
    change = Change(*was, np.arange(after.n_users, dtype=np.int32), items, np.zeros(after.n_items, bool))
    return Exposure.fit(before, ONE, 0).revised(after, change, ONE)


def dense_chances(data):
    """The module's formula, by a full eigendecomposition."""
    rated = data.by_user.with_values(np.ones(data.n_ratings)).to_dense().astype(float)
    x = interest(data)
    root = (rated.sum(0) + exposure.ITEM_PRIOR) ** (-exposure.ITEM_DAMPING / 2)
    damped = (rated.sum(1, keepdims=True) + 1) ** (-exposure.USER_DAMPING / 2) * x * root
    row, column = (np.average(energy, weights=energy) for energy in ((damped**2).sum(1), (damped**2).sum(0)))
    gram = damped.T @ damped
    np.fill_diagonal(gram, 0)
    strength, v = np.linalg.eigh(gram)
    noise = (row**0.5 + column**0.5) ** 2 - column
    gain = 1 / (1 + (exposure.HALF_GAIN * noise / np.maximum(strength, 1e-9)) ** 3)
    floor = exposure.POPULARITY_SHARE * (rated.sum(0) + 1) / (rated.sum(0) + 1).sum()
    return np.maximum((x * root) @ (v * gain / gain.max()) @ v.T / root, 0) + floor


def test_chances_and_scores_follow_the_formula(simd, threads, monkeypatch):
    monkeypatch.setattr(exposure, "LEAST_GAIN", 0)
    data = training(camps())
    model, expected = Exposure.fit(data, Run(threads), 0), dense_chances(data)
    np.testing.assert_allclose(chances(model, data), expected, atol=2e-3)

    random = np.random.default_rng(0)
    taste = random.standard_normal(expected.shape, np.float32)
    near = random.integers(data.n_items, size=(data.n_items, 7), dtype=np.int32)
    link, links = random.random((data.n_items, 3), np.float32), np.zeros((data.n_items,) * 2)
    np.add.at(links, (np.arange(data.n_items)[:, None], near[:, :3]), link)
    expected += interest(data) @ links
    x = exposure.LIKING_SLOPE * taste
    users = np.arange(data.n_users, dtype=np.int32)
    scores = model.scores(data.by_user, users, taste, near, link, Run(threads))
    np.testing.assert_allclose(scores, expected * (1 + x / np.sqrt(1 + x * x)) / 2, atol=2e-3)


def test_threads_change_no_bit(sample, threads):
    data = Training.of(sample.ratings, sample.items)
    assert same(Exposure.fit(data, Run(threads), 0), Exposure.fit(data, ONE, 0))


def test_users_are_likelier_to_rate_their_own_camps_items():
    data = training(camps())
    chance = chances(Exposure.fit(data, ONE, 0), data)
    assert chance[0::2, 0::2].min() > chance[0::2, 1::2].max() > 0


@pytest.mark.parametrize("rows", [[(1, 1, 1), (2, 1, 5)], [(1, 1, 1), (2, 2, 5), (3, 2, 4), (4, 3, 2)]])
def test_popularity_decides_when_no_two_items_share_a_rater(rows):
    data = training(rows)
    model = Exposure.fit(data, ONE, 0)
    np.testing.assert_array_equal(chances(model, data), np.tile(model.floor, (data.n_users, 1)))


def test_items_past_the_budget_keep_a_chance_by_popularity(monkeypatch):
    monkeypatch.setattr(exposure, "MOST_FLOATS", 64 * 10)
    data = training(camps())
    model = Exposure.fit(data, ONE, 0)
    tail = model.place == 10
    assert (len(model.vectors), tail.sum()) == (11, 30)
    assert data.popularity[tail].max() <= data.popularity[~tail].min()
    np.testing.assert_array_equal(chances(model, data)[0, tail], model.floor[tail])
    assert model.floor.min() > 0


def test_an_unrated_item_reaches_the_raters_of_its_tags():
    tags = {item: ["odd" if item % 2 else "even"] for item in range(10, 52)}
    before = training(camps(), {item: tags[item] for item in range(10, 50)})
    data = training(camps(), tags)
    for model in (Exposure.fit(data, ONE, 0), revised(before, data, [50, 51])):
        chance = chances(model, data)
        assert (chance[0::2, -2] > 2 * chance[0::2, -1]).all()
        assert (chance[1::2, -1] > 2 * chance[1::2, -2]).all()


def test_a_new_item_is_placed_as_a_refit_would_and_the_old_ones_stay():
    before = training(camps())
    after = training(camps() + [(user, 1, 4) for user in range(0, 60, 2)])
    chance = chances(revised(before, after, [1]), after)
    refitted = chances(Exposure.fit(after, ONE, 0), after)
    np.testing.assert_allclose(chance[60::2, 0], refitted[60::2, 0], atol=0.1)
    assert chance[60::2, 0].min() > 5 * chance[1::2, 0].max()
    np.testing.assert_allclose(chance[60:, 1:], chances(Exposure.fit(before, ONE, 0), before)[60:], atol=1e-3)


def test_components_are_found_again_once_the_data_has_grown():
    before, after = training(camps(n_users=20)), training(camps())
    assert same(revised(before, after, after.items.values), Exposure.fit(after, ONE, 0))


def test_a_place_outside_the_vectors_is_refused():
    model = Exposure.fit(training(camps()), ONE, 0)
    model.check()
    with pytest.raises(ValueError, match="inconsistent"):
        replace(model, place=model.place - 1).check()
