from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from tyco.data.frames import check_rows
from tyco.data.ratings import as_pairs, as_ratings
from tyco.data.scale import Scale
from tyco.errors import DataWarning, InputError, TooLargeError

pytestmark = pytest.mark.filterwarnings("error")

ROWS = [(0, 1, 5.0), (0, 4, 0.0), (2, 1, 3.5), (7, 0, 1.0)]
COLUMNS = dict(zip(("user", "item", "rating"), map(list, zip(*ROWS, strict=True)), strict=True))
STARS = [(user, item, 1 + (user + item) % 5) for user in range(20) for item in range(20)]
DENSE = [[5, 3, 0, 1], [4, 0, 0, 1], [1, 1, 0, 5], [1, 0, 0, 4], [0, 1, 5, 4]]
Row = namedtuple("Row", "rating item user")


def cells(ratings):
    return list(zip(*(ratings[name].tolist() for name in ("user", "item", "rating")), strict=True))


def matrix():
    return sparse.coo_array((COLUMNS["rating"], (COLUMNS["user"], COLUMNS["item"])), shape=(9, 9))


def read_only(array):
    array.flags.writeable = False
    return array


TABLES = {
    "tuples": lambda: ROWS,
    "generator": lambda: iter(ROWS),
    "named tuples": lambda: [Row(*row[::-1]) for row in ROWS],
    "dicts": lambda: pd.DataFrame(COLUMNS).to_dict("records"),
    "columns": lambda: COLUMNS,
    "tuple of arrays": lambda: tuple(map(np.array, COLUMNS.values())),
    "text": lambda: np.array(ROWS).astype(str),
    "read-only": lambda: read_only(np.array(ROWS)),
    "fortran": lambda: np.asfortranarray(ROWS),
    "strided": lambda: np.repeat(ROWS, 2, axis=0)[::2],
    "big-endian": lambda: np.array(ROWS, ">f8"),
    "records": lambda: pd.DataFrame(COLUMNS).to_records(index=False),
    "pandas": lambda: pd.DataFrame(COLUMNS, index=[3, 0, 9, 1]),
    "pandas, no header": lambda: pd.DataFrame(ROWS),
    "pandas, ids in the index": lambda: pd.DataFrame(COLUMNS).set_index(["user", "item"]),
    "pandas, nullable": lambda: pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas, arrow": lambda: pd.DataFrame(COLUMNS).convert_dtypes(dtype_backend="pyarrow"),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "polars, lazy": lambda: pl.LazyFrame(COLUMNS),
    "polars, decimal": lambda: pl.DataFrame(COLUMNS).cast({"rating": pl.Decimal(3, 1)}),
    "arrow": lambda: pa.table(COLUMNS),
    "arrow batch": lambda: pa.record_batch(COLUMNS),
    "coo": matrix,
    "csr": lambda: sparse.csr_matrix(matrix()),
    "csc": lambda: matrix().tocsc(),
    "unsorted csr": lambda: sparse.csr_array(
        ([0, 5, 3.5, 1], np.array([4, 1, 1, 0], np.int64), np.array([0, 2, 2, 3, 3, 3, 3, 3, 4], np.int64))
    ),
    "table": lambda: as_ratings(ROWS).table(),
    "ratings": lambda: as_ratings(ROWS),
}


@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
def test_every_kind_of_table_gives_the_same_ratings_and_pairs(make):
    ratings = as_ratings(make())
    assert sorted(cells(ratings)) == ROWS
    assert ratings.users.values.tolist() == [0, 2, 7]
    assert ratings.scale == Scale(0, 5)
    assert as_pairs(make())["item"].tolist() == ratings["item"].tolist()


def test_the_input_is_neither_changed_nor_kept():
    columns = {name: np.array(values, np.int32) for name, values in COLUMNS.items()}
    columns |= {"rating": np.float32(COLUMNS["rating"]), "timestamp": np.full(4, 1.6e12)}
    before = {name: values.copy() for name, values in columns.items()}
    ratings = as_ratings(columns)
    for name, values in columns.items():
        assert np.array_equal(values, before[name])
        values[:] = 0
    assert cells(ratings) == ROWS


@pytest.mark.parametrize(
    "header",
    ["userId movieId rating", "User-ID ISBN Book-Rating", "reviewerID asin overall", "CUSTOMER sku Stars"],
)
def test_columns_are_found_by_their_usual_names_in_any_order(header):
    named = dict(zip(header.split(), COLUMNS.values(), strict=True))
    assert cells(as_ratings({"title": list("abcd"), **dict(reversed(named.items()))})) == ROWS


@pytest.mark.parametrize(
    "columns",
    [("c", "a", "b"), "c,a,b", (2, 0, 1), {"user": "c", "item": 0}, "item,rating,user", "user=c,rating=b"],
)
def test_the_columns_option_overrides_names_and_positions(columns):
    table = {"a": COLUMNS["item"], "b": COLUMNS["rating"], "c": COLUMNS["user"]}
    if "user=c" in str(columns) or isinstance(columns, dict):
        with pytest.warns(DataWarning, match="took column"):
            assert cells(as_ratings(table, columns=columns)) == ROWS
    else:
        assert cells(as_ratings(table, columns=columns)) == ROWS


def test_pairs_with_any_two_names_take_their_ratings_from_y():
    for pairs in (
        pd.DataFrame({"a": COLUMNS["user"], "b": COLUMNS["item"]}),
        np.array(ROWS)[:, :2],
        as_pairs(ROWS),
    ):
        for y in (COLUMNS["rating"], pd.DataFrame(COLUMNS)[["rating"]], np.array(ROWS)[:, 2:]):
            assert cells(as_ratings(pairs, y)) == ROWS


def test_one_pair_and_one_user_with_many_items():
    assert as_pairs((1, "a")).table().rows() == [{"user": 1, "item": "a"}]
    assert as_pairs({"user": "ann", "item": [3, 3]})["user"].tolist() == ["ann", "ann"]
    assert len(as_pairs([])) == 0


def test_a_pair_with_a_gap_is_refused_since_skipping_it_would_shift_the_predictions():
    with pytest.raises(InputError, match=r"row 1 .*the item is missing"):
        as_pairs([(1, 1), (1, None)])


@pytest.mark.parametrize(
    "holder",
    [list, lambda rows: pd.DataFrame(rows), lambda rows: pl.DataFrame(rows, ["u", "i", "r"], orient="row")],
)
def test_huge_ids_beside_a_float_column_stay_exact(holder):
    assert as_ratings(holder([(2**53, 1, 1.5), (2**53 + 1, 1, 2.5)])).users.values.tolist() == [
        2**53,
        2**53 + 1,
    ]


@pytest.mark.parametrize(
    "data", [[(1, 1, 2), (0, 0, 1), (1, 1, 5)], sparse.coo_array(([2, 1, 5], ([1, 0, 1],) * 2))]
)
def test_a_repeated_pair_keeps_its_later_rating(data):
    with pytest.warns(DataWarning, match="1 rating gave way"):
        assert cells(as_ratings(data)) == [(0, 0, 1), (1, 1, 5)]


def test_times_one_second_apart_decide_a_repeat():
    with pytest.warns(DataWarning, match="row 1"):
        ratings = as_ratings([(1, 1, 5, 978300761), (1, 1, 2, 978300760), (2, 1, 3, 0)])
    assert cells(ratings) == [(1, 1, 5), (2, 1, 3)]


@pytest.mark.parametrize("holder", [list, pd.DataFrame])
def test_incomplete_rows_are_skipped_with_one_warning_at_the_callers_line(holder):
    rows = [*ROWS, (None, 1, 2), (8, "", 2), (np.nan, 9, 2), (9, 1, np.nan)]
    with pytest.warns(DataWarning, match="skipped 4 rows .* row 4") as caught:
        ratings = as_ratings(holder(rows))
    assert [warning.filename for warning in caught] == [__file__]
    assert cells(ratings) == ROWS
    assert len(ratings.users) == len(ratings.items) == 3


@pytest.mark.parametrize(
    ("low", "high", "step"),
    [(0, 1, 0.1), (0.5, 5, 0.5), (0, 10, 1), (-10, 10, 0.01), (0, 100, 5), (-1, 1, 2), (0, 100, 100)],
)
@pytest.mark.parametrize("count", [3, 2000])
def test_usual_scales_need_no_option(low, high, step, count):
    values = np.append(np.random.default_rng(0).choice(np.arange(low, high, step), count), [low, high, high])
    assert as_ratings({"user": range(count + 3), "item": 1, "rating": values}).scale == Scale(low, high)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([], {}, "no ratings.*ratings that differ"),
        (pd.DataFrame(columns=list(COLUMNS)), {}, "no ratings"),
        ([(1, 1, 1), (2, 1, 1)], {}, "every rating is 1.*clicks"),
        ([(1, 1), (2, 1)], {}, "no rating column.*clicks"),
        ({"user": [1], "item": [1], "timestamp": [1]}, {}, "no rating column"),
        ([*ROWS, (9, 9, np.inf)], {}, "row 4.*infinite"),
        ([*ROWS, (9, 9, 1e300)], {}, "row 4.*too large"),
        ([*ROWS, (9, 9, "five")], {}, "row 4.*'five' is not a number"),
        ([*ROWS, (9, 9, 99)], {}, "row 4.*99.*`scale`.*`unrated`"),
        ([(1, 1, 3), (1, 2, 99), (1, 3, 5)], {}, "row 1.*99"),
        ([*STARS, (99, 9, 10)], {}, "row 400.*10 is far"),
        ([*STARS, *((99, k, 5) for k in range(20)), (98, 9, 6)], {}, "row 420.*6 is far.*1 to 5"),
        ([(k, 1, 8 + k % 3) for k in range(300)] + [(0, 2, 11)], {}, "row 300.*11 is far"),
        ([*ROWS, (9, 9, "4/5")], {}, "row 4.*write 4/5 as 4"),
        ([(1, 1, "up"), (1, 2, "down")], {}, "row 0.*1 for up"),
        (np.array(DENSE), {}, "all 4 columns.*matrix"),
        (pd.DataFrame(DENSE).replace({0: np.nan, 3: 3.5}), {"scale": (1, 5)}, "all 4 columns.*matrix"),
        ([*STARS, (99, 9, -1)], {}, "row 400.*-1 is far"),
        ([*STARS, (99, 9, -99), (99, 8, 99)], {}, r"row 400.*-99 \(and 1 more\)"),
        (ROWS, {"scale": (1, 5)}, "row 1.*outside the scale of 1 to 5.*`unrated`"),
        (ROWS, {"scale": (5, 1)}, "scale must be"),
        (ROWS, {"scale": "15"}, "scale must be"),
        (ROWS, {"unrated": "x"}, "unrated must be"),
        ([(1, 5, 1193), (1, 3, 661), (2, 4, 914)], {}, "column 2.*looks like ids"),
        ([(k, 1 + k % 5, k) for k in range(60)], {}, "column 2.*looks like ids"),
        ([(1, 1, 1), (1, 2)], {}, "row 1.* has 2 values"),
        ([1, 2, 3], {}, "row 0.*not a tuple"),
        ({"user": [1], "item": [1, 2], "rating": [1, 2]}, {}, "differ in length"),
        ({"movie_id": [1], "book_id": [1], "user": [1], "rating": [1]}, {}, "could both be the item"),
        (ROWS, {"columns": (0, 1, 7)}, "no column 7"),
        (ROWS, {"columns": (0, 0, 2)}, "one column twice"),
        (np.ones((9, 9)), {}, "9 columns.*sparse"),
        (as_pairs(ROWS), {"y": [1, 2]}, "4 pairs but 2 ratings"),
        ("ratings.csv", {}, "tyco.read_ratings"),
        (None, {}, "not NoneType"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_place(data, options, message):
    with pytest.raises(InputError, match=message):
        as_ratings(data, **options)


def test_unrated_rows_are_seen_only_and_never_override_a_rating():
    ratings = as_ratings([*ROWS, (0, 1, 0), (0, 4, 0)], unrated=0)
    assert cells(ratings) == [row for row in ROWS if row[2]]
    assert ratings.scale == Scale(1, 5, False, 0)
    assert (
        ratings.users.take(ratings.seen_user).tolist(),
        ratings.items.take(ratings.seen_item).tolist(),
    ) == ([0], [4])


@pytest.mark.parametrize("holder", [list, lambda rows: as_ratings(rows, extends=Scale(0, 100))])
def test_later_ratings_may_be_few_and_widen_only_a_scale_that_was_not_stated(holder):
    assert as_ratings(holder([]), extends=Scale(2, 4)).scale == Scale(2, 4)
    assert as_ratings(holder([(1, 1, 5)]), extends=Scale(2, 4)).scale == Scale(2, 5)
    assert len(as_ratings(holder([(1, 1, 0)]), extends=Scale(1, 5, True, 0)).seen_user) == 1
    for scale, rating in ((Scale(2, 4, True), 5), (Scale(1, 5), 10)):
        with pytest.raises(InputError, match="outside the scale"):
            as_ratings(holder([(1, 1, rating)]), extends=scale)


@pytest.mark.parametrize(
    ("seen", "taken", "refused"),
    [((1, 5), 5, 6), ((2, 4), 5, 6), ((1, 7), 10, 11), ((0, 0.9), 1, 1.5), ((-9.95, 9.8), 10, 11),
     ((-9.95, 9.8), -10, -11), ((0, 90), 100, 101), ((1, 300), 599, 600)],
)  # fmt: skip
def test_an_observed_scale_widens_no_further_than_its_usual_end(seen, taken, refused):
    wider = as_ratings([(1, 1, taken)], extends=Scale(*seen)).scale
    assert wider == Scale(min(seen[0], taken), max(seen[1], taken))
    with pytest.raises(InputError, match=r"outside the scale.*ratings to fit, state"):
        as_ratings([(1, 1, refused)], extends=Scale(*seen))


@pytest.mark.parametrize("chance", [0.1, 0.4, 0.7])
def test_long_tailed_counts_have_no_cliff(chance):
    counts = np.random.default_rng(0).geometric(chance, 100_000)
    assert as_ratings({"user": range(len(counts)), "item": 1, "rating": counts}).scale.high == counts.max()


def test_small_ids_and_times_pass_when_the_times_ascend_or_the_columns_are_named():
    assert len(as_ratings([(1, 1, 5, 1), (1, 2, 3, 2), (2, 1, 4, 3)])) == 3
    assert len(as_ratings(DENSE, columns="user,item,rating,time")) == 5


def test_iterating_gives_rows_without_their_times():
    ratings = as_ratings([(*row, 1e9) for row in ROWS])
    assert list(ratings) == ROWS
    assert list(ratings.pairs()) == [row[:2] for row in ROWS]


def test_the_unrated_rows_can_be_exported_too():
    ratings = as_ratings([(*row, 1e9) for row in ROWS], unrated=0)
    assert repr(ratings).endswith("and 1 pair seen only")
    assert sorted(as_ratings(ratings.with_unrated().to_pandas())) == ROWS
    assert len(as_ratings(ROWS).with_unrated()) == len(ROWS)


def test_seventy_thousand_users_by_as_many_items():
    ids = np.arange(70_000)
    assert cells(as_ratings({"user": ids, "item": ids[::-1], "rating": ids % 5}))[-1] == (69_999, 0, 4)


def test_too_many_rows_are_refused_with_an_estimate():
    check_rows(2**31 - 1)
    with pytest.raises(TooLargeError, match="48 GiB"):
        as_ratings(np.broadcast_to(1.0, (2**31, 3)))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({1: 5, 2: 3, 3: 1}, "holds columns.*maps 1 to 5"),
        ({"ann": {"dune": 5}}, "holds columns"),
        (([1, 2, 3], [4, 5, 6], [1, 2, 5]), "rows or columns"),
    ],
)
def test_shapes_that_would_be_misread_are_refused(data, message):
    with pytest.raises(InputError, match=message):
        as_ratings(data)
