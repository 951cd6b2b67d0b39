"""The tables and figures of Cai et al., "Typicality-Based Collaborative Filtering Recommendation" (2014)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tyco import baselines
from tyco.evaluate.reproduce import published
from tyco.evaluate.reproduce.lab import Lab, SkippedError, Source
from tyco.evaluate.reproduce.panels import Panel
from tyco.evaluate.reproduce.published import GIVEN, GROUP_COUNTS, RATIOS, SPARSE_RATIOS
from tyco.models.tyco import TyCo

WHOLE = "mae_whole_covered"  # the reading under which the paper's figures can be matched
METRICS = {
    WHOLE: ("MAE on whole stars, over covered pairs", "whole-star MAE"),
    "mae": ("MAE unrounded, over all test ratings", "raw MAE"),
    "rmse": ("RMSE unrounded, over all test ratings", "raw RMSE"),
    "coverage": ("Coverage", "coverage"),
    "seconds": ("Time to fit and predict", "seconds"),
}
CLASSICS = ("UserCF", "ItemCF", "EMDP", "ContentBased", "NaiveHybrid")
STATE_OF_THE_ART = ("SCBPCC", "WLR", "CBT", "SVDpp")
FIXED_GAMMA = "TyCo, γ = 0.6"
TENTHS = tuple(step / 10 for step in range(1, 10))
GAMMAS = (*TENTHS, 0.95)  # one past the paper's, as our best γ lie higher
LEAST_COVERAGE = 0.02  # the error on a handful of pairs is noise


def _baselines(*names: str) -> dict[str, Any]:
    return {name: getattr(baselines, name)() for name in names}


def _field(lab: Lab) -> dict[str, Any]:
    return {"TyCo": TyCo(), FIXED_GAMMA: TyCo(gamma=0.6), **_baselines(*CLASSICS), **lab.newcomers}


def _by_ratio(
    lab: Lab,
    models: Mapping[str, Any],
    metric: str,
    paper: Mapping[str, Sequence[float]] | None = None,
    ratios: Sequence[float] = RATIOS,
    source: Source = "main",
) -> Panel:
    title, y_label = METRICS[metric]
    series = {name: lab.over_splits(model, metric, source) for name, model in models.items()}
    panel = Panel(title, "train ratio", y_label, ratios, series, paper or {})
    return replace(
        panel, y_style="percent" if metric == "coverage" else "log" if metric == "seconds" else "plain"
    )


def _by_group_count() -> dict[str, Any]:
    return {f"n = {count}": TyCo(n_groups=count) for count in GROUP_COUNTS}


def table_1(lab: Lab) -> list[Panel]:
    def gamma(count: int, seed: int) -> float:
        return lab.scores(TyCo(n_groups=count), 0.9, seed)["gamma"]

    note = "Ours is chosen on training ratings, at train ratio 0.9. The paper reports the best that it found."
    return [
        _by_ratio(lab, _by_group_count(), WHOLE, {"n = 20": published.MAE["TyCo"]}),
        _by_ratio(lab, _by_group_count(), "mae"),
        Panel(
            "The γ chosen",
            "groups",
            "γ",
            GROUP_COUNTS,
            {"TyCo": gamma},
            {"TyCo": published.BEST_GAMMA},
            note=note,
            decimals=2,
        ),
    ]


def table_2(lab: Lab) -> list[Panel]:
    return [_by_ratio(lab, _by_group_count(), "coverage", {"n = 20": published.COVERAGE["TyCo"]})]


def figure_4(lab: Lab) -> list[Panel]:
    note = (
        "The paper's values for the baselines are worked back from its stated gains, so they are approximate."
    )
    models = _field(lab) | _baselines("ItemMean")
    return [replace(_by_ratio(lab, models, WHOLE, published.MAE), note=note), _by_ratio(lab, models, "mae")]


def figure_5(lab: Lab) -> list[Panel]:
    note = "For user and item CF it gives only round figures."
    return [replace(_by_ratio(lab, _field(lab), "coverage", published.COVERAGE), note=note)]


def table_3(lab: Lab) -> list[Panel]:
    def gain(model: Any, metric: str, ratio: float, seed: int) -> float:
        ours, theirs = (lab.scores(one, ratio, seed)[metric] for one in (TyCo(), model))
        lead, base = (ours - theirs, ours) if metric == "coverage" else (theirs - ours, theirs)
        return lead / base if base else math.nan

    models = _baselines("ItemCF", "UserCF", "EMDP", "Random")
    sides = [
        (WHOLE, published.MAE_GAIN, "TyCo's gain in whole-star MAE", "As a share of the other model's MAE."),
        ("coverage", published.COVERAGE_GAIN, "TyCo's gain in coverage", "As a share of TyCo's coverage."),
    ]
    panels = []
    for metric, paper, title, note in sides:
        series = {name: partial(gain, model, metric) for name, model in models.items()}
        panels.append(
            Panel(title, "train ratio", "gain", SPARSE_RATIOS, series, paper, "bars", "percent", note)
        )
    return panels


def figure_6(lab: Lab) -> list[Panel]:
    def share(model: Any, stars: str, seed: int) -> float:
        return lab.scores(model, 0.9, seed)[f"off_by_{stars}" if stars.isdigit() else "big_errors"]

    series = {name: partial(share, model) for name, model in _field(lab).items()}
    title, x = "Rounded predictions at train ratio 0.9", ["0", "1", "2", "3", "4", "2 or more"]
    return [Panel(title, "stars off", "test ratings", x, series, published.ERROR_SHARES, "bars", "percent")]


def figure_7(lab: Lab) -> list[Panel]:
    note = "On the machine that wrote this page. TyCo's time includes finding its groups and choosing γ."
    return [replace(_by_ratio(lab, _field(lab), "seconds"), note=note, decimals=3)]


def figure_8(lab: Lab) -> list[Panel]:
    models = {similarity: TyCo(similarity=similarity) for similarity in published.MAE_BY_SIMILARITY}
    return [_by_ratio(lab, models, WHOLE, published.MAE_BY_SIMILARITY), _by_ratio(lab, models, "mae")]


def figure_9(lab: Lab) -> list[Panel]:
    def value(count: int, metric: str, ratio: float, gamma: float, seed: int) -> float:
        scores = lab.scores(TyCo(n_groups=count, gamma=gamma), ratio, seed)
        return math.nan if metric == WHOLE and scores["coverage"] < LEAST_COVERAGE else scores[metric]

    note = f"Left out where a split has under {LEAST_COVERAGE:.0%} of its test ratings covered."
    return [
        Panel(
            f"{count} groups: {METRICS[metric][1]}",
            "γ",
            METRICS[metric][1],
            GAMMAS,
            {f"ratio {ratio}": partial(value, count, metric, ratio) for ratio in RATIOS},
            y_style="percent" if metric == "coverage" else "plain",
            note=note if metric == WHOLE else "",
        )
        for count in (10, 20, 30)
        for metric in (WHOLE, "coverage")
    ]


def table_4(lab: Lab) -> list[Panel]:
    def value(model: Any, metric: str, known: int, given: int, seed: int) -> float:
        return lab.scores(model, f"given-{given}-of-{known}", seed)[metric]

    cbt, note = _transferring(lab)
    models = {"TyCo": TyCo(), **_baselines(*STATE_OF_THE_ART), "CBT": cbt, **lab.newcomers}
    return [
        Panel(
            f"ML{known}: {METRICS[metric][0]}",
            "ratings given",
            METRICS[metric][1],
            GIVEN,
            {name: partial(value, model, metric, known) for name, model in models.items()},
            paper if metric == "mae" else {},
            note=note if metric == "mae" else "",
        )
        for known, paper in published.GIVEN_MAE.items()
        for metric in ("mae", WHOLE)
    ]


def _transferring(lab: Lab) -> tuple[Any, str]:
    """CBT's paper takes its codebook from EachMovie, which is retired."""
    own = baselines.CBT(), "CBT's codebook comes from a dense block of the training ratings."
    if lab.main.name != "ml-100k":
        return own
    try:
        return baselines.CBT().transfer_from(lab.stand_in.ratings), "CBT's codebook comes from MovieLens 1M."
    except SkippedError:
        return own


def _against_svdpp(lab: Lab) -> dict[str, Any]:
    return {"TyCo": TyCo(), **_baselines("SVDpp"), **lab.newcomers}


def figure_10a(lab: Lab) -> list[Panel]:
    return [_by_ratio(lab, _against_svdpp(lab), metric, ratios=TENTHS) for metric in (WHOLE, "mae")]


def figure_10b(lab: Lab) -> list[Panel]:
    where = "Netflix" if lab.netflix else "MovieLens 1M in place of Netflix"
    panels = [
        _by_ratio(lab, _against_svdpp(lab), metric, ratios=TENTHS, source="large")
        for metric in (WHOLE, "mae", "rmse")
    ]
    return [replace(panel, title=f"{where}: {panel.title}") for panel in panels]
