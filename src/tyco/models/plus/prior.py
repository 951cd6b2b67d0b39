"""What is expected of a user or item before any rating's value is read.

Which columns a row rated (TyCo's "how often"), how many, and its content predict its prior mean, by ridge
regression. The prior covariance is the spread that this leaves.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Floats, Longs
from tyco.data.rows import Rows
from tyco.groups.spectrum import leading_components
from tyco.models.plus.beliefs import Solution
from tyco.models.plus.content import mapped
from tyco.models.plus.plan import Plan

# Chosen on validation cuts of the training ratings of four data sets, the same for all.
ROW_DAMPING = 0.33  # a row's features are a sum over what it rated, divided by its count to this power
COLUMN_DAMPING = 0.25
CONTENT_PENALTY = 1.0
COUNT_WEIGHT = 0.2
FIRST_VARIANCE = 0.15
STRIDE = 1.8  # the regression and the posteriors chase each other, so each step goes past the optimum
STEADYING_ROWS = 2  # imagined rows that keep the covariance invertible on tiny data
CONTENT_TRUST = 2.0  # the evidence, taken at face value, shrinks content too far


@dataclass(frozen=True, eq=False)
class Prior:
    pull: Floats
    """columns × size: what rating each column adds"""
    per_log_count: Annotated[Floats, "taste"]
    of_content: Floats
    """(dimensions + 1) × size; the last line is the intercept"""
    precision: Annotated[Floats, "taste taste"]

    def mean(self, rated: Rows, vectors: Floats, run: Run) -> Floats:
        """For rows with these ratings and content vectors."""
        counts = np.maximum(rated.counts, 1).astype(np.float32)[:, None]
        frequency = rated.times(self.pull, run, pattern=True) / counts**ROW_DAMPING
        return frequency + np.log(counts) * self.per_log_count + mapped(vectors, self.of_content)


class Regression:
    """A `Prior` while it is being learned. Its design's columns: components, log count, content, constant."""

    def __init__(
        self, rated: Rows, transposed: Rows, vectors: Floats, plan: Plan, run: Run, seed: int
    ) -> None:
        components, size = plan.components, plan.size
        self.active = np.flatnonzero(rated.counts)
        frequency, self._basis = _frequency_features(rated, transposed, components, run, seed)
        log_count = np.log(rated.counts[self.active])
        self._count_centre, self._count_scale = log_count.mean(), COUNT_WEIGHT / max(log_count.std(), 0.5)
        self.design = np.zeros((len(rated), components + vectors.shape[1] + 2), np.float32)
        self.design[:, :components] = frequency
        self.design[self.active, components] = (log_count - self._count_centre) * self._count_scale
        self.design[self.active, components + 1 : -1] = vectors[self.active]
        self.design[self.active, -1] = 1
        self._content = slice(components + 1, self.design.shape[1] - 1)
        self._gram = _products(self.design, self.design)
        self._penalty = np.full(len(self._gram), plan.penalty)
        self._penalty[self._content], self._penalty[-1] = CONTENT_PENALTY, 0.01
        self._inverse = np.linalg.inv(self._gram + np.diag(self._penalty))
        self._coefficients = np.zeros((len(self._gram), size))
        self._steps = 0
        self.mean = np.zeros((len(rated), size), np.float32)
        self.precision = np.eye(size, dtype=np.float32) / np.float32(FIRST_VARIANCE)

    def step(self, solution: Solution) -> None:
        """Refit to the latest posteriors. Unrated rows have zeros for features and mean, so add nothing."""
        mean, size = solution.beliefs.mean, len(self.precision)
        best = self._inverse @ _products(self.design, mean)
        self._coefficients += (STRIDE if self._steps else 1) * (best - self._coefficients)
        self.mean = self.design @ self._coefficients.astype(np.float32)
        gaps = mean - self.mean
        scatter = _products(gaps, gaps) + solution.covariance()
        scatter += self._coefficients.T @ (self._penalty[:, None] * self._coefficients)
        scatter.flat[:: size + 1] += STEADYING_ROWS * FIRST_VARIANCE / 3
        self.precision = np.linalg.inv(scatter / (len(self.active) + STEADYING_ROWS)).astype(np.float32)
        self._steps += 1
        if self._steps % 4 == 0 and self._content.stop > self._content.start:
            self._weigh_content()

    def _weigh_content(self) -> None:
        """MacKay's evidence update of the content's penalty, so that content which explains nothing fades."""
        coefficients = self._coefficients[self._content]
        determined = (1 - self._penalty * self._inverse.diagonal())[self._content].sum()
        energy = np.sum(coefficients @ self.precision * coefficients) / len(self.precision)
        self._penalty[self._content] = np.clip(determined / max(CONTENT_TRUST * energy, 1e-9), 0.1, 100)
        self._inverse = np.linalg.inv(self._gram + np.diag(self._penalty))

    def prior(self) -> Prior:
        components = self._basis.shape[1]
        per_log_count = self._coefficients[components] * self._count_scale
        of_content = self._coefficients[components + 1 :].copy()
        of_content[-1] -= self._count_centre * per_log_count
        pull = self._basis @ self._coefficients[:components].astype(np.float32)
        return Prior(pull, per_log_count.astype(np.float32), of_content.astype(np.float32), self.precision)


def _frequency_features(
    rated: Rows, transposed: Rows, size: int, run: Run, seed: int
) -> tuple[Floats, Floats]:
    """Each row's features, and the basis whose sum over the row's entries, damped by their count, gives them."""
    if size == 0:
        return np.zeros((len(rated), 0), np.float32), np.zeros((len(transposed), 0), np.float32)
    counts: Longs = np.maximum(rated.counts, 1)
    column_weight = np.maximum(transposed.counts, 1) ** -COLUMN_DAMPING
    column_weight /= np.sqrt(np.average(column_weight**2, weights=transposed.counts))
    left, strength, right = leading_components(
        rated, transposed, size, run, seed, row_weight=counts**-0.5, column_weight=column_weight
    )
    usual, power = rated.counts.sum() / np.count_nonzero(rated.counts), 0.5 - ROW_DAMPING
    left *= strength
    left *= ((counts / usual) ** power).astype(np.float32)[:, None]
    return left, right * (column_weight / usual**power).astype(np.float32)[:, None]


def _products(left: Floats, right: Floats) -> Doubles:
    """leftᵀ · right, in blocks short enough for single precision."""
    total, block = np.zeros((left.shape[1], right.shape[1])), 4096
    for start in range(0, len(left), block):
        total += left[start : start + block].T @ right[start : start + block]
    return total
