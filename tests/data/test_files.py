import bz2
import gzip
import io
import json
import lzma
import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tyco.data.files import read_ids, read_items, read_pairs, read_ratings, read_users
from tyco.data.ratings import as_ratings
from tyco.data.scale import Scale
from tyco.errors import DataWarning, InputError, TooLargeError

pytestmark = pytest.mark.filterwarnings("error")

BODY = "1,10,4.5,978300760\n1,2000,3,978300761\n2,10,1,978300762\n"
CLEAN = "userId,movieId,rating,timestamp\n" + BODY
FRAME = pd.read_csv(io.StringIO(CLEAN))
EXPECTED = as_ratings(FRAME).table().rows()


def with_savetxt():
    np.savetxt(out := io.StringIO(), FRAME.to_numpy())
    return out.getvalue()


SAVED = {
    "clean": CLEAN,
    "no header": BODY,
    "no last newline": CLEAN.strip(),
    **{f"{mark!r}": CLEAN.replace(",", mark) for mark in ("\t", "|", "::", " ", "   ", ", ", " ; ")},
    **{f"{mark!r}, no header": BODY.replace(",", mark) for mark in ("\t", "|", "::", " ", ", ")},
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, no header": BODY.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("4.5", '"4,5"'),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": "\ufeff" + CLEAN,
    "BOM, no header": "\ufeff" + BODY,
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n,,,\n"),
    "title": "Our ratings\nExported 1 May, 2024\n\n" + CLEAN,
    "padded title": "Our ratings,,,\n" + CLEAN,
    "title, no header": "Our ratings\n" + BODY,
    "comment": "# made by a, b, c, d\n" + BODY,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "two-row header": "Who,What,Opinion,Moment\n" + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators, no header": BODY.replace("\n", ",,\n"),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "pandas index": FRAME.to_csv(),
    "pandas with no names": FRAME.set_axis(range(4), axis=1).to_csv(index=False),
    "lined up with tabs": BODY.replace(",", "\t\t"),
    "text formulas": CLEAN.replace(",10,", ',="10",').replace("2000", '"=""2000"""'),
    "stray quotes in TSV": 'user\titem\trating\ttime\treview\n1\t10\t4.5\t978300760\t"Good\n'
    '1\t2000\t3\t978300761\tfine\n2\t10\t1\t978300762\ta 32"\n',
    "backslashed quotes": 'review;user;item;rating;time\n"\\"A\\"; b";1;10;4.5;978300760\n'
    '"a 32\\"";"1";2000;3;978300761\n"C:\\";2;10;1;978300762\n',
    "Amazon's names": FRAME.set_axis(["reviewerID", "parent_asin", "overall", "unixReviewTime"], axis=1)
    .assign(vote=7)
    .to_json(orient="records", lines=True),
    "JSON columns": FRAME.to_json(),
    "JSON Lines with CR": FRAME.to_json(orient="records", lines=True).replace("\n", "\r"),
    "float ids": FRAME.astype(float).to_csv(index=False, float_format="%.2f"),
    "thousands": CLEAN.replace("2000", '"2,000"'),
    "numpy.savetxt": with_savetxt(),
    "other order and case": FRAME.iloc[:, ::-1].rename(columns=str.upper).to_csv(index=False),
    "reviews": FRAME.assign(review='Good,\n"very" good').to_csv(index=False),
    "dates": FRAME.assign(timestamp=pd.to_datetime(FRAME.timestamp, unit="s")).to_csv(index=False),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 with no BOM": CLEAN.encode("utf-16-le"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "Parquet": FRAME.to_parquet(),
    "Parquet with zoned times": FRAME.assign(
        timestamp=pd.to_datetime(FRAME.timestamp, unit="s", utc=True)
    ).to_parquet(),
    "JSON Lines": FRAME.to_json(orient="records", lines=True),
    "JSON": json.dumps(FRAME.to_dict("records"), indent=2),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_every_way_of_saving_gives_the_same_ratings_and_pairs(saved, content):
    assert read_ratings(saved(content)).table().rows() == EXPECTED
    assert read_pairs(saved(content))["item"].tolist() == [10, 2000, 10]


@pytest.mark.parametrize("kind", ["clean", "gzip", "Parquet"])
def test_a_dash_is_standard_input(saved, monkeypatch, kind):
    with saved(SAVED[kind]).open() as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert read_ratings("-").table().rows() == EXPECTED


@pytest.mark.parametrize("kind", ["clean", "Parquet"])
def test_a_path_is_never_a_pattern_or_a_partition(saved, kind):
    saved("wrong", "userId=5/r1")
    assert read_ratings(saved(SAVED[kind], "userId=5/r[1]")).table().rows() == EXPECTED


def test_a_folder_of_parquet_parts(saved):
    saved(FRAME[:1].to_parquet(), "parts/part-0.parquet")
    assert (
        read_ratings(saved(FRAME[1:].to_parquet(), "parts/part-1.parquet").parent).table().rows() == EXPECTED
    )


def test_parquet_keeps_huge_ids_beside_gaps(tmp_path):
    columns = {"user": [2**53, 2**53 + 1, None, 1], "item": ["007", "7", "a", None], "rating": [1, 2, 3, 4]}
    pl.DataFrame(columns).write_parquet(tmp_path / "r.parquet")
    with pytest.warns(DataWarning, match="skipped 2 rows.*row 3 of"):
        ratings = read_ratings(tmp_path / "r.parquet")
    assert (ratings["user"].tolist(), ratings["item"].tolist()) == ([2**53, 2**53 + 1], ["007", "7"])


@pytest.mark.parametrize("first", ["ann,book", "user,7", "NA,x", "reader,item_7", "#1,x"])
def test_a_first_row_of_words_is_not_lost_as_a_header(saved, first):
    assert len(read_ratings(saved(f"{first},5\nbob,dune,3\n"))) == 2
    assert len(read_pairs(saved(f"{first}\nbob,dune\n"))) == 2


def test_unknown_names_are_taken_by_position_with_a_warning(saved):
    path = saved("Nutzer;Werk;Note\n1;2;4,5\n2;2;1\n")
    with pytest.warns(DataWarning, match="took column 'Nutzer' as the user"):
        assert read_ratings(path)["rating"].tolist() == [4.5, 1]
    assert read_ratings(path, columns="Werk,Nutzer,Note")["user"].tolist() == [2, 2]


def test_the_header_that_pandas_gives_unnamed_columns_is_never_silently_a_rating(saved):
    frame = FRAME.iloc[:, :3].set_axis(range(3), axis=1)
    with pytest.warns(DataWarning, match="took column '0' as the user"):
        assert read_ratings(saved(frame.to_csv()))["item"].tolist() == [10, 2000, 10]
    with pytest.warns(DataWarning, match="line 1 .* is read as data"):
        assert len(read_ratings(saved(frame.to_csv(index=False)))) == 4


def test_row_numbers_are_not_taken_for_users_but_one_row_for_each_user_is_fine(saved):
    numbered = saved("0,7,1193\n1,7,661\n2,8,914\n3,9,661\n")
    with pytest.raises(InputError, match="row numbers"):
        read_pairs(numbered)
    assert read_pairs(numbered, columns="1,2")["user"].tolist() == [7, 7, 8, 9]
    assert read_pairs(saved("0,1193,5\n1,661,3\n2,914,3\n3,661,4\n"))["user"].tolist() == [0, 1, 2, 3]


def test_a_spreadsheets_count_of_days_is_a_date(saved):
    assert read_ratings(saved("user,item,rating,created_at\n1,1,5,45292.5\n")).time.tolist() == [1704110400]


@pytest.mark.parametrize(
    "content",
    [
        "id;price\n1;1.299\n2;12,5\n",
        "id;price\n1;1.299,00\n2;12,500\n",
        'id,price\n1,"1,299"\n2,12.5\n',
        ",id,price\n0,1,1299\n1,2,12.5\n",
    ],
)
def test_a_columns_clear_numbers_settle_its_doubtful_ones(saved, content):
    assert read_items(saved(content)).numbers[:, 0].tolist() == [1299, 12.5]


@pytest.mark.parametrize(
    ("content", "message"),
    [("id;price\n1;1.299\n2;999\n", "line 2 .*thousands"), (",Nr,title\n0,7,A\n1,9,B\n", "could both be")],
)
def test_a_doubtful_catalogue_is_refused(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_items(saved(content))


@pytest.mark.parametrize("header", [",title", "réf,titre", "code,Titel"])
def test_a_catalogue_with_an_unusual_header_has_its_ids_and_titles(saved, header):
    items = read_items(saved(header + "\n" + "".join(f"A{k},Film {k}\n" for k in range(5))))
    assert (items.ids.values[0], items.titles[0], len(items)) == ("A0", "Film 0", 5)


def test_007_and_7_and_na_are_three_items_joined_to_their_content(saved):
    ratings = read_ratings(saved("user,item,rating\n1,007,1\n1,7,2\n1,NA,3\n"))
    items = read_items(saved("item,genre\nNA,c\n7,b\n007,a\n")).aligned(ratings.items)
    assert ratings["item"].tolist() == ["007", "7", "NA"]
    assert [items.tag_names[items.tags.row(row)[0][0]] for row in ratings.item] == ["a", "b", "c"]


def test_gaps_are_skipped_and_the_first_line_is_named(saved):
    with pytest.warns(DataWarning, match="skipped 4 rows.*line 6 of"):
        ratings = read_ratings(saved(CLEAN + "\n,1,2,3\n3,NULL,2,3\n3,1,,3\n3,2,NaN,3\n"))
    assert ratings.table().rows() == EXPECTED


@pytest.mark.parametrize("null", ["NULL", "\\N"])
def test_a_null_among_text_ids_is_no_user(saved, null):
    with pytest.warns(DataWarning, match="skipped 3 rows.*line 3 of"):
        ratings = read_ratings(saved(f"user,item,rating\nNA,1,1\n{null},1,2\n{null},2,3\n,3,3\nnan,1,5\n"))
    assert list(ratings) == [("NA", 1, 1), ("nan", 1, 5)]


def test_percentages_are_ratings(saved):
    assert read_ratings(saved("1,1,80%\n1,2,62.5 %\n"))["rating"].tolist() == [80, 62.5]


@pytest.mark.parametrize("holder", [dict, pd.DataFrame, pl.DataFrame])
def test_the_readers_apply_their_options_to_tables(holder, saved):
    table = holder({"a": [7, 8], "b": [1, 1], "c": [0, 4], "d": ["01/02/1970"] * 2})
    ratings = read_ratings(table, columns="b,a,c,d", scale=(1, 5), unrated=0, day_first=False)
    assert (list(ratings), ratings.time.tolist()) == ([(1, 8, 4)], [86_400])
    assert ratings.scale == Scale(1, 5, True, 0)
    assert list(read_pairs(table, columns="b,a")) == [(1, 7), (1, 8)]
    things = holder({"label": ["One"], "ref": [1], "colour": ["red"], "size": [3]})
    items = read_items(things, saved("ref,tag\n2,fun\n"), id="ref", title="label", content=["colour", "tag"])
    assert (items.titles.tolist(), items.tag_names.tolist()) == (["One", ""], ["colour: red", "fun"])
    assert read_users(things, id="ref", content="size").numbers.tolist() == [[3]]


def test_an_open_file_and_an_empty_table_are_refused():
    with pytest.raises(InputError, match="path of a file, not StringIO"):
        read_ratings(io.StringIO(CLEAN))
    with pytest.raises(InputError, match="the table has no ratings"):
        read_ratings([])


def test_a_stray_word_among_integer_ids_is_reported(saved):
    with pytest.warns(DataWarning, match="line 21 .*'Total' stands among integers"):
        read_pairs(saved("".join(f"{k},1\n" for k in range(20)) + "Total,20\n"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "3,4\n", "line 5 .* has 2 fields where 4"),
        (CLEAN + "3,4,5,6,7", "line 5 .* has 5 fields where 4"),
        ("3,4\n" + BODY, "line 1 .* has 2 fields"),
        ("3\n" + BODY, "line 1 .* has 1 field "),
        ("user,item,rating\n1,2,4,5\n2,2,3,5\n", "line 2 .* has 4 fields where 3"),
        (CLEAN + '3,"4,5,6\n4,4,4,4\n', "line 5 .* opens a quote"),
        (CLEAN + '3,"4,5,6\n4,4",4,4\n', "line 5 .* quote left open"),
        (CLEAN + "3,9.78044E+12,5,6\n", "line 5 .* rounded by a spreadsheet"),
        (CLEAN + "\n3,4,good,6\n", "line 6 .*'good' is not a number"),
        (CLEAN + "3,4,4_5,6\n", "line 5 .*'4_5' is not a number"),
        ('1,1,5\n3,4,"1,234"\n', "line 2 .*'1,234' could have ',' for decimals or for thousands"),
        (FRAME.loc[[0, 1, 2, 0]].reset_index().iloc[:, 1:4].to_csv(header=False), "row numbers.*1,2,3"),
        ("movieId,title,rating\n1,Heat,4\n2,Up,5\n", "no user column"),
        ("user,Alien,Heat,Up\nann,5,,3\n", "one row for each rating"),
        ("%%MatrixMarket matrix coordinate real general\n3 4 1\n1 1 5\n", "mmread"),
        (CLEAN + "```\n", "line 5 .*'```'"),
        (CLEAN + "3,4,99,6\n", "line 5 .*99.*`scale`"),
        (CLEAN + CLEAN, "line 5 .*'(rating|timestamp)'"),
        ("1,2,five\n1,3,4\n", "line 1 .*'five'"),
        ("ann,dune,five\nann,emma,4\n", "line 1 .*'five'"),
        ("1,5,1193\n1,3,661\n", "column 2.*looks like ids"),
        ("user,item,rating\n", "no ratings"),
        ("", "no ratings"),
        (
            "user,item,rating\nПривет мир,Война и мир,1\nЧитатель,Анна Каренина,2\n".encode("cp1251"),
            "`encoding`",
        ),
        (CLEAN + "3\0,1,1,1\n", "NUL"),
        (SAVED["gzip"][:-12], "cannot read"),
        (SAVED["Parquet"][:-12], "as Parquet"),
        (b"PK\x03\x04 sheet", "save the sheet as CSV"),
        ("// exported\n" + SAVED["JSON Lines"], "line 1 .* not JSON"),
        (SAVED["JSON Lines"] + "{oops\n", "line 4 .* not JSON"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_refused_with_its_cause_and_line(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_ratings(saved(content))


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"no file .*absent\.csv"):
        read_ratings(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_ratings(tmp_path)


def test_an_endless_line_is_refused(saved, monkeypatch):
    monkeypatch.setattr("tyco.data.delimited.LONGEST_RECORD", 1000)
    monkeypatch.setattr("tyco.data.streams.BLOCK", 500)
    with pytest.raises(TooLargeError, match=r"line 5 .*limit"):
        read_ratings(saved(CLEAN + "x" * 5000))


@pytest.mark.parametrize(
    ("encoding", "option"), [("utf-16", None), ("cp1252", None), ("mac-roman", "mac-roman")]
)
def test_encodings(saved, encoding, option):
    path = saved("id,title\n1,Amélie’s Café\n2,Die Brücke\n".encode(encoding))
    assert read_items(path, encoding=option).titles.tolist() == ["Amélie’s Café", "Die Brücke"]


def test_a_file_of_later_ratings_may_be_one_row_or_none(saved):
    assert len(read_ratings(saved("1,2,5"))) == 1
    assert len(read_ratings(saved("user,item,rating"), extends=Scale(1, 5))) == 0
    with pytest.raises(InputError, match="every rating is 5"):
        as_ratings(read_ratings(saved("1,2,5")))


def test_many_blocks_give_what_one_frame_does(saved, monkeypatch):
    monkeypatch.setattr("tyco.data.streams.BLOCK", 1000)
    monkeypatch.setattr("tyco.data.delimited.TEXTS_WAITING", 50)
    rows = [
        (k if k < 1500 else f"é{k % 700}", k << 25, k % 9 / 2, k if k % 400 else None) for k in range(3000)
    ]
    frame = pd.DataFrame(rows, columns=["user", "item", "rating", "time"], dtype=object)
    text = frame.to_csv(index=False)
    pd.testing.assert_frame_equal(read_ratings(saved(text)).to_pandas(), as_ratings(frame).to_pandas())
    with pytest.raises(InputError, match="line 3003 "):
        read_ratings(saved(text + "\n1,1,99,1"))


def test_the_netflix_prize_format_as_many_files_or_one(saved):
    parts = ["1:\n30,3,2005-09-06\n7,5,2005-05-13\n", "2:\n7,4,2005-09-05\n"]
    saved(parts[0], "prize/mv_0000001.txt")
    one = saved("".join(parts), "joined/combined_data_1.txt")
    for path in (saved(parts[1], "prize/mv_0000002.txt").parent, one, one.parent):
        ratings = read_ratings(path)
        assert ratings.table().rows()[2] == {"user": 7, "item": 2, "rating": 4, "timestamp": 1125878400}
        assert ratings["item"].tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("3\n1\n", [3, 1]),
        ("user\nAnn Lee\nBo Li\n", ["Ann Lee", "Bo Li"]),
        ("ann\n", ["ann"]),
        (CLEAN, [1, 1, 2]),
        ("", []),
    ],
)
def test_lists_of_ids(saved, content, ids):
    assert read_ids(saved(content)).tolist() == ids


@pytest.mark.parametrize("read", [read_ratings, read_pairs, read_items, read_ids])
def test_a_damaged_file_is_read_or_refused_but_never_crashes(saved, read):
    random = np.random.default_rng(0)
    texts = [text for text in SAVED.values() if isinstance(text, str)]
    junk = [*"\n\r\t,;|:\"' -.0é#{[²", "", "::", "NaN", "1e999", "user", "9" * 30, "2024-13-01"]
    refused = 0
    for _ in range(200):
        text = texts[random.integers(len(texts))]
        for _ in range(random.integers(1, 4)):
            at = random.integers(len(text) + 1)
            text = text[:at] + junk[random.integers(len(junk))] + text[at + random.choice([0, 1, 5, 99]) :]
        try:
            with warnings.catch_warnings(action="ignore", category=DataWarning):
                read(saved(text))
        except InputError:
            refused += 1
    assert 0 < refused < 200
