"""Generated files to work on, and the `tyco` command run inside this process."""

import contextlib
import csv
import io
import sys
from typing import NamedTuple
from unittest import mock

import numpy as np
import pytest

from tyco.cli import main
from tyco.data.generated import demo_sample


class Result(NamedTuple):
    code: int
    out: str
    err: str

    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))


def run(*arguments, stdin="", terminal=False):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    out.isatty = lambda: terminal
    with (
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8")),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as stopped,
    ):
        main([str(argument) for argument in arguments])
    return Result(stopped.value.code, *(stream.buffer.getvalue().decode() for stream in (out, err)))


def succeeds(*arguments, **options):
    result = run(*arguments, **options)
    assert result.code == 0, result.err
    return result


def refusal(*arguments, **options):
    """The one line that a refused command prints."""
    result = run(*arguments, **options)
    assert (result.code, result.out) == (2, "")
    [line] = result.err.splitlines()
    assert line.startswith("tyco: error: ")
    return line


def write_csv(path, header, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(","), *rows])


def write_sample(folder):
    """The generated sample as MovieLens spells its files: users 1 to 300, items 1 to 200."""
    sample = demo_sample()
    header, items = "userId,movieId,rating,timestamp", sample.items
    rows = np.column_stack([sample.ratings[name] for name in sample.ratings.columns]).astype(np.int64)
    tested = np.arange(len(rows)) % 10 == 0
    genres = ["|".join(items.tag_names.take(items.tags.row(row)[0])) for row in range(len(items))]
    catalogue = list(zip(items.ids.values, items.titles.tolist(), genres, strict=True))
    write_csv(folder / "ratings.csv", header, rows.tolist())
    write_csv(folder / "train.csv", header, rows[~tested].tolist())
    write_csv(folder / "test.csv", header, rows[tested].tolist())
    write_csv(folder / "pairs.csv", "userId,movieId", [(1, 50), (2, 7), (999, 7), (1, 999)])
    write_csv(
        folder / "new.csv", "userId,movieId,rating", [(301, 1, 5), (301, 2, 5), (301, 30, 1), (1, 200, 4)]
    )
    write_csv(folder / "movies.csv", "movieId,title,genres", catalogue)
    write_csv(folder / "items.csv", "movieId,title,genres", catalogue)
    write_csv(folder / "tags.csv", "movieId,tag", [(item, title.split()[-1]) for item, title, _ in catalogue])
    write_csv(
        folder / "users.csv",
        "userId,age",
        zip(sample.users.ids.values, sample.users.numbers[:, 0], strict=True),
    )
