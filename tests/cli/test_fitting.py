import shutil
import subprocess
import sys

import numpy as np
import pytest

import tyco
from tests.cli.shell import refusal, succeeds, write_csv

OWN_MODEL = """
from dataclasses import dataclass
from tyco.baselines import ItemMean

@dataclass(eq=False)
class Mine(ItemMean):
    flavour: str = "none"
    limit: int | None = 3
    strict: bool = False
"""


def summary(path="model.tyco"):
    return tyco.load(path).summary()


def test_the_default_fit_is_pythons_tyco_plus(model):
    expected = tyco.TyCoPlus().fit(tyco.read_ratings("ratings.csv"), tyco.read_items("movies.csv"))
    pairs = tyco.read_pairs("test.csv")
    assert np.array_equal(model.predict(pairs), expected.predict(pairs))


def test_options_reach_the_model():
    options = (
        "--model",
        "tyco,n_groups=4",
        "--set",
        "n_groups=9",
        "--set",
        "gamma=0.7",
        "--seed",
        3,
        "--threads",
        1,
    )
    result = succeeds("fit", "ratings.csv", *options, "--users", "users.csv", "-o", "m")
    assert summary("m")["options"].items() >= {"n_groups": 4, "gamma": 0.7, "random_state": 3}.items()
    assert summary("m")["user_attributes"]
    assert result.out.startswith("Saved tyco to m: ")


def test_reader_options_reach_the_readers(folder):
    rows = "5,аня,x,01/02/2024\n0,аня,y,02/02/2024\n2,боб,x,03/02/2024\n"
    (folder / "odd.csv").write_bytes(rows.encode("cp1251"))
    write_csv("books.csv", "shelf,code,label,mood", [(1, "x", "Ex", "calm"), (2, "y", "Why", "dark")])
    reading = "--columns rating,user,item,timestamp --encoding cp1251 --day-first --scale -10,10 --unrated 0"
    content = "--items books.csv --id code --title label --content mood"
    succeeds(*f"fit odd.csv {reading} {content} --model biases -o m".split())
    fitted = tyco.load("m")
    assert fitted.users_.tolist() == ["аня", "боб"]
    assert (fitted.summary()["ratings"], fitted.summary()["scale"]) == (2, (-10, 10))
    assert fitted.titles(["y"]).tolist() == ["Why"]


def test_ratings_come_from_standard_input_and_warnings_go_to_standard_error():
    result = succeeds(
        "fit", "-", "--model", "biases", "-o", "m", stdin="user,item,rating\n1,1,5\n1,2,\n2,1,1\n"
    )
    assert summary("m")["ratings"] == 2
    assert result.err.startswith("tyco: warning: skipped 1 row")


def test_attributes_for_other_users_point_to_the_users_own_flag():
    write_csv("strangers.csv", "code,age", [("a", 30), ("b", 40)])
    assert "--users-id" in refusal("fit", "ratings.csv", "--users", "strangers.csv", "-o", "m")


def test_a_named_data_set_brings_its_catalogue_and_a_file_of_that_name_comes_first(dataset):
    succeeds("fit", "ml-100k", "--users", "ml-100k", "--model", "biases", "-o", "m")
    assert summary("m").items() >= {"ratings": 100_000, "item_content": True, "user_attributes": True}.items()
    shutil.copy("new.csv", "ml-100k")
    succeeds("fit", "ml-100k", "--model", "biases", "-o", "m")
    assert summary("m")["ratings"] == 4


def test_a_model_class_comes_from_the_working_folder(folder, monkeypatch):
    (folder / "own_model.py").write_text(OWN_MODEL)
    monkeypatch.delitem(sys.modules, "own_model", raising=False)
    succeeds("fit", "ratings.csv", "--model", "own_model:Mine,flavour=none,limit=none,strict=true", "-o", "m")
    assert summary("m")["options"].items() >= {"flavour": "none", "limit": None, "strict": True}.items()
    command = [sys.executable, "-P", "-m", "tyco", "info", "m"]  # a process that has not seen the class
    assert "with --import" in subprocess.run(command, capture_output=True, text=True).stderr
    assert b"own_model:Mine" in subprocess.check_output([*command, "--import", "own_model"])


def test_update_replaces_the_model_or_writes_elsewhere(folder):
    before = (folder / "model.tyco").read_bytes()
    assert "301 users (+1)" in succeeds("update", "model.tyco", "new.csv", "-o", "next.tyco").out
    assert (folder / "model.tyco").read_bytes() == before
    succeeds("update", "model.tyco", "-", stdin="302,1,5\n")
    assert (tyco.load("next.tyco").users_[-1], tyco.load("model.tyco").users_[-1]) == (301, 302)


def test_update_adds_content_alone():
    write_csv("more.csv", "movieId,title,genres", [(201, "The Sequel", "War")])
    succeeds("update", "model.tyco", "--items", "more.csv")
    assert tyco.load("model.tyco").titles(201).tolist() == ["The Sequel"]


def test_update_does_not_undo_one_that_finished_meanwhile(monkeypatch):
    succeeds("update", "model.tyco", "new.csv", "-o", "rival.tyco")
    monkeypatch.setattr(tyco.Model, "update", lambda *_, **__: shutil.move("rival.tyco", "model.tyco"))
    assert "was replaced while this ran" in refusal("update", "model.tyco", "new.csv")
    assert summary()["users"] == 301


def test_forget_removes_users_items_and_single_ratings(sample, folder):
    user, item = sample.ratings["user"], sample.ratings["item"]
    first, second = np.flatnonzero((user == 9) & (item > 4))[:2]
    (folder / "users.txt").write_text("2\n")
    (folder / "items.txt").write_text("4\n")
    write_csv("gone.csv", "user,item", [(9, item[second])])
    named = f"--user 1 --item 3 --pair 9,{item[first]}"
    listed = "--user-file users.txt --item-file items.txt --pairs gone.csv"
    succeeds("forget", "model.tyco", *named.split(), *listed.split())
    kept = np.count_nonzero((user > 2) & (item != 3) & (item != 4)) - 2
    assert summary().items() >= {"users": 298, "items": 198, "ratings": kept}.items()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fit ratings.csv -o ./ratings.csv", "is also an input"),
        ("fit ratings.csv --items movies.csv -o movies.csv", "is also an input"),
        ("fit ratings.csv -o movies.csv", "exists and is not a model"),
        ("update model.tyco new.csv -o movies.csv", "exists and is not a model"),
        ("fit model.tyco -o m", "is a saved model"),
        ("fit absent.csv -o absent/m", "cannot write absent/m"),
        ("fit absent.csv -o .", "not a folder"),
        ("fit absent.csv -o -", "needs a file name"),
        ("fit absent.csv -o m --model tyco --set gamma=1.5", "from 0 to 1"),
        ("fit absent.csv -o m --set gama=1", "no model option 'gama'"),
        ("fit absent.csv -o m --set gamma", "KEY=VALUE"),
        ("fit absent.csv -o m --model typo", "no model 'typo'"),
        ("fit absent.csv -o m --model os:sep", "not a class"),
        ("fit absent.csv -o m --model json:JSONDecoder", "not a subclass of tyco.Model"),
        ("fit absent.csv -o m --model string:Template", "give it with --set"),
        ("fit absent.csv -o m", "absent.csv"),
        ("fit ratings.csv -o m --scale 5", "--scale takes two numbers"),
        ("fit ratings.csv -o m --scale 1-4", "--scale option"),
        ("fit ratings.csv -o m --title name", "--items file"),
        ("fit ratings.csv -o m --users-id name", "--users file"),
        ("fit ratings.csv -o m --users movies.csv", "with the --users-id option"),
        ("fit ratings.csv -o m --items users.csv", "with the --id option"),
        ("forget model.tyco --user-file movies.csv", "call that column 'user'"),
        ("update model.tyco", "nothing to add"),
        ("update model.tyco new.csv -o new.csv", "is also an input"),
        ("forget model.tyco", "nothing to forget"),
        ("forget model.tyco --pair 1", "USER,ITEM"),
    ],
)
def test_bad_input_is_refused_in_one_line_and_changes_no_file(arguments, cause, folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert cause in refusal(*arguments.split())
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
