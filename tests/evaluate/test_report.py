import sys

import pytest

import tyco
from tests.evaluate.pages import Page
from tyco.evaluate.plots import Chart
from tyco.evaluate.report import write_report

AWKWARD = [
    "<script>alert(1)</script>",
    "[bold]",
    "=1+1",
    r"$x$ $\nope$",
    "'; drop",
    "_first",
    "{{ 7 * 7 }}",
    "映画",
]


@pytest.fixture(scope="module")
def comparison(sample):
    return tyco.compare({"TyCo": tyco.TyCo(n_groups=4), "biases": "biases"}, sample.ratings, sample.items)


def test_the_report_holds_the_data_the_scores_and_the_groups(comparison, sample, tmp_path):
    page = Page(write_report(comparison, tmp_path / "report.html"))
    assert page.self_contained
    assert page.tags["svg"] == 5
    assert f"{len(sample.ratings):,}" in page.text
    assert all(f"{mae:.4f}" in page.text for mae in comparison["mae"])
    assert all(f"{mae:.3f}" in page.text for mae in comparison.by_activity("item")["mae"])
    assert all(items in page.text for items in comparison.groups["TyCo"]["typical_items"])


def test_without_matplotlib_the_page_keeps_its_tables_and_names_the_extra(comparison, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    page = Page(write_report(comparison, tmp_path / "report.html"))
    assert not page.tags["svg"]
    assert "tyco-recsys[plot]" in page.text
    assert f"{comparison['mae'][0]:.4f}" in page.text


def test_names_titles_and_tags_stay_text(tmp_path):
    ratings = [(user, item, 1 + (user * item) % 5) for user in range(12) for item in range(4)]
    items = {"item": range(4), "title": AWKWARD[:4], "genres": [["<b>x</b>"], ["<b>x</b>"], ["y"], ["y"]]}
    models = dict.fromkeys(AWKWARD[4:], "biases") | {AWKWARD[0]: tyco.TyCo(n_groups=2)}
    page = Page(
        write_report(tyco.compare(models, ratings, items), tmp_path / "r.html", title="</title><img src=x>")
    )
    assert page.self_contained
    assert not page.tags["b"]
    assert all(text in page.text for text in [*AWKWARD, "</title><img src=x>", "<b>x</b>"])


def test_a_control_character_is_shown_and_not_obeyed(comparison, tmp_path):
    page = Page(write_report(comparison, tmp_path / "r.html", title="left\u202eright"))
    assert "\u202e" not in page.text
    assert "right" in page.text


def test_labels_inside_a_plot_stay_text(tmp_path):
    chart = Chart('"><img src=x>', "x", "y", AWKWARD, {"a": range(len(AWKWARD))}, "bars")
    (tmp_path / "plot.html").write_text(chart.svg(), "utf-8")
    page = Page(tmp_path / "plot.html")
    assert page.self_contained
    assert all(text in page.text for text in AWKWARD)
