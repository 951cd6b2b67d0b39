import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from tyco.data.files import read_items, read_ratings, read_users
from tyco.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")


def test_catalogue_files_merge_by_id_and_options_apply_where_they_can(saved):
    first = saved("ref,label,colour\n1,One,red\n2,Two,blue\n", "a.csv")
    second = saved("userId,movieId,tag,timestamp\n9,2,fun,1\n8,2,fun,2\n8,3,sad,3\n", "b.csv")
    items = read_items(first, second, title="label", content=["colour", "tag"])
    assert items.titles.tolist() == ["One", "Two", ""]
    assert items.tag_names.tolist() == ["colour: blue", "colour: red", "fun", "sad"]
    assert items.tags.to_dense().tolist() == [[0, 1, 0, 0], [1, 0, 2, 0], [0, 0, 0, 1]]
    with pytest.raises(InputError, match="no column 'color'"):
        read_items(first, second, content="color")


def test_headerless_flags_are_named_from_the_genre_file_beside_them(saved):
    path = saved("1|One (1995)|01-Jan-1995||http://example.org/1|0|1\n2|Two (1995)||||1|1\n", "u.item")
    assert read_items(path).tag_names.tolist() == ["genre 0", "genre 1"]
    saved("War|0\nComedy|1\n\n", "u.genre")
    assert read_items(path).tag_names.tolist() == ["Comedy", "War"]


@pytest.mark.parametrize(
    ("files", "n_items", "tags"),
    [
        (["ml-100k/u.item", "ml-100k/keywords_tmdb.tsv"], 1682, {"Animation", "Children's", "new toy"}),
        (["ml-1m/movies.dat"], 3883, {"Animation", "Comedy"}),
        (["ml-latest-small/movies.csv", "ml-latest-small/tags.csv"], 9742, {"Fantasy", "pixar"}),
    ],
)
@pytest.mark.usefixtures("dataset")
def test_movielens_catalogues_need_no_options(files, n_items, tags):
    items = read_items(*(Path(os.environ["TYCO_DATA"], file) for file in files))
    assert len(items) == n_items
    assert items.titles[0] == "Toy Story (1995)"
    assert "Misérables, Les (1995)" in items.titles.tolist()
    assert tags <= set(items.tag_names.take(items.tags.row(0)[0]))
    assert not len(items.number_names)


@pytest.mark.usefixtures("dataset")
def test_movietweetings_needs_no_options_and_keeps_its_padded_ids():
    folder = Path(os.environ["TYCO_DATA"], "movietweetings-100k")
    ratings, items = read_ratings(folder / "ratings.dat"), read_items(folder / "movies.dat")
    assert (items.ids.renumber(ratings.items) >= 0).all()
    assert items.titles[items.ids.number("0111161")] == "The Shawshank Redemption (1994)"


@pytest.mark.parametrize("file", ["ml-100k/u.user", "ml-1m/users.dat"])
@pytest.mark.usefixtures("dataset")
def test_movielens_users_need_no_options(file):
    users = read_users(Path(os.environ["TYCO_DATA"], file))
    assert users.number_names.tolist() == ["age"]
    assert {name.partition(":")[0] for name in users.tag_names} == {"gender", "occupation"}


def test_a_parquet_catalogue_keeps_its_lists(tmp_path):
    columns = {"item": [1, 2, 3], "title": ["One", None, "Three"], "tags": [["a", None, "b"], None, []]}
    pl.DataFrame(columns | {"size": [None, 2, 3]}).write_parquet(tmp_path / "items.parquet")
    items = read_items(tmp_path / "items.parquet")
    assert items.titles.tolist() == ["One", "", "Three"]
    assert items.tags.to_dense().tolist() == [[1, 1], [0, 0], [0, 0]]
    np.testing.assert_array_equal(items.numbers[:, 0], [np.nan, 2, 3])
