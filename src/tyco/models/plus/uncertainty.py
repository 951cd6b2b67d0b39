"""The distribution of a rating around its prediction: a width for each pair, and one shape for all.

Both are learned on held-out training ratings, so nothing is assumed of the scale or of the errors' tails.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from tyco.arrays import Doubles, Floats
from tyco.data.rows import Rows
from tyco.data.scale import MOST_LEVELS, Scale
from tyco.models.contract.records import Queries
from tyco.models.plus.taste import Taste

CHANCES = np.concatenate([[0.0002, 0.001, 0.003], np.linspace(0.01, 0.99, 99), [0.997, 0.999, 0.9998]])
LOW, MEDIAN, HIGH = np.searchsorted(CHANCES, np.array([0.1, 0.5, 0.9]) - 1e-9)
# What is believed before the held-out ratings speak, for each of `clues`.
EXPECTED = np.array([0, 1, 1, 1, 0, 0, 0.1, 0.1])
LEEWAY = np.array([1, 0.3, 0.3, 0.3, 0.3, 0.2, 0.3, 0.3])
NEWCOMER_CLUES = (6, 7)
GAUSSIAN_RATINGS = 50  # the normal shape counts for this many held-out ratings


def clues(taste: Taste, rated: Rows, by_item: Rows, pairs: Queries, value: Doubles) -> Doubles:
    """pairs × 8: what the log of the variance is linear in. `value` is the prediction in standard units."""
    user, item, _ = pairs
    users, items = taste.users.beliefs.take(user), taste.items.beliefs.take(item)
    users.mean[:, 0] = items.mean[:, 0] = 1
    doubt = users.variance * (np.square(items.mean) + items.variance) + items.variance * np.square(users.mean)
    noise = 1 / (users.precision * items.precision)
    level = taste.users.noise.level
    logs = np.log([users.precision * level, items.precision, 1 + doubt.sum(axis=1) / noise])
    bounded = np.clip(value, -2.5, 2.5)
    unrated = (user < 0) | (rated.counts[user] == 0), (item < 0) | (by_item.counts[item] == 0)
    return np.column_stack([np.ones(len(value)), *-logs[:2], logs[2], bounded, np.square(bounded), *unrated])


@dataclass(frozen=True, eq=False)
class Uncertainty:
    weights: Annotated[Doubles, "clue"]
    shape: Annotated[Doubles, "chance"]
    """The quantiles of error / width at `CHANCES`."""
    levels: Annotated[Doubles, "level"]
    """The values that ratings take, ascending; none if they are continuous."""

    @classmethod
    def fit(cls, clues: Doubles, errors: Doubles, noise: float, ratings: Floats) -> "Uncertainty":
        """`errors` are in the ratings' units, as is `noise`, the variance to expect."""
        from statistics import NormalDist  # only a fit needs it, and loading a model must be quick

        expected = EXPECTED.copy()
        expected[0] = np.log(noise)
        weights, stiffness = expected.copy(), np.diag(LEEWAY**-2)
        scoring = np.linalg.inv(clues.T @ clues / 2 + stiffness)
        for _ in range(6):  # Fisher scoring of a normal likelihood
            surprise = np.minimum(np.square(errors) / np.exp(clues @ weights), 25)
            weights += scoring @ (clues.T @ (surprise - 1) / 2 - stiffness @ (weights - expected))
        shape = np.array([NormalDist().inv_cdf(chance) for chance in CHANCES])
        if len(errors):
            seen = np.quantile(errors / np.exp(clues @ weights / 2), CHANCES)
            shape += (seen - shape) * len(errors) / (len(errors) + GAUSSIAN_RATINGS)
        middle, reach = (shape[HIGH] + shape[LOW]) / 2, max((shape[HIGH] - shape[LOW]) / 2, 1e-9)
        # Newcomers' errors have a flatter shape, so their width is set by what it holds.
        for flag in NEWCOMER_CLUES:
            if count := np.count_nonzero(theirs := clues[:, flag] > 0):
                away = np.abs(errors[theirs] / np.exp(clues[theirs] @ weights / 2) - middle) / reach
                stretch = np.clip(np.quantile(away, CHANCES[HIGH] - CHANCES[LOW]), 0.5, 2)
                weights[flag] += 2 * np.log(stretch) * count / (count + GAUSSIAN_RATINGS)
        levels = np.unique(ratings[:: 1 + len(ratings) // 1_000_000])
        levels = levels[: 0 if len(levels) > MOST_LEVELS else None]
        return cls(weights, shape, levels.astype(str).astype(np.float64))  # by text, so that 0.1 stays 0.1

    def columns(self, clues: Doubles, prediction: Doubles, scale: Scale) -> dict[str, Doubles]:
        width = np.exp(np.einsum("qc,c->q", clues, self.weights) / 2)
        low, median, high = (
            np.clip(prediction + width * self.shape[place], scale.low, scale.high)
            for place in (LOW, MEDIAN, HIGH)
        )
        return {
            "low": np.minimum(low, prediction),
            "high": np.maximum(high, prediction),
            "median": self._nearest(median),
            "big_error_chance": self._big_error_chance(prediction, width, scale),
        }

    def _big_error_chance(self, prediction: Doubles, width: Doubles, scale: Scale) -> Doubles:
        """That the rating is half the scale or more from the prediction, rounded to a level."""
        rounded, reach = self._nearest(prediction), scale.span / 2 * (1 - 1e-6)
        below, above = rounded - reach, rounded + reach
        if len(self.levels):  # a level owns the stretch up to halfway to the next
            edges = np.concatenate([[-np.inf], (self.levels[1:] + self.levels[:-1]) / 2, [np.inf]])
            below, above = (edges[np.searchsorted(self.levels, end)] for end in (below, above))
        too_low = np.interp((below - prediction) / width, self.shape, CHANCES) * (below >= scale.low)
        too_high = (1 - np.interp((above - prediction) / width, self.shape, CHANCES)) * (above <= scale.high)
        return too_low + too_high

    def _nearest(self, values: Doubles) -> Doubles:
        if not len(self.levels):
            return values
        return self.levels[np.searchsorted((self.levels[1:] + self.levels[:-1]) / 2, values)]

    def check(self) -> None:
        if len(self.weights) != len(EXPECTED) or len(self.shape) != len(CHANCES):
            raise ValueError("its error distribution is inconsistent")
