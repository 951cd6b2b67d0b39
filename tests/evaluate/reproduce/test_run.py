import csv
import sys

import numpy as np
import pytest

import tyco
from tests.evaluate.outside import DampedItemMean
from tests.evaluate.pages import Page
from tyco.evaluate.reproduce import EXPERIMENTS, lab, reproduce


@pytest.fixture
def run(sample, tmp_path):
    few = sample.ratings.take((sample.ratings.user < 60) & (sample.ratings.item < 120))

    def run(*names, **options):
        return reproduce(
            names, **{"out": tmp_path, "ratings": few, "items": sample.items, "seeds": 1} | options
        )

    run.ratings = few
    return run


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)


def picked(results, **wanted):
    return results.take(np.all([results[name] == value for name, value in wanted.items()], axis=0))


def test_every_experiment_runs_or_says_why_not(run, tmp_path, no_plots):
    done = run("ml-100k", models={"<i>mine</i>": DampedItemMean()})
    assert set(done.skipped) == {"tyco-table-4", "ichm-figure-9"}
    assert set(done.claims["experiment"]) == set(EXPERIMENTS) - set(done.skipped) - {"tyco-figure-10b"}
    assert {"TyCoPlus", "<i>mine</i>"} <= set(picked(done.results, experiment="tyco-figure-4")["series"])
    page = Page(done.page)
    assert page.self_contained
    assert not page.tags["i"]
    assert all(text in page.text for text in [*done.claims["ours"], *done.skipped.values(), "(0.735)"])
    with (tmp_path / "results.csv").open(encoding="utf-8") as file:
        assert [row["series"] for row in csv.DictReader(file)] == done.results["series"].tolist()


def test_a_value_is_the_mean_over_the_seeded_splits_beside_the_papers(run, sample):
    done = run("tyco-figure-8", seeds=2)
    [row] = picked(done.results, series="cosine", x="0.9", metric="whole-star MAE").rows()
    direct = tyco.compare(tyco.TyCo(similarity="cosine"), run.ratings, sample.items, 0.9, repeats=2, k=0)
    assert (row["ours"], row["sd"]) == pytest.approx(
        (direct["mae_whole_covered"][0], direct["mae_whole_covered_sd"][0])
    )
    assert row["paper"] == 0.774
    assert np.isnan(picked(done.results, metric="raw MAE")["paper"]).all()
    assert Page(done.page).tags["svg"] == 2


def test_experiments_share_their_fits(run, monkeypatch, no_plots):
    fits, fit = [], tyco.TyCo.fit
    monkeypatch.setattr(tyco.TyCo, "fit", lambda self, *data, **more: fits.append(fit(self, *data, **more)))
    run("tyco-table-1", "tyco-table-2")
    assert len(fits) == 6 * 5 + 1  # group counts by ratios, and one to warm up


def test_a_netflix_folder_is_used_for_the_large_panels(run, tmp_path, no_plots):
    folder = tmp_path / "training_set"
    folder.mkdir()
    for item in range(1, 13):
        lines = [f"{user},{1 + (user * item) % 5},2005-01-{item:02}\n" for user in range(1, 30)]
        (folder / f"mv_{item:07}.txt").write_text(f"{item}:\n" + "".join(lines))
    done = run("tyco-figure-10b", netflix=folder)
    assert {title.partition(":")[0] for title in done.results["panel"]} == {"Netflix"}
    assert np.isfinite(picked(done.results, metric="raw RMSE")["ours"]).all()


def test_a_faulty_netflix_folder_is_refused_before_any_fit(run, tmp_path, monkeypatch):
    (tmp_path / "mv_0000001.txt").write_text("1:\n7,5,2005-01-01\n8,five,2005-01-01\n")
    monkeypatch.delattr(lab.Lab, "scores")
    with pytest.raises(tyco.InputError, match="five"):
        run(netflix=tmp_path)


def test_no_model_gets_timestamps(run, no_plots):
    times = []

    class Spy(DampedItemMean):
        def fit(self, ratings):
            times.append(ratings.time)
            super().fit(ratings)

    run("ichm-figure-8", models=Spy())
    assert run.ratings.time is not None
    assert times == [None]


def test_without_that_folder_the_stand_in_is_labelled(run, sample, monkeypatch, no_plots):
    monkeypatch.setattr(lab.Lab, "stand_in", lab.Data("ml-1m", run.ratings, sample.items))
    assert all(
        "MovieLens 1M in place of Netflix" in title for title in run("tyco-figure-10b").results["panel"]
    )


def test_richer_content_runs_figure_9(run, sample, monkeypatch, no_plots):
    monkeypatch.setattr(lab.Data, "named", lambda name: lab.Data(name, run.ratings, sample.items))
    keywords = {item: [f"k{item % 7}", f"w{item % 11}"] for item in run.ratings.items.values.tolist()}
    results = run("ichm-figure-9", ratings=None, items=keywords).results
    genres, richer = (picked(results, series=series)["ours"] for series in ("genres", "richer content"))
    assert (genres != richer).any()


def test_a_guest_named_like_a_papers_model_does_not_replace_it(run, no_plots):
    series = set(run("ichm-figure-8", models={"ICHM": DampedItemMean()}).results["series"])
    assert {"ICHM", "ICHM (yours)"} <= series


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["tyco-figure-1"], {}, "no experiment 'tyco-figure-1'.*tyco-table-4"),
        ([], {"seeds": 0}, "seeds must be"),
        ([], {"netflix": "absent"}, "absent is not a folder"),
        ([], {"out": __file__}, "cannot make the folder"),
    ],
)
def test_bad_input_is_refused_before_any_fit(run, names, options, message):
    with pytest.raises(tyco.InputError, match=message):
        run(*names, **options)
