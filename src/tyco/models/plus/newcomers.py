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

EVEN_ODDS = 0.01  # where rows rated once hold this share of ratings, an unrated row is as likely new as obscure
PENALTY = 3.0


@dataclass(frozen=True, eq=False)
class Newcomers:
    of_content: Floats
    """(dimensions + 1) × size; the last line is the intercept"""
    usual_vector: Floats
    variance: Annotated[Floats, "taste"]
    precision: float
    novelty: float
    """The chance that a row with no ratings is new, and not just obscure."""

    @classmethod
    def fit(cls, beliefs: Beliefs, counts: Longs, vectors: Floats) -> "Newcomers":
        # Good-Turing: rows never rated will draw about as many ratings as those rated once have.
        once = (counts == 1) / counts.sum()
        novelty = 1 / (1 + (once.sum() / EVEN_ODDS) ** 2)
        weight = novelty * counts / counts.sum() + (1 - novelty) * once / max(once.sum(), 1e-30)
        weight = weight.astype(np.float32)
        weight /= weight.sum()
        usual, usual_vector = weight @ beliefs.mean, weight @ vectors
        centred = vectors - usual_vector
        weighted = centred * weight[:, None]
        penalty = (
            PENALTY * np.square(weight).sum() * np.eye(vectors.shape[1])
        )  # Σ weight² = 1 / effective rows
        slopes = np.linalg.solve(weighted.T @ centred + penalty, weighted.T @ beliefs.mean)
        of_content = np.vstack([slopes, usual - usual_vector @ slopes]).astype(np.float32)
        variance = weight @ (np.square(beliefs.mean - usual - centred @ of_content[:-1]) + beliefs.variance)
        return cls(
            of_content, usual_vector, variance, float(1 / (weight @ (1 / beliefs.precision))), float(novelty)
        )

    def beliefs(self, vectors: Floats) -> Beliefs:
        """For newcomers with these content vectors."""
        mean = mapped(vectors, self.of_content)
        precision = np.full(len(mean), self.precision, np.float32)
        return Beliefs(mean, np.tile(self.variance, (len(mean), 1)), np.zeros_like(mean), precision)
