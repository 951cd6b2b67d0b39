import sys

import pytest

import tyco
from tests.cli.shell import refusal, succeeds

FLOORS = "--model", "biases", "--model", "item-mean"
CONSTANT = """
class Constant:
    def __init__(self, value=1.0):
        self.value = value

    def fit(self, ratings):
        return self

    def predict(self, pairs):
        return [self.value] * len(pairs)
"""


def errors(result):
    return {row["model"]: float(row["mae"]) for row in result.rows()}


@pytest.fixture
def constant(folder, monkeypatch):
    (folder / "outside.py").write_text(CONSTANT)
    monkeypatch.delitem(sys.modules, "outside", raising=False)
    return "outside:Constant"


def test_evaluate_gives_pythons_comparison():
    result = succeeds(
        "evaluate", "ratings.csv", *FLOORS, "--split", "3-fold", "--repeats", 2, "--seed", 5, "-k", 3
    )
    options = {"split": "3-fold", "repeats": 2, "seed": 5, "k": 3}
    expected = tyco.compare(["biases", "item-mean"], tyco.read_ratings("ratings.csv"), **options)
    for metric in ("mae", "rmse", "coverage", "ndcg"):
        assert [float(row[metric]) for row in result.rows()] == pytest.approx(expected[metric])


def test_the_printout_is_always_shown_but_never_among_the_rows(folder):
    command = "evaluate", "ratings.csv", *FLOORS, "-k", 0
    piped, filed = succeeds(*command), succeeds(*command, "-o", "scores.csv")
    for printout in (piped.err, filed.out, succeeds(*command, terminal=True).out):
        assert "paired 95% intervals" in printout
    assert list(errors(piped)) == ["biases", "item-mean"]
    assert (folder / "scores.csv").read_text().startswith("model,")


def test_evaluate_defaults_to_tyco_plus_and_writes_a_report(folder):
    result = succeeds(
        "evaluate", "train.csv", "--test", "test.csv", "--items", "movies.csv", "--report", "r.html"
    )
    assert list(errors(result)) == ["tyco-plus"]
    assert "tyco-plus" in (folder / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("folds", "fold"),
        ("differences", "low"),
        ("histogram", "share"),
        ("by-user", "tested"),
        ("by-item", "mae"),
    ],
)
def test_each_table_of_a_comparison_can_be_written(table, column):
    assert column in succeeds("evaluate", "ratings.csv", *FLOORS, "-k", 0, "--table", table).rows()[0]


def test_a_setting_goes_to_the_models_that_have_it(constant):
    models = "-m", constant, "-m", f"{constant},value=2", "-m", "biases"
    found = errors(
        succeeds("evaluate", "train.csv", "--test", "test.csv", *models, "--set", "value=4", "-k", 0)
    )
    truth = tyco.read_ratings("test.csv")["rating"]
    assert list(found.values())[:2] == pytest.approx([abs(truth - 4).mean(), abs(truth - 2).mean()])


def test_tune_saves_the_best_of_a_grid_fitted_on_everything(sample):
    result = succeeds("tune", "ratings.csv", "--model", "item-cf", "--grid", "n_neighbours=1,30", "-o", "m")
    summary = tyco.load("m").summary()
    assert (summary["options"]["n_neighbours"], summary["ratings"]) == (30, len(sample.ratings))
    assert "of 2 settings" in result.out


def test_tune_says_when_there_is_nothing_to_search():
    assert "no default grid" in succeeds("tune", "ratings.csv", "--model", "biases").out


def test_reproduce_lists_its_experiments_and_runs_one_with_an_outside_model(constant, folder):
    assert "tyco-figure-6" in succeeds("reproduce", "--list").out
    data = "--ratings", "ratings.csv", "--items", "movies.csv"
    succeeds("reproduce", "tyco-figure-6", *data, "--seeds", 1, "--model", constant, "-o", "out")
    assert constant in (folder / "out/results.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("evaluate absent.csv --report absent/r.html", "cannot write"),
        ("evaluate ratings.csv --test test.csv --report test.csv", "is also an input"),
        ("evaluate absent.csv -o out.csv --report out.csv", "two outputs"),
        ("evaluate absent.csv --metric best", "--metric must be"),
        ("evaluate ratings.csv --split half", "'half'"),
        ("evaluate train.csv --test test.csv --split time", "take the place of a split"),
        ("evaluate ratings.csv --report movies.csv", "must end with .html"),
        ("tune ratings.csv -o movies.csv", "exists and is not a model"),
        ("tune ratings.csv -o ratings.csv", "is also an input"),
        ("tune ratings.csv --grid n_neighbours", "KEY=VALUE"),
        ("tune ratings.csv --model biases --grid depth=1,2", "no option 'depth'"),
        ("reproduce table-99 --ratings ratings.csv", "no experiment 'table-99'"),
        ("reproduce --ratings results.csv -o .", "is also an input"),
    ],
)
def test_bad_experiments_are_refused_in_one_line(arguments, cause, folder):
    (folder / "results.csv").write_text("1,1,5\n")
    assert cause in refusal(*arguments.split())
