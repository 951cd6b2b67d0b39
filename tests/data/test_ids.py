from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tyco.data.ids import Ids
from tyco.errors import InputError

IDS = st.lists(st.integers(-(2**63), 2**63 - 1) | st.text("01a-.é", min_size=1, max_size=4), max_size=50)
HOLDERS = {
    "list": list,
    "objects": lambda values: np.array(values, object),
    "pandas": lambda values: pd.Series(pd.array(values)),
    "pandas category": lambda values: pd.Series(pd.array(values)).astype("category"),
    "pandas index": lambda values: pd.Index(pd.array(values)),
    "pandas array": pd.array,
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow chunks": lambda values: pa.chunked_array([pa.array(values)] * 1),
    "arrow dictionary": lambda values: pa.array(values).dictionary_encode(),
    "generator": iter,
}


@pytest.mark.parametrize("copies", [1, 50])
def test_every_spelling_of_one_is_one_id(copies):
    ones = [
        1,
        np.int64(1),
        1.0,
        "1",
        "1.0",
        np.float32(1),
        np.uint8(1),
        Decimal(1),
        b"1",
        np.str_("1"),
    ] * copies
    ids, numbers = Ids.encode(ones)
    assert ids.values.tolist() == [1]
    assert ids.values.dtype == np.int64
    assert not numbers.any()
    assert not ids.numbers(ones).any()


def test_zero_padded_ids_stay_apart_and_come_back_as_written():
    ids, numbers = Ids.encode(["007", 7, "NA", 10, 2**70, UUID(int=1)])
    assert ids.take(numbers).tolist() == ["007", "7", "NA", "10", str(2**70), str(UUID(int=1))]
    assert ids.values[:2].tolist() == ["7", "10"]


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
@pytest.mark.parametrize("copies", [1, 20])
@pytest.mark.parametrize("pair", [(2**53, 2**53 + 1), ("a", "é")])
def test_gaps_in_any_library_change_no_other_id(holder, copies, pair):
    values = [pair[1], None, pair[0]] * copies
    ids, numbers = Ids.encode(holder(values))
    assert ids.values.tolist() == list(pair)
    assert numbers.tolist() == ids.numbers(holder(values)).tolist() == [1, -1, 0] * copies


def test_unused_categories_are_not_ids():
    column = pd.Series(pd.Categorical(["b"] * 40, ["a", "b"]))
    for held in (column, pl.from_pandas(column), pa.array(column)):
        assert Ids.encode(held)[0].values.tolist() == ["b"]


def test_a_bare_string_is_one_id_and_sets_and_ranges_are_many():
    ids = Ids.encode(["ab", "a", 1, 2])[0]
    assert ids.numbers("ab").tolist() == [3]
    assert ids.numbers({2}).tolist() == [1]
    assert ids.numbers(range(3)).tolist() == [-1, 0, 1]
    assert ids.numbers([]).dtype == np.int32


@pytest.mark.parametrize("holder", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch])
def test_a_table_of_one_column_is_its_ids_and_a_wider_one_is_refused(holder):
    assert Ids.encode(holder({"item": [2, 1]}))[0].values.tolist() == [1, 2]
    with pytest.raises(InputError, match="not a table"):
        Ids.encode(holder({"user": [1], "item": [2]}))


def test_a_result_or_a_catalogue_is_never_taken_for_ids(sample):
    for table in (sample.ratings, sample.ratings.table(), sample.items):
        with pytest.raises(InputError, match="not a table"):
            Ids.encode(table)
        with pytest.raises(InputError, match="an id must be"):
            Ids.encode([table])


def test_a_mask_is_not_taken_for_ids():
    for mask in (True, [True, False], np.arange(100) > 5):
        with pytest.raises(InputError, match="an id must be"):
            Ids.encode(mask)


def test_a_vocabulary_stands_for_its_ids(sample):
    assert sample.ratings.items.numbers(sample.items.ids).tolist() == list(range(200))


@pytest.mark.parametrize("floats", [np.array([2.0**53] * 40), np.array([2**24], np.float32), [np.inf]])
def test_floats_that_may_have_been_rounded_are_refused(floats):
    with pytest.raises(InputError, match="keep ids as integers or text"):
        Ids.encode(floats)


def test_unsigned_ids_past_int64_become_text():
    assert Ids.encode(np.array([2**64 - 1, 3], np.uint64))[0].values.tolist() == ["3", str(2**64 - 1)]


@given(IDS, IDS)
def test_union_and_subset_keep_the_order_of_ids(first, second):
    (a, numbers), b = Ids.encode(first), Ids.encode(second)[0]
    both = a.union(b)
    assert both.values.tolist() == Ids.encode(second + first)[0].values.tolist()
    places = both.renumber(a)
    assert (np.diff(places, prepend=-1) > 0).all()
    assert np.array_equal(both.numbers(first), places[numbers])
    assert both.subset(a.renumber(both) >= 0).values.tolist() == a.values.tolist()


def test_looking_up_one_text_id_decodes_no_others(monkeypatch):
    ids = Ids.encode([f"item {k}" for k in range(1000)])[0]
    asked = Ids.encode(["item 7"])[0]
    monkeypatch.setattr(
        type(ids.texts), "tolist", lambda self: ["item 7"] if len(self) == 1 else pytest.fail("decoded")
    )
    assert ids.take(ids.renumber(asked)).tolist() == ["item 7"]
