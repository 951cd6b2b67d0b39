"""How much each term counts, learned on held-out training ratings. All values are in standard units."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from tyco.arrays import Doubles, Floats
from tyco.models.plus.neighbours import TIME_SCALES, Sums

SHRINKS = (12.0, 3.0, 50.0)
USER_SHRINK = 10.0
# What is believed before the held-out ratings speak, for: 1, taste, taste², taste³, similar items.
EXPECTED = np.array([0, 0, -0.012, -0.003, 0.8])
# How far from that they may be: on usual data, and where taste has gone astray, as on ratings that are all noise.
LEEWAYS = np.array([[0.008, 0.03, 0.01, 0.008, 0.3], [0.05, 0.5, 0.2, 0.05, 0.5]])
DISBELIEF = (0.0, 8.0)  # -2 × the log of each one's prior odds
TIME_LEEWAY = 0.25
WORTH_ITS_COST = 0.001  # the share of the squared error that TyCo's term must remove, beyond luck, to be run


@dataclass(frozen=True, eq=False)
class Blend:
    bend: tuple[float, ...]
    """A cubic added to taste. Ratings crowd at the ends of a scale, which a linear model cannot know."""
    low: float
    high: float
    """The range of held-out tastes within the scale, past which the cubic is not trusted."""
    item_weight: float
    item_shrink: float
    time_weights: Annotated[Floats, "time_scale"]
    user_weight: float = 0.0

    @classmethod
    def fit(cls, sums: Sums, truth: Doubles, low: float, high: float) -> "Blend":
        taste = sums.taste.astype(np.float64)
        if len(taste):
            low, high = np.clip([taste.min(), taste.max()], low, high).tolist()
        powers = np.vander(np.clip(taste, low, high), 4, increasing=True)
        noise = max(float(np.square(truth - taste).sum()) / max(len(truth), 1), 1e-3)
        fits = []
        for shrink in SHRINKS:
            design = np.column_stack([powers, sums.weighted / (sums.weight + shrink)])
            for leeway, disbelief in zip(LEEWAYS, DISBELIEF, strict=True):
                surprise, weights, errors = _ridge(design, truth - taste, leeway, noise)
                fits.append((surprise + disbelief, shrink, weights, errors))
        _, shrink, weights, errors = min(fits, key=lambda fit: fit[0])
        # Times explain only what the rest leaves, so a pair without one loses nothing.
        time_weights = np.zeros(len(TIME_SCALES))
        if sums.recent is not None:
            time_weights = _non_negative_ridge(sums.recent, errors, noise / TIME_LEEWAY**2)
        bend = tuple(weights[:4].tolist())
        return cls(bend, low, high, max(float(weights[4]), 0.0), shrink, time_weights.astype(np.float32))

    def with_user_term(self, term: NDArray[Any], errors: Doubles) -> "Blend":
        """Weigh TyCo's term by what it explains of `errors`, or leave it at nil."""
        along, energy, squares = float(term @ errors), float(term @ term), float(errors @ errors)
        luck = 12 / max(len(errors), 1)
        pays = along > 0 and along**2 > (WORTH_ITS_COST + luck) * energy * squares
        return replace(self, user_weight=along / energy if pays else 0.0)

    def bent(self, taste: NDArray[Any]) -> Doubles:
        return np.interp(taste, *self._curve)

    @cached_property
    def _curve(self) -> tuple[Doubles, Doubles]:
        """One look-up is quicker than clipping and a cubic, which counts when only ten pairs are asked for."""
        knots = np.linspace(self.low, self.high, 33)
        return knots, np.polyval(self.bend[::-1], knots).astype(np.float64)

    def value(self, sums: Sums) -> Doubles:
        value = (
            sums.taste
            + self.bent(sums.taste)
            + self.item_weight * sums.weighted / (sums.weight + self.item_shrink)
        )
        if sums.recent is not None:
            value += np.einsum("qs,s->q", sums.recent, self.time_weights)
        return value

    def check(self) -> None:
        if len(self.bend) != 4 or len(self.time_weights) != len(TIME_SCALES) or not self.item_shrink > 0:
            raise ValueError("its weights are inconsistent")


def _ridge(design: Doubles, target: Doubles, leeway: Doubles, noise: float) -> tuple[float, Doubles, Doubles]:
    """-2 × the log evidence for this design and leeway, the weights, and the errors that they leave."""
    gaps, scaled = target - design @ EXPECTED, design * leeway
    precision = scaled.T @ scaled / noise + np.eye(len(leeway))
    moves = np.linalg.solve(precision, scaled.T @ gaps / noise)
    errors = gaps - scaled @ moves
    surprise = errors @ errors / noise + moves @ moves + np.linalg.slogdet(precision)[1]
    return float(surprise), EXPECTED + leeway * moves, errors


def _non_negative_ridge(design: Floats, target: Doubles, penalty: float) -> Doubles:
    """Drops the most negative weight until none is left."""
    columns = design.astype(np.float64)
    gram, pull = columns.T @ columns + penalty * np.eye(design.shape[1]), columns.T @ target
    weights, active = np.zeros(len(pull)), np.arange(len(pull))
    while len(active):
        trial = np.linalg.solve(gram[np.ix_(active, active)], pull[active])
        if trial.min() >= 0:
            weights[active] = trial
            break
        active = np.delete(active, trial.argmin())
    return weights
