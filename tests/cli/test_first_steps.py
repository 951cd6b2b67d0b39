import json
import shlex
import subprocess
import sys

import pytest

import tyco
from tests.cli.shell import refusal, run, succeeds
from tyco._kernels import SIMD
from tyco.cli import COMMANDS


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "tyco", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip().split(".")[0] for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "rich", "duckdb", "scipy", "sklearn"}


@pytest.mark.parametrize("command", [command.__name__ for command in COMMANDS])
def test_every_command_is_listed_and_has_help(command):
    assert f"  {command} " in succeeds().out
    assert f"tyco {command} [OPTIONS]" in succeeds(command, "-h").out


def test_version_and_usage_errors():
    assert succeeds("--version").out == f"tyco {tyco.__version__}\n"
    assert run("fit", "ratings.csv").code == 2


def test_a_traceback_can_be_asked_for(monkeypatch):
    monkeypatch.setenv("TYCO_TRACEBACK", "1")
    with pytest.raises(tyco.ModelFileError):
        run("info", "absent.tyco")


def test_the_demo_labels_its_sample_beats_the_item_mean_and_prints_commands_that_work():
    text = succeeds("demo", "--threads", 2).out
    for phrase in ("generated sample", f"{SIMD} kernels with 2 threads", "groups", "is predicted to rate"):
        assert phrase in text
    lines = [line.strip() for line in text.splitlines()]
    ours, floor = (float(line.split()[-2]) for line in lines if line.startswith(("tyco-plus", "item mean")))
    assert ours < floor
    for line in lines[-3:]:
        succeeds(*shlex.split(line)[1:])


def test_info_counts_the_threads_that_really_start(threads):
    facts = json.loads(succeeds("info", "--json", "--threads", threads).out)
    assert facts.items() >= {"tyco": tyco.__version__, "simd": SIMD, "threads": threads}.items()
    assert "--threads must be" in refusal("info", "--threads", 0)


def test_info_describes_a_model_with_its_groups(model):
    text = succeeds("info", "model.tyco").out
    assert f"{model.summary()['ratings']:,}" in text
    assert all(name in text for name in model.item_groups()["name"])
    assert json.loads(succeeds("info", "model.tyco", "--json").out)["groups"] == model.item_groups(3).rows()


def test_info_lists_options_and_shows_how_files_are_read():
    text = succeeds("info", "--model", "tyco", "--ratings", "ratings.csv", "--items", "movies.csv").out
    for phrase in ("gamma=auto", repr(tyco.read_ratings("ratings.csv")), repr(tyco.read_items("movies.csv"))):
        assert phrase in text
