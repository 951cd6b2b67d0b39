"""Errors of predicted ratings, the quality of ranked lists, and how sure a difference in either is."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tyco.arrays import Doubles, Flags, Longs, Numbers
from tyco.data.ratings import Ratings
from tyco.data.rows import Rows
from tyco.data.scale import MOST_LEVELS

STARS = 4  # errors are counted in quarters of the scale, which on 1 to 5 are stars
BIG_ERROR_STARS = 2
MARGIN = 1e-4  # absorbs the rounding of float32 ratings
ACTIVITY_EDGES = (0, 1, 5, 20, 50, 200)
ACTIVITY_NAMES = ("0", "1–4", "5–19", "20–49", "50–199", "200+")

ERROR_METRICS = ("mae", "rmse", "mae_whole", "mae_whole_covered", "coverage", "big_errors")
RANKING_METRICS = ("precision", "recall", "ndcg")
HIGHER_IS_BETTER = frozenset({"coverage", *RANKING_METRICS})


class Measure(NamedTuple):
    """A metric's value, and how far each user's test ratings pull it from where the others put it."""

    value: float
    pulls: Doubles

    @classmethod
    def missing(cls, n_users: int) -> "Measure":
        return cls(np.nan, np.full(n_users, np.nan))

    @classmethod
    def mean(cls, values: NDArray[Any], user: Numbers, n_users: int) -> "Measure":
        if not len(values):
            return cls.missing(n_users)
        mean = float(values.mean(dtype=np.float64))
        return cls(mean, np.bincount(user, values - mean, n_users) / len(values))

    def root(self) -> "Measure":
        root = self.value**0.5
        return Measure(root, self.pulls / (2 * root) if root else self.pulls)


def paired_interval(first: Measure, second: Measure, n_users: int) -> tuple[float, float, float]:
    """`first` minus `second`, then the ends of its 95% interval.

    One user's errors go together, within a fold and across folds, so the `n_users` tested users are
    the independent draws. An interval over ratings, or over overlapping folds, would be too narrow.
    """
    from scipy.special import stdtrit

    difference = first.value - second.value
    if n_users < 2:
        return difference, np.nan, np.nan
    variance = np.square(first.pulls - second.pulls).sum() * n_users / (n_users - 1)
    margin = float(stdtrit(n_users - 1, 0.975) * np.sqrt(variance))
    return difference, difference - margin, difference + margin


@dataclass(frozen=True)
class Levels:
    """The grid that ratings lie on: whole stars, half stars, points out of ten."""

    origin: float
    step: float
    star: float
    continuous: bool = False

    @classmethod
    def of(cls, ratings: Ratings) -> "Levels":
        values, star = np.unique(ratings.rating).astype(np.float64), ratings.scale.span / STARS
        if not 1 < len(values) <= MOST_LEVELS:
            return cls(ratings.scale.low, star, star, continuous=True)
        step = float(np.diff(values).min())
        return cls(float(values[0] % step), step, star)

    def nearest(self, values: Doubles) -> Doubles:
        return self.origin + np.rint((values - self.origin) / self.step) * self.step

    def first_from(self, rating: float) -> float:
        """The lowest rating that can be given at or above this one."""
        steps = math.ceil((rating - self.origin) / self.step - MARGIN)
        return rating if self.continuous else self.origin + steps * self.step

    def bands(self) -> list[str]:
        """The distances that count as 0 to 4 stars, in the ratings' own units. A coarse scale skips some."""
        edges = [self.star * stars for stars in range(STARS + 1)]
        if self.continuous:
            return [f"{low:.3g}–{high:.3g}" for low, high in pairwise(edges)] + [f"{edges[-1]:.3g}"]
        firsts = [math.ceil(edge / self.step - MARGIN) for edge in edges]
        steps = [range(*ends) for ends in pairwise([*firsts, firsts[-1] + 1])]
        ends = [dict.fromkeys(f"{n * self.step:.3g}" for n in (*band[:1], *band[-1:])) for band in steps]
        return ["–".join(band) for band in ends]

    def stars(self, distances: Doubles) -> Longs:
        """How many whole stars each distance holds."""
        return np.minimum(distances / self.star + MARGIN, STARS).astype(np.int64)


def rating_errors(
    test: Ratings, prediction: Doubles, covered: Flags, levels: Levels
) -> tuple[dict[str, Measure], Doubles]:
    """The error metrics, and the share of rounded predictions that are off by 0, 1, 2, 3 and 4 stars."""
    user, n_users = test.user, len(test.users)
    error = np.abs(prediction - test.rating)
    whole = np.abs(levels.nearest(prediction) - test.rating)
    stars = levels.stars(whole)
    measures = {
        "mae": Measure.mean(error, user, n_users),
        "rmse": Measure.mean(error**2, user, n_users).root(),
        "mae_whole": Measure.mean(whole, user, n_users),
        "mae_whole_covered": Measure.mean(whole[covered], user[covered], n_users),
        "coverage": Measure.mean(covered, user, n_users),
        "big_errors": Measure.mean(stars >= BIG_ERROR_STARS, user, n_users),
    }
    return measures, np.bincount(stars, minlength=STARS + 1) / len(stars)


def errors_by_activity(error: Doubles, training_counts: Longs) -> Doubles:
    """For each band of training ratings: the test ratings, and their summed absolute and squared errors."""
    band = np.searchsorted(ACTIVITY_EDGES, training_counts, side="right") - 1
    weights = (None, np.abs(error), error**2)
    return np.array([np.bincount(band, weight, len(ACTIVITY_EDGES)) for weight in weights], np.float64)


def liked_items(test: Ratings) -> Rows:
    """For each user, the test items that they liked: the relevant ones."""
    liked = test.rating >= np.float32(test.scale.liked)
    shape = len(test.users), len(test.items)
    return Rows.from_entries(test.user[liked], test.item[liked], test.rating[liked], shape)


def ranking_quality(
    relevant: Rows, users: Numbers, listed_user: Numbers, listed_item: Numbers, rank: Longs, k: int
) -> dict[str, Measure]:
    """Precision, recall and NDCG at `k`, averaged over `users`, who each have a relevant item.

    The lists are rows of user, item and rank from 1. A short or missing list just has fewer hits.
    """
    n_users = len(relevant)
    known = (listed_user >= 0) & (listed_item >= 0) & (rank <= k)
    user, rank = listed_user[known], rank[known]
    hit = relevant.locate(user, listed_item[known]) >= 0
    wanted = relevant.counts[users]
    hits = np.bincount(user[hit], minlength=n_users)[users]
    gain = np.bincount(user[hit], _discount(rank[hit]), n_users)[users]
    reachable = np.minimum(wanted, k)
    ideal = _discount(np.arange(1, reachable.max(initial=0) + 1)).cumsum()[reachable - 1]
    values = {"precision": hits / k, "recall": hits / wanted, "ndcg": gain / ideal}
    return {name: Measure.mean(value, users, n_users) for name, value in values.items()}


def _discount(rank: Longs) -> Doubles:
    return 1 / np.log2(rank + 1.0)
