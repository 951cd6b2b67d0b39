"""Fit one model on one fold and score it."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tyco._kernels.threads import serial_blas
from tyco.arrays import Doubles, Longs, Numbers
from tyco.data.catalogue import Items, Users
from tyco.data.ids import Ids
from tyco.data.rows import Rows, tally
from tyco.evaluate import metrics
from tyco.evaluate.entrants import Entrant, fresh, isolated
from tyco.evaluate.metrics import Levels, Measure
from tyco.evaluate.splits import Fold

MOST_RANKED_USERS = 20_000  # enough to know NDCG within about 0.004


@dataclass(frozen=True)
class Scores:
    """What one model scored on one fold."""

    measures: dict[str, Measure]
    histogram: Doubles
    by_activity: dict[str, Doubles]
    fit_seconds: float
    predict_seconds: float

    def values(self) -> dict[str, float]:
        values = {name: measure.value for name, measure in self.measures.items()}
        return values | {"fit_seconds": self.fit_seconds, "predict_seconds": self.predict_seconds}


class Trial:
    """One fold, ready for any number of models. They get its training part and its test pairs, no more."""

    def __init__(self, fold: Fold, items: Items | None, users: Users | None, levels: Levels) -> None:
        self.train, self.test = isolated(fold.train), fold.test
        self.items, self.users, self.levels = items, users, levels
        self.training_counts = {
            "user": _counts(self.train.users, self.train.user, self.test.users)[self.test.user],
            "item": _counts(self.train.items, self.train.item, self.test.items)[self.test.item],
        }
        with serial_blas():  # its first use imports SciPy, which is no part of any model's time
            pass

    @cached_property
    def relevant(self) -> Rows:
        return metrics.liked_items(self.test)

    @cached_property
    def ranked_users(self) -> Numbers:
        """The users who liked a test item, or a fixed sample of them where they are very many."""
        users = np.flatnonzero(self.relevant.counts)
        return np.sort(np.random.default_rng(0).permutation(users)[:MOST_RANKED_USERS]).astype(np.int32)

    def fitted(self, model: Any) -> Entrant:
        entrant = Entrant(fresh(model), self.train)
        entrant.fit(self.items, self.users)
        return entrant

    def score(self, model: Any, k: int = 0) -> tuple[Scores, Any]:
        """The scores of a copy of `model`, and that copy. Lists of `k` items are scored unless `k` is 0."""
        pairs = self.test.pairs()
        started = time.perf_counter()
        entrant = self.fitted(model)
        fitted = time.perf_counter()
        prediction, covered = entrant.predict(pairs)
        predicted = time.perf_counter()

        measures, histogram = metrics.rating_errors(self.test, prediction, covered, self.levels)
        error = prediction - self.test.rating
        activity = {side: metrics.errors_by_activity(error, n) for side, n in self.training_counts.items()}
        if k:
            measures |= self._ranking(entrant, k)
        return Scores(measures, histogram, activity, fitted - started, predicted - fitted), entrant.model

    def _ranking(self, entrant: Entrant, k: int) -> dict[str, Measure]:
        lists = entrant.top(self.test, self.ranked_users, k) if len(self.ranked_users) else None
        if lists is None:
            return dict.fromkeys(metrics.RANKING_METRICS, Measure.missing(len(self.test.users)))
        return metrics.ranking_quality(self.relevant, self.ranked_users, *lists, k)


def _counts(known: Ids, rated: Numbers, asked: Ids) -> Longs:
    """The training ratings of each id in `asked`. An unknown id, -1, reads the extra count at the end."""
    return tally(rated, len(known) + 1)[known.renumber(asked)]
