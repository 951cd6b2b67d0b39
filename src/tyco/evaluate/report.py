"""One self-contained HTML page about a comparison."""

import os
from pathlib import Path

import numpy as np

from tyco.data.ratings import Ratings
from tyco.data.rows import tally
from tyco.evaluate import metrics
from tyco.evaluate.grid import Grid, figure
from tyco.evaluate.page import write_page
from tyco.evaluate.plots import Chart
from tyco.evaluate.results import Comparison

MOST_BARS = 21


def write_report(comparison: Comparison, path: str | os.PathLike[str], *, title: str | None = None) -> Path:
    """Write the data at a glance, the models' scores, errors by activity, and the groups.

    Without matplotlib (the `plot` extra) the page has every table and no plots, and says so.
    """
    ratings = comparison.ratings
    return write_page(
        "report.html",
        Path(path),
        title=title or "Model comparison",
        comparison=comparison,
        verdict=_verdict(comparison),
        facts=_facts(ratings),
        data_panels=[_values_panel(ratings), _tails_panel(ratings)],
        histogram=Chart("Errors", "off by", "test ratings", *comparison.error_shares(), "bars", "percent"),
        activity_panels=[_activity_panel(comparison, side) for side in ("user", "item")],
        groups=[
            Grid(
                f"{name}: {len(groups)} groups"
                + (", from the first fold" if len(comparison.facts) > 1 else ""),
                ["group", "most typical items"],
                list(zip(groups["name"], groups["typical_items"], strict=True)),
                labels=2,
            )
            for name, groups in comparison.groups.items()
        ],
    )


def _verdict(comparison: Comparison) -> str:
    best, errors = comparison.best, comparison["mae"]
    if len(errors) == 1:
        return f"{best} is off by {errors[0]:.3f} on average."
    close = [
        row["other"] if row["model"] == best else row["model"]
        for row in comparison.differences("mae").rows()
        if best in (row["model"], row["other"]) and not (row["low"] > 0 or row["high"] < 0)
    ]
    margin = (
        f"These test ratings do not tell it from {', '.join(close)}."
        if close
        else "Its lead is beyond chance."
    )
    return f"{best} has the lowest MAE: it is off by {errors.min():.3f} on average. {margin}"


def _facts(ratings: Ratings) -> dict[str, str]:
    users, items = (np.count_nonzero(counts) for counts in _counts(ratings).values())
    facts = {
        "ratings": f"{len(ratings):,}",
        "users": f"{users:,}",
        "items": f"{items:,}",
        "cells rated": f"{100 * len(ratings) / (users * items):.3g}%",
        "scale": f"{ratings.scale.low:g} to {ratings.scale.high:g}",
        "mean rating": f"{ratings.rating.mean(dtype=np.float64):.2f}",
    }
    if ratings.time is not None:
        span = np.fmax.reduce(ratings.time) - np.fmin.reduce(ratings.time)
        facts["days covered"] = figure(span / 86_400, ",.0f")
    return facts


def _counts(ratings: Ratings) -> dict[str, np.ndarray]:
    return {
        "users": tally(ratings.user, len(ratings.users)),
        "items": tally(ratings.item, len(ratings.items)),
    }


def _values_panel(ratings: Ratings) -> tuple[Chart, Grid]:
    values, counts = np.unique(ratings.rating, return_counts=True)
    if len(values) > MOST_BARS:
        counts, edges = np.histogram(ratings.rating, 10)
        values = (edges[:-1] + edges[1:]) / 2
    labels, shares = [f"{value:.4g}" for value in values], {"share": list(counts / len(ratings))}
    return _panel(Chart("The ratings given", "rating", "share of ratings", labels, shares, "bars", "percent"))


def _tails_panel(ratings: Ratings) -> tuple[Chart, Grid]:
    edges = [*metrics.ACTIVITY_EDGES[1:], np.inf]
    shares = {
        side: list(np.histogram(n, edges)[0] / np.count_nonzero(n)) for side, n in _counts(ratings).items()
    }
    title = "How many ratings each user and item has"
    return _panel(Chart(title, "ratings", "share", metrics.ACTIVITY_NAMES[1:], shares, "bars", "percent"))


def _activity_panel(comparison: Comparison, side: str) -> tuple[Chart, Grid]:
    table, names = comparison.by_activity(side), list(comparison.scores)
    bands, tested = (table[column].reshape(len(names), -1)[0] for column in ("ratings", "tested"))
    errors = dict(zip(names, table["mae"].reshape(len(names), -1), strict=True))
    chart = Chart(f"MAE by the {side}'s training ratings", "training ratings", "MAE", list(bands), errors)
    return _panel(chart, ["test ratings", *(f"{count:,}" for count in tested)])


def _panel(chart: Chart, *more_rows: list[str]) -> tuple[Chart, Grid]:
    style = ".1%" if chart.y_style == "percent" else ".3f"
    rows = [[name, *(figure(value, style) for value in values)] for name, values in chart.series.items()]
    return chart, Grid(chart.title, [chart.x_label, *map(str, chart.x)], [*rows, *more_rows])
