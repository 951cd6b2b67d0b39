"""What `compare` returns: tables for code, and a printout for people."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tyco.arrays import Doubles, Flags
from tyco.data.ratings import Ratings
from tyco.data.rows import tally
from tyco.data.table import Table
from tyco.data.texts import printable
from tyco.evaluate import metrics
from tyco.evaluate.entrants import MOST_RANKED_PAIRS
from tyco.evaluate.grid import MISSING, Cell, Grid, figure
from tyco.evaluate.metrics import Levels, Measure
from tyco.evaluate.scores import MOST_RANKED_USERS, Scores, Trial
from tyco.models.contract.options import one_of

SHOWN = {
    "mae": ("MAE", ".4f"),
    "rmse": ("RMSE", ".4f"),
    "mae_whole": ("whole-star MAE", ".4f"),
    "mae_whole_covered": ("whole-star MAE over covered pairs", ".4f"),
    "coverage": ("coverage", ".1%"),
    "big_errors": ("big errors", ".1%"),
    "precision": ("precision", ".4f"),
    "recall": ("recall", ".4f"),
    "ndcg": ("NDCG", ".4f"),
    "fit_seconds": ("fit s", ".3f"),
    "predict_seconds": ("predict s", ".3f"),
}
"""Each metric's heading and number format."""


def table_of(rows: Iterable[dict[str, Any]], columns: Iterable[str] = ()) -> Table:
    """A table of rows that share their keys. `columns` names them in case there are no rows."""
    listed = list(rows)
    return Table(
        {name: _column([row[name] for row in listed]) for name in (listed[0] if listed else columns)}
    )


def _column(values: list[Any]) -> NDArray[Any]:
    return np.array(values, object if any(isinstance(value, str) for value in values) else None)


def spread(values: list[float]) -> float:
    """The standard deviation over folds, which one fold does not have."""
    return float(np.std(values, ddof=1)) if len(values) > 1 else math.nan


@dataclass(frozen=True)
class FoldFacts:
    """What is true of a fold whatever the model."""

    train: int
    test: int
    unknown: int  # test ratings whose user or item has no training rating
    tested_users: Flags
    ranked_users: Flags

    @classmethod
    def of(cls, trial: Trial, k: int) -> "FoldFacts":
        test, counts = trial.test, trial.training_counts
        unknown = int(((counts["user"] == 0) | (counts["item"] == 0)).sum())
        ranked = trial.ranked_users if k else test.user[:0]
        tested_users, ranked_users = (tally(users, len(test.users)) > 0 for users in (test.user, ranked))
        return cls(len(trial.train), len(test), unknown, tested_users, ranked_users)


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """Print it, or take a table from it. `result["rmse"]` is that column of `summary()`."""

    ratings: Ratings
    levels: Levels
    protocol: str
    k: int
    facts: list[FoldFacts]
    scores: dict[str, list[Scores]]
    groups: dict[str, Table]

    @property
    def best(self) -> str:
        """The name of the model with the lowest MAE."""
        return min(self.scores, key=lambda name: self._measure(name, "mae").value)

    def summary(self) -> Table:
        """One row a model: each metric's mean over the folds, and in `*_sd` its standard deviation."""
        rows = []
        for name, scores in self.scores.items():
            folds = {metric: [s.values()[metric] for s in scores] for metric in scores[0].values()}
            means = {metric: float(np.mean(values)) for metric, values in folds.items()}
            rows.append({"model": name} | means | {f"{m}_sd": spread(values) for m, values in folds.items()})
        return table_of(rows)

    def folds(self) -> Table:
        """One row for each model and fold."""
        return table_of(
            {
                "model": name,
                "fold": number,
                "train": facts.train,
                "test": facts.test,
                "unknown": facts.unknown,
            }
            | result.values()
            for name, scores in self.scores.items()
            for number, (facts, result) in enumerate(zip(self.facts, scores, strict=True), 1)
        )

    def differences(self, metric: str = "mae") -> Table:
        """For each two models, `model` minus `other`, and the ends of its paired 95% interval."""
        one_of("metric", metric, tuple(self._metrics))
        columns = ("model", "other", "difference", "low", "high")
        rows = [(*names, *self._interval(*names, metric)) for names in combinations(self.scores, 2)]
        return table_of((dict(zip(columns, row, strict=True)) for row in rows), columns)

    def histogram(self) -> Table:
        """The share of rounded predictions that are off by 0 to 4 stars, or quarters of another scale."""
        return table_of(
            {"model": name, "stars": stars, "share": share}
            for name, scores in self.scores.items()
            for stars, share in enumerate(np.mean([result.histogram for result in scores], axis=0))
        )

    def by_activity(self, side: str = "user") -> Table:
        """Errors by how many training ratings the "user" or the "item" had."""
        one_of("side", side, ("user", "item"))
        return table_of(
            {
                "model": name,
                "ratings": band,
                "tested": int(n),
                "mae": absolute / n,
                "rmse": (squared / n) ** 0.5,
            }
            for name, scores in self.scores.items()
            for band, (n, absolute, squared) in zip(
                metrics.ACTIVITY_NAMES, np.sum([s.by_activity[side] for s in scores], axis=0).T, strict=True
            )
            if n
        )

    def to_dict(self) -> dict[str, Any]:
        """Every table as plain rows, with None for NaN, as JSON needs."""
        tables = {"summary": self.summary(), "folds": self.folds(), "histogram": self.histogram()}
        tables |= {f"by_{side}_activity": self.by_activity(side) for side in ("user", "item")}
        plain = {name: _plain(table) for name, table in tables.items()}
        differences = {metric: _plain(self.differences(metric)) for metric in self._metrics}
        return {
            "protocol": self.protocol,
            "k": self.k,
            "best": self.best,
            **plain,
            "differences": differences,
        }

    def to_pandas(self) -> Any:
        return self.summary().to_pandas()

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.summary()[column]

    def __repr__(self) -> str:
        notes = "\n".join(printable(note) for note in self.notes())
        return "\n\n".join(filter(None, [self.headline(), *map(str, self.grids()), notes]))

    def headline(self) -> str:
        train, test = (round(np.mean([getattr(f, part) for f in self.facts])) for part in ("train", "test"))
        folds = f", mean ± sd of {len(self.facts)} folds" if len(self.facts) > 1 else ""
        return f"Trained on {train:,} ratings, tested on {test:,} ({self.protocol}{folds})."

    def grids(self) -> list[Grid]:
        errors = ["mae", "rmse", "mae_whole", "coverage", "big_errors", "fit_seconds", "predict_seconds"]
        grids = [self._grid("Predicted ratings", errors), self._histogram_grid()]
        if self.k:
            liked = f"{self.levels.first_from(self.ratings.scale.liked):.4g}"
            title = f"Top {self.k} lists (relevant: a test rating of {liked} or more)"
            grids.append(self._grid(title, list(metrics.RANKING_METRICS)))
        return grids if len(self.scores) == 1 else [*grids, self._differences_grid()]

    def error_shares(self) -> tuple[list[str], dict[str, Doubles]]:
        """The histogram's bands in the ratings' own units, and each model's share in them."""
        bands, shares = self.levels.bands(), self.histogram()["share"].reshape(len(self.scores), -1)
        shown = [place for place, band in enumerate(bands) if band or shares[:, place].any()]
        return [bands[place] for place in shown], dict(zip(self.scores, shares[:, shown], strict=True))

    def notes(self) -> list[str]:
        """What a reader needs so as not to misread the figures."""
        notes = []
        if unknown := sum(facts.unknown for facts in self.facts):
            notes.append(
                f"{unknown:,} of {sum(facts.test for facts in self.facts):,} test ratings have a user "
                "or item with no training rating. They count in every error."
            )
        if not self.k:
            return notes
        ranked = [int(facts.ranked_users.sum()) for facts in self.facts]
        if max(ranked) == MOST_RANKED_USERS:
            notes.append(f"Lists were scored for a sample of {MOST_RANKED_USERS:,} users.")
        if not min(ranked):
            return [*notes, "A fold has no liked test rating, so lists were not scored."]
        return notes + [
            f"{name} has no recommend(users, n), and ranking needs over {MOST_RANKED_PAIRS:,} predictions."
            for name in self.scores
            if math.isnan(self._measure(name, "ndcg").value)
        ]

    @property
    def _metrics(self) -> tuple[str, ...]:
        return metrics.ERROR_METRICS + (metrics.RANKING_METRICS if self.k else ())

    def _measure(self, name: str, metric: str) -> Measure:
        values, pulls = zip(*(result.measures[metric] for result in self.scores[name]), strict=True)
        return Measure(float(np.mean(values)), np.mean(pulls, axis=0))

    def _interval(self, first: str, second: str, metric: str) -> tuple[float, float, float]:
        ranking = metric in metrics.RANKING_METRICS
        users = np.any(
            [facts.ranked_users if ranking else facts.tested_users for facts in self.facts], axis=0
        )
        return metrics.paired_interval(
            self._measure(first, metric), self._measure(second, metric), users.sum()
        )

    def _grid(self, title: str, shown: list[str]) -> Grid:
        summary = self.summary()
        columns = []
        for metric in shown:
            style, means = SHOWN[metric][1], summary[metric]
            best = (np.fmax if metric in metrics.HIGHER_IS_BETTER else np.fmin).reduce(means)
            contested = len(means) > 1 and metric != "coverage" and not metric.endswith("seconds")
            with_spread = len(self.facts) > 1 and metric in ("mae", "rmse", *metrics.RANKING_METRICS)
            asides = [f"±{figure(sd)}" if with_spread else "" for sd in summary[f"{metric}_sd"]]
            cells = zip(means, asides, strict=True)
            columns.append([Cell(figure(mean, style), sd, contested and mean == best) for mean, sd in cells])
        header = ["model", *(SHOWN[metric][0] for metric in shown)]
        return Grid(title, header, list(zip(self.scores, *columns, strict=True)))

    def _histogram_grid(self) -> Grid:
        bands, shares = self.error_shares()
        rows = [[name, *(f"{share:.1%}" for share in row)] for name, row in shares.items()]
        return Grid("Rounded predictions, by how far they are off", ["model", *bands], rows)

    def _differences_grid(self) -> Grid:
        best, shown = self.best, ["mae", "rmse", *(["ndcg"] if self.k else [])]
        rows: list[list[Cell | str]] = [
            [name, *(_interval_cell(*self._interval(name, best, metric)) for metric in shown)]
            for name in self.scores
            if name != best
        ]
        title = f"Each model minus {best}, with paired 95% intervals"
        note = "Where an interval holds 0, these test ratings do not tell the two models apart."
        return Grid(title, ["model", *(SHOWN[metric][0] for metric in shown)], rows, note)


def _interval_cell(difference: float, low: float, high: float) -> Cell:
    if math.isnan(difference):
        return Cell(MISSING)
    return Cell(f"{difference:+.4f}", f"[{figure(low, '+.4f')}, {figure(high, '+.4f')}]")


def _plain(table: Table) -> list[dict[str, Any]]:
    return [
        {
            name: None if isinstance(value, float) and math.isnan(value) else value
            for name, value in row.items()
        }
        for row in table.rows()
    ]
