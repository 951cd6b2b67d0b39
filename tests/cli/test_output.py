import json
import os
import subprocess
import sys

import pyarrow.parquet
import pytest

from tests.cli.shell import refusal, run, succeeds, write_csv

TOP = "recommend", "model.tyco", "--user", 1, "-n", 3
HOSTILE = ["[bold]x[/bold] :smile:", "\x1b[2Jgone", "=1+1"]


def test_a_terminal_gets_a_table_and_a_pipe_gets_csv(model):
    table = succeeds(*TOP, terminal=True).out.splitlines()
    rows = succeeds(*TOP).rows()
    assert len(table) == 4
    for line, row in zip(table[1:], rows, strict=True):
        assert " ".join(line.split()).startswith("{user} {item} {title} {rank} ".format(**row))
    assert succeeds(*TOP, "--format", "csv", terminal=True).rows() == rows


def test_a_long_table_says_what_it_left_out(monkeypatch):
    monkeypatch.setattr("tyco.cli.output.MOST_ROWS_SHOWN", 2)
    assert "1 of the 3 rows" in succeeds(*TOP, "--format", "table").out.splitlines()[-1]


def test_a_narrow_terminal_keeps_rows_whole_and_names_the_columns_that_it_drops(monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")
    lines = succeeds("predict", "model.tyco", "pairs.csv", terminal=True).out.splitlines()
    assert max(map(len, lines)) <= 70
    assert lines[0].split()[:4] == ["user", "item", "title", "prediction"]
    assert lines[5].startswith("Not shown here")
    assert "big_error_chance" in lines[-1]


def test_the_format_follows_the_suffix_or_the_option(model, folder):
    expected = model.recommend(1, 3)["item"].tolist()
    for options in (["-o", "top.jsonl"], ["-o", "top.parquet"], ["-o", "top.dat", "--format", "jsonl"]):
        assert succeeds(*TOP, *options, terminal=True).out == ""
    piped = succeeds(*TOP, "-o", "-", "--format", "jsonl").out
    for text in (piped, (folder / "top.jsonl").read_text(), (folder / "top.dat").read_text()):
        assert [json.loads(line)["item"] for line in text.splitlines()] == expected
    assert pyarrow.parquet.read_table("top.parquet")["item"].to_pylist() == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-o pairs.csv", "is also an input"),
        ("-o link.csv", "is also an input"),
        ("-o model.tyco --format csv", "is also an input"),
        ("-o absent/out.csv", "cannot write"),
        ("-o out.xlsx", "out.xlsx"),
        ("-o out.csv --format table", "for the screen"),
        ("--format parquet", "not for a terminal"),
    ],
)
def test_a_bad_output_is_refused_before_the_model_is_opened(options, cause, folder):
    os.link("pairs.csv", "link.csv")
    (folder / "model.tyco").write_text("not a model")
    assert cause in refusal("predict", "model.tyco", "pairs.csv", *options.split(), terminal=True)


def test_users_text_stays_text():
    write_csv("hostile.csv", "item,title", enumerate(HOSTILE, 1))
    succeeds("fit", "ratings.csv", "--items", "hostile.csv", "--model", "biases", "-o", "m")
    listing = "recommend", "m", "--user", 1, "--allow", 1, "--allow", 2, "--allow", 3, "--include-seen"
    screen = succeeds(*listing, terminal=True).out
    assert HOSTILE[0] in screen
    assert "\\x1b[2Jgone" in screen
    assert not any(row["title"].startswith("=") for row in succeeds(*listing).rows())
    explanation = succeeds("explain", "m", HOSTILE[1], 2, terminal=True).out
    assert "\x1b[2J" not in screen + explanation + run("recommend", HOSTILE[1]).err


def test_a_closed_pipe_ends_quietly():
    command = [sys.executable, "-m", "tyco", "recommend", "model.tyco", "-n", "100"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"user,item,rank")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
