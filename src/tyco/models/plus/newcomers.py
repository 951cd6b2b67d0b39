"""Beliefs about a user or item with no ratings.

The prior would read "no ratings" as "obscure", which is right for an item that nobody happened to rate and wrong
for one released today. So newcomers get their own regression on content alone, fitted to a mix of the two kinds.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from tyco.arrays import Floats, Longs
from tyco.models.plus.beliefs import Beliefs
from tyco.models.plus.content import mapped

NEW_SHARE = 0.015  # of future ratings, the share assumed to be of rows that did not exist yet
PENALTY = 3.0


@dataclass(frozen=True, eq=False)
class Newcomers:
    of_content: Floats
    """(dimensions + 1) × size; the last line is the intercept"""
    usual_vector: Floats
    variance: Annotated[Floats, "taste"]
    precision: float

    @classmethod
    def fit(cls, beliefs: Beliefs, counts: Longs, vectors: Floats) -> "Newcomers":
        # Good-Turing: rows never rated will draw about as many ratings as those rated once have.
        once = (counts == 1) / counts.sum()
        weight = (NEW_SHARE * counts / counts.sum() + once).astype(np.float32)
        weight /= weight.sum()
        usual, usual_vector = weight @ beliefs.mean, weight @ vectors
        centred = vectors - usual_vector
        weighted = centred * weight[:, None]
        effective_rows = 1 / np.square(weight).sum()
        penalty = PENALTY / effective_rows * np.eye(vectors.shape[1])
        slopes = np.linalg.solve(weighted.T @ centred + penalty, weighted.T @ beliefs.mean)
        of_content = np.vstack([slopes, usual - usual_vector @ slopes]).astype(np.float32)
        variance = weight @ (np.square(beliefs.mean - usual - centred @ of_content[:-1]) + beliefs.variance)
        return cls(of_content, usual_vector, variance, float(1 / (weight @ (1 / beliefs.precision))))

    def beliefs(self, vectors: Floats) -> Beliefs:
        """For newcomers with these content vectors."""
        mean = mapped(vectors, self.of_content)
        precision = np.full(len(mean), self.precision, np.float32)
        return Beliefs(mean, np.tile(self.variance, (len(mean), 1)), np.zeros_like(mean), precision)
