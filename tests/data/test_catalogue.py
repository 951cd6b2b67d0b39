import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from tyco.data.catalogue import as_items, as_users
from tyco.data.ids import Ids
from tyco.errors import DataWarning, InputError

pytestmark = pytest.mark.filterwarnings("error")

N = 30
SHOP = {
    "sku": ([f"A{k:02}" for k in range(N)], "id"),
    "name": ([f"Thing {k}" for k in range(N)], "title"),
    "tags": ([["red", "big"], ["red"], []] * 10, "tags"),
    "rooms": (["hall, attic", "attic", "hall"] * 10, "tags"),
    "brand": ([1, 2, 3] * 10, "tags"),
    "blurb": ([f"A sturdy thing for the home, number {k}" for k in range(N)], "words"),
    "description": ([["A sturdy thing", "for the home"]] * N, "words"),
    "in stock": ([True, False, None] * 10, "flag"),
    "price": ([f"${k * 100:,}.50" for k in range(N)], "number"),
    "pages": (list(range(100, 100 + N)), "number"),
    "embedding": ([[0.5, k + 0.25] for k in range(N)], "vector"),
    "photo": ([f"https://example.org/{k % 3}" for k in range(N)], "ignored: a link"),
    "supplierId": ([1, 2, 3] * 10, "ignored: an id or code"),
    "barcode": (list(range(4000000, 4000000 + N)), "ignored: nearly unique"),
    "batch": ([f"x-{k}" for k in range(N)], "ignored: nearly unique"),
    "added": (["2024-01-31", "2023-07-02", None] * 10, "ignored: a time"),
    "notes": ([None] * N, "ignored: empty"),
}
COLUMNS = {name: values for name, (values, _) in SHOP.items()}


def tags(items, key):
    return set(items.tag_names.take(items.tags.row(items.ids.number(key))[0]))


def contents(items):
    titles = items.titles and items.titles.tolist()
    names = items.tag_names.tolist(), items.number_names.tolist()
    return items.ids.values.tolist(), titles, names, items.tags.to_dense().tolist(), items.numbers.tobytes()


@pytest.mark.parametrize("holder", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_each_column_gets_its_role_and_printing_shows_it(holder):
    items = as_items(holder(COLUMNS))
    assert dict(zip(items.columns, items.roles, strict=True)) == {
        name: role for name, (_, role) in SHOP.items()
    }
    assert "supplierId   ignored: an id or code" in repr(items)
    words = {"sturdy", "thing", "home", "number"}
    assert tags(items, "A00") == {"red", "big", "rooms: hall", "rooms: attic", "brand: 1", "in stock", *words}
    assert items.number_names.tolist() == ["embedding 0", "embedding 1", "pages", "price"]
    assert items.numbers[20].tolist() == [0.5, 20.25, 120, 2000.5]


def test_ignored_columns_become_content_when_named():
    items = as_items(COLUMNS, content=["name", "supplierId", "added"])
    assert tags(items, "A00") == {"thing", "supplierId: 1"}
    assert items.numbers[:2, 0] == pytest.approx([2024.08, 2023.5], abs=0.01)
    assert items.titles[0] == "Thing 0"


def test_the_order_of_rows_changes_nothing():
    frame = pd.DataFrame(COLUMNS)
    assert contents(as_items(frame.sample(frac=1, random_state=0))) == contents(as_items(frame))


@pytest.mark.parametrize(
    "data",
    [
        {1: ["War", "Drama"], 2: {"War"}},
        {"1": "War|Drama", "2": "War"},
        {1: {"genres": ["War", "Drama"]}, 2: {"genres": ["War"]}},
        {"id": [1, 2], "genres": ["['War', 'Drama']", '["War"]']},
        {"id": [1, 2], "genres": ["[{'id': 1, 'name': 'War'}, {'id': 2, 'name': 'Drama'}]", "{War}"]},
        {"movie_id": [1, 1, 2], "genre": ["War", "Drama", "War"]},
        {"item": [1, 2], "War": [1, 1], "Drama": [1.0, 0.0]},
        pd.Series({1: "War, Drama", 2: "War"}),
        pd.DataFrame({"genres": ["War; Drama", "War"]}, index=[1, 2]),
        [(1, "War|Drama"), (2, "War")],
        {"id": [1, 2], "categories": [[["War"], ["Drama"]], [["War"]]]},
        {"id": [1, 2], "category": ["War > Drama", "War"]},
        {"id": [1, 2], "categories": ["War>Drama|War", "War"]},
    ],
)
def test_every_way_to_give_tags(data):
    items = as_items(data)
    assert (tags(items, 1), tags(items, 2)) == ({"War", "Drama"}, {"War"})


def test_long_paths_are_tags_under_any_name_and_comparisons_and_markup_are_not_paths():
    items = as_items({"id": [1], "shelf": ["Home and garden > Small pots"], "tags": ["age > 30|<b>x"]})
    assert tags(items, 1) == {"shelf: Home and garden", "shelf: Small pots", "age > 30", "<b>x"}


def test_numbers_may_have_a_unit_if_it_is_the_same_throughout():
    weights = [f"{700 + k} g" for k in range(N)]
    assert as_items({"id": range(N), "weight": weights}).numbers[:, 0].tolist() == list(range(700, 700 + N))
    assert as_items({"id": range(4), "weight": [*weights[:3], "2 kg"]}).roles == ("id", "tags")


def test_a_dict_may_have_an_item_called_book():
    assert tags(as_items({"book": ["paper"], "film": ["reel"]}), "book") == {"paper"}


def test_titles_alone_are_not_content():
    items = as_items({"item": [1, 2], "title": ["One", "Two"]})
    assert not items.has_content
    assert not len(as_items({}))


def test_rows_with_no_id_are_skipped():
    with pytest.warns(DataWarning, match="skipped 1 row with no id"):
        assert as_items({"item": [None, 2], "tags": ["a", "b"]}).tag_names.tolist() == ["b"]


def test_a_word_among_numbers_counts_as_missing():
    with pytest.warns(DataWarning, match="row 4 .*'Unknown' in 'size'.*1 such value"):
        items = as_items({"item": range(5), "size": [1, 2, 30, 4, "Unknown"]})
    np.testing.assert_array_equal(items.numbers[:, 0], [1, 2, 30, 4, np.nan])


def test_ratings_and_reviews_in_the_same_table_are_not_content():
    table = {
        "user": ["a", "b"],
        "item": [1, 2],
        "rating": [2, 5],
        "review": ["bad", "good"],
        "tags": ["p", "q"],
    }
    items = as_items(table)
    assert (items.tag_names.tolist(), len(items.number_names)) == (["p", "q"], 0)


def test_aligning_forgets_every_trace_of_the_other_rows():
    items = as_items({"item": [1, 2], "title": ["Secret", None], "tags": ["a", "b"], "size": [5, None]})
    kept = items.aligned(Ids.encode([2, 3])[0])
    assert contents(kept) == ([2, 3], None, (["b"], []), [[1], [0]], b"")
    assert kept.described.tolist() == [True, False]


def test_newer_content_replaces_older_and_merging_twice_changes_nothing():
    old = as_items({"item": [1, 2, 3], "title": ["One", "Two", "Three"], "tags": ["a", "b", "c"]})
    new = as_items({"item": [2, 3, 0], "title": [None, "Drei", "Zero"], "tags": ["x", None, "a"]})
    merged = old.merged(new)
    expected = {"item": [0, 1, 2, 3], "title": ["Zero", "One", "Two", "Drei"], "tags": list("aaxc")}
    assert contents(merged) == contents(merged.merged(new)) == contents(as_items(expected))


@pytest.mark.parametrize(
    ("listed", "rated", "message"),
    [
        ([1, 2], ["a"], "ids such as 'a', the catalogue such as 1"),
        ([7, 1234], ["007", 1234], "item '007' where the catalogue has 7.*leading zeros"),
        (["007", 1234], [7, 1234], "item 7 where the catalogue has '007'"),
    ],
)
def test_a_catalogue_for_other_ids_is_refused(listed, rated, message):
    with pytest.raises(InputError, match=message):
        as_items({key: ["tag"] for key in listed}).check_matches(Ids.encode(rated)[0])


def test_a_partial_match_is_accepted_and_leaves_the_rest_empty():
    items, ids = as_items({7: ["a"], 8: ["b"]}), Ids.encode([7, "007"])[0]
    items.check_matches(ids)
    assert items.aligned(ids).described.tolist() == [True, False]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: as_items(as_users({1: ["a"]})), "of items, not of users"),
        (lambda: as_items(pd.DataFrame({"user_id": [1], "age": [3]})), "no item id"),
        (lambda: as_items(np.eye(3)), "which item each row is"),
        (lambda: as_items(sparse.eye_array(3)), "which item each row is"),
        (lambda: as_items(pd.DataFrame({"genres": ["War"]})), "no item id"),
        (lambda: as_items({"item": [1, 2], "size": ["1,234", "5"]}), "row 0.*decimals or for thousands"),
        (lambda: as_items({"item": [1, 2], "size": [2, np.inf]}), "row 1.*infinite"),
        (lambda: as_items({"item": [1, 2], "v": [[0.5], [0.5, 0.5]]}), "row 0.*list of 2"),
    ],
)
def test_bad_catalogues_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
