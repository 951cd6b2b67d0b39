import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import tyco


def test_integer_and_text_ids_are_the_same_ids(make, model, ratings, items, pairs):
    as_text = {key: values.astype(str) for key, values in pairs.items()}
    assert_array_equal(model.predict(as_text), model.predict(pairs))
    text_model = make().fit({**ratings, "user": ratings["user"].astype(str)}, items)
    assert_array_equal(text_model.predict(pairs), model.predict(pairs))


def test_row_order_and_table_kind_change_nothing(make, model, ratings, items, pairs):
    frame = pd.DataFrame(ratings).sample(frac=1, random_state=0)
    untouched = frame.copy()
    array = np.asfortranarray(frame.to_numpy())
    array.flags.writeable = False
    matrix = sparse.coo_array((ratings["rating"], (ratings["user"], ratings["item"])))
    tables = [frame, pl.from_pandas(frame), pa.table(ratings), array, list(frame.itertuples(index=False))]
    for table in [*tables, matrix, matrix.tocsr(), matrix.tocsc()]:
        assert_array_equal(make().fit(table, items).predict(pairs), model.predict(pairs))
    pd.testing.assert_frame_equal(frame, untouched)


def test_ids_come_back_as_written_and_joined_to_their_content(make, tmp_path):
    (tmp_path / "r.csv").write_text("user,item,rating\na,007,5\na,7,1\nb,NA,3\nb,007,4\nc,7,2\n")
    (tmp_path / "i.csv").write_text("item,title,genres\n007,Bond,spy\n7,Seven,crime\nNA,Sodium,spy|crime\n")
    model = make().fit(tyco.read_ratings(tmp_path / "r.csv"), tyco.read_items(tmp_path / "i.csv"))
    assert sorted(model.items_) == ["007", "7", "NA"]
    assert model.titles(["007", 7, "NA"]).tolist() == ["Bond", "Seven", "Sodium"]
    assert sorted(model.recommend("c")["item"]) == ["007", "NA"]


def test_huge_ids_stay_exact_after_saving(make, tmp_path):
    big = 2**53
    frame = pd.DataFrame({"user": [big, big, big + 1], "item": [1, 2, 2], "rating": [1.5, 4.0, 2.0]})
    make().fit(frame).save(tmp_path / "m.tyco")
    model = tyco.load(tmp_path / "m.tyco")
    assert model.users_.tolist() == [big, big + 1]
    assert model.recommend([big, big + 1])["user"].tolist() == [big + 1]


def test_the_later_of_two_ratings_counts(make, model, ratings, items, pairs):
    twice = {key: np.append(values[:1], values) for key, values in ratings.items()}
    twice["rating"][0] = 1 + ratings["rating"][0] % 5
    with pytest.warns(tyco.DataWarning, match="1"):
        assert_array_equal(make().fit(twice, items).predict(pairs), model.predict(pairs))


def test_zero_is_a_rating_and_constant_users_are_harmless(make, ratings, pairs):
    rating = np.select([ratings["user"] == 1, ratings["user"] == 2], [0, 3], ratings["rating"])
    model = make().fit({**ratings, "rating": rating})
    assert np.isfinite(model.predict(pairs)).all()
    lists = model.recommend([1], n=30)
    assert np.isfinite(lists["score"]).all()
    assert set(lists["item"]) == set(range(101, 131)) - set(ratings["item"][ratings["user"] == 1])


def test_unrated_rows_count_as_seen_only(make, ratings):
    from tyco.data.ratings import as_ratings

    rating = np.where(np.arange(len(ratings["user"])) < 3, 0, ratings["rating"])
    model = make().fit(as_ratings({**ratings, "rating": rating}, unrated=0))
    assert model.scale_.low == 1
    assert not set(model.recommend(1, n=30)["item"]) & set(ratings["item"][:3])


@pytest.mark.parametrize(("low", "high"), [(0, 1), (0.5, 5), (0, 10), (-10, 10)])
def test_any_scale_works_unconfigured(name, make, model, ratings, items, pairs, low, high):
    stretched = low + (ratings["rating"] - 1) / 4 * (high - low)
    other = make().fit({**ratings, "rating": stretched}, items)
    predicted = other.predict(pairs)
    assert low <= predicted.min() <= predicted.max() <= high
    assert other.score({**ratings, "rating": stretched}) / (high - low) > 1.25 * model.score(ratings) / 4


def test_items_without_content_and_content_without_ratings(make, ratings):
    tags = {item: ["even" if item % 2 == 0 else "odd"] for item in range(103, 132)}
    model = make().fit(ratings, tags)
    assert np.isfinite(model.predict([(1, 101), (1, 131)])).all()
    assert model.recommend(1, allow=[131])["item"].tolist() == [131]


def test_content_that_matches_no_rated_item_is_refused(make, ratings):
    with pytest.raises(ValueError, match="0101"):
        make().fit(ratings, {f"0{item}": ["war"] for item in range(101, 131)})


@pytest.mark.parametrize("tags", [None, {1: ["a"], 2: ["b"], 3: ["a"]}, {1: ["a"], 2: ["a"], 3: ["a"]}])
def test_three_users_and_three_items_are_enough(make, tags):
    model = make().fit([(1, 1, 5), (1, 2, 3), (2, 2, 4), (2, 3, 1), (3, 1, 2)], tags)
    predicted = model.predict([(user, item) for user in (1, 2, 3) for item in (1, 2, 3)])
    assert ((predicted >= 1) & (predicted <= 5)).all()
    assert model.recommend(1)["item"].tolist() == [3]


@pytest.mark.parametrize("rows", [[], [(1, 1, 1), (1, 2, 1), (2, 1, 1)], [(1, 1, np.inf), (1, 2, 1)]])
def test_unusable_ratings_are_refused_and_the_earlier_fit_stays(model, pairs, rows):
    before = model.predict(pairs)
    with pytest.raises(tyco.InputError):
        model.fit(rows)
    assert_array_equal(model.predict(pairs), before)


def _fit_or_skip(make, ratings):
    try:
        return make().fit(ratings)
    except tyco.TooLargeError as refusal:  # the models that are dense by nature
        assert "GiB" in str(refusal)  # noqa: PT017
        return None


def test_cell_numbers_past_32_bits(make):
    n = 70_000
    ids = np.arange(n)
    if model := _fit_or_skip(make, {"user": ids, "item": ids, "rating": 1 + ids % 5}):
        last = model.predict_details([(n - 1, n - 1)])
        assert (last["user"][0], last["item"][0]) == (n - 1, n - 1)
        assert 1 <= last["prediction"][0] <= 5
        assert model.recommend(n - 1, allow=[n - 2, n - 1])["item"].tolist() == [n - 2]


def test_one_item_that_100000_users_rated(make):
    ids = np.arange(100_000)
    rows = {"user": np.append(ids, 0), "item": np.append(ids * 0, 1), "rating": np.append(4 + ids % 2, 1)}
    if model := _fit_or_skip(make, rows):
        assert model.recommend(7)["item"].tolist() == [1]
        assert 1 <= model.predict([(7, 0)])[0] <= 5
