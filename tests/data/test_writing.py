import csv
import json
import os
import sys

import numpy as np
import pandas as pd
import pytest

from tyco.data.atomic import replacing
from tyco.data.files import read_ratings
from tyco.data.table import Table
from tyco.data.texts import objects
from tyco.data.writing import write_table
from tyco.errors import InputError

IDS = [
    "=1+1",
    "+a",
    "-5",
    "@x",
    "'=kept",
    "\tx",
    "<script>",
    "[bold]",
    "$x$",
    "'; drop",
    'a,"b"',
    " é ",
    "007",
    "%s",
]
TABLE = Table(
    {
        "user": np.arange(len(IDS)) + 2**53,
        "item": objects(IDS),
        "rating": np.linspace(-1, 1, len(IDS), dtype=np.float32),
    }
)
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")


@pytest.mark.parametrize("suffix", [".csv", ".CSV.gz", ".tsv", ".jsonl", ".parquet"])
def test_what_is_written_reads_back_exactly(tmp_path, suffix):
    write_table(TABLE, path := tmp_path / f"it's [1]{suffix}")
    assert read_ratings(path).table().rows() == TABLE.rows()
    assert list(tmp_path.iterdir()) == [path]


def test_csv_disarms_formulas_but_not_negative_numbers(capsys):
    write_table(TABLE)
    rows = list(csv.DictReader(capsys.readouterr().out.splitlines()))
    assert [row["item"] for row in rows] == [f"'{text}" for text in IDS[:6]] + IDS[6:]
    assert rows[0]["rating"] == "-1.0"


def test_a_terminal_gets_no_control_codes(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    write_table(Table({"item": objects(["\x1b[2J"])}))
    assert capsys.readouterr().out == "item\n\\x1b[2J\n"


def test_json_has_null_for_what_is_missing(capsys):
    columns = {"a%": np.array([np.nan]), "b": objects([None]), "c": np.array([True]), "d": np.array(["x"])}
    write_table(Table(columns), "-", "jsonl")
    assert json.loads(capsys.readouterr().out) == {"a%": None, "b": None, "c": True, "d": "x"}


def test_parquet_keeps_types_even_with_no_rows(tmp_path):
    write_table(TABLE.take(slice(0)), tmp_path / "t.parquet")
    assert pd.read_parquet(tmp_path / "t.parquet").dtypes.tolist()[::2] == [np.int64, np.float32]


@pytest.mark.parametrize(
    ("name", "message"), [("t.xlsx", "end its name with"), ("no/t.csv", "no such folder")]
)
def test_a_path_that_cannot_be_written_is_refused(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        write_table(TABLE, tmp_path / name)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "file").write_text("old")

    def fill_the_disk():
        with replacing(path) as temporary:
            temporary.write_text("half")
            raise OSError("no space left")

    with pytest.raises(OSError, match="no space"):
        fill_the_disk()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@posix
def test_replacing_keeps_permissions_and_links(tmp_path):
    (path := tmp_path / "file").touch(0o600)
    (link := tmp_path / "link").symlink_to(path)
    with replacing(link) as temporary:
        assert temporary.stat().st_mode & 0o777 == 0o600
        temporary.write_text("new")
    assert link.is_symlink()
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_floats_are_short_and_exact(capsys):
    values = np.random.default_rng(0).integers(0, 0x7F000000, 5000, np.uint32).view(np.float32)
    values[:3] = 3.7, 0, 1e-3
    write_table(Table({"x": values}))
    cells = capsys.readouterr().out.split()[1:]
    assert cells[:3] == ["3.7", "0.0", "0.001"]
    assert np.array_equal(np.array(cells, np.float64).astype(np.float32), values)
