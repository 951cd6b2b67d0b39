"""SVD++ (Koren, 2008)."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from tyco._kernels import svdpp
from tyco._kernels.threads import Run
from tyco.arrays import Floats, whole_lanes
from tyco.data.rows import SERIAL, Rows, offsets_of
from tyco.errors import InputError
from tyco.models.baselines.factorisation import Factorisation, Factors, residuals, standardised
from tyco.models.contract.options import between, whole, within_budget
from tyco.models.contract.records import Call, Evidence, Reasons
from tyco.models.contract.training import Training
from tyco.progress import tracked

BIASES = 2  # a user's row starts (bias, 1), and an item's (1, bias)
SCRATCH_ROWS = 7
LAST_RATE = 0.05  # of the first


@dataclass(frozen=True, eq=False)
class SVDppState(Factors):
    """`user` holds p + Σ y / √n, and `item` holds q."""

    implicit: Annotated[Floats, "item width"]
    """y: what having rated an item says about a user."""


@dataclass(eq=False, repr=False)
class SVDpp(Factorisation[SVDppState]):
    """prediction(u, i) = μ + b_u + b_i + q_i · (p_u + Σ y_j / √n), over the n items j that u rated.

    Learned by stochastic gradient descent on standardised ratings. Each step starts from the one before,
    so the descent runs on one thread.
    """

    n_factors: int = 20
    n_epochs: int = 20
    learning_rate: float = 0.03
    """The first epoch's. It falls evenly to a twentieth of this."""
    regularisation: float = 0.04

    def _check(self) -> None:
        whole("n_factors", self.n_factors)
        whole("n_epochs", self.n_epochs, 1, 1_000_000)
        between("learning_rate", self.learning_rate, 0, 1)
        between("regularisation", self.regularisation, 0, 1)

    def _learn(self, data: Training, run: Run) -> SVDppState:
        width = whole_lanes(BIASES + self.n_factors)
        within_budget(f"SVDpp with {self.n_factors:,} factors", 12 * width * (data.n_users + data.n_items))
        ratings, random = standardised(data.by_user, data), np.random.default_rng(self.random_state)
        p, q = _unlearned_users(data.n_users, width), np.zeros((data.n_items, width), np.float32)
        y, scratch = q.copy(), np.empty((SCRATCH_ROWS, width), np.float32)
        rated = np.flatnonzero(data.by_item.counts)
        q[:, 0] = 1
        # A small start adds less noise, but few ratings give too few steps to grow out of it.
        spread = np.clip(6 / np.sqrt(data.n_ratings), 0.02, 0.2)
        q[rated, BIASES : BIASES + self.n_factors] = random.normal(0, spread, (len(rated), self.n_factors))

        for step in tracked(self._steps(), "Fitting SVD++"):
            order = random.permutation(np.flatnonzero(ratings.counts))
            for start, stop, _ in SERIAL.slabs(offsets_of(ratings.counts[order]), width / 2):
                svdpp.learn(
                    ratings.offsets, ratings.index, ratings.value, order, p, q, y, scratch, *step, start, stop
                )
        if not all(max(part.max(), -part.min()) < 1e6 for part in (p, q, y)):
            raise InputError(f"SVDpp diverged with learning_rate={self.learning_rate}; use a smaller one")
        return SVDppState(p + _implicit_taste(ratings, y, run), q, y)

    def _fold_in(self, call: Call[SVDppState]) -> SVDppState:
        q, width = call.state.item, call.state.item.shape[1]
        implicit = _implicit_taste(call.rated, call.state.implicit, call.run)
        rest = residuals(standardised(call.rated, call.data), implicit, q, call.run)
        p, scratch = _unlearned_users(len(rest), width), np.empty((SCRATCH_ROWS, width), np.float32)
        for step in self._steps():
            for start, stop, _ in SERIAL.slabs(rest.offsets, width / 4):
                svdpp.fold_in(rest.offsets, rest.index, rest.value, p, q, scratch, *step, start, stop)
        return replace(call.state, user=p + implicit)

    def _reasons(self, call: Call[SVDppState], user: int, item: int) -> Reasons:
        q, deviation = call.state.item[item].astype(np.float64), call.data.deviation
        parts = deviation * q * call.own.user[user]
        items, ratings = call.rated.row(user)
        y = call.state.implicit[items]
        pull = (y * q).sum(axis=1)
        cosine = pull / np.maximum(np.linalg.norm(y, axis=1) * np.linalg.norm(q[BIASES:]), 1e-30)
        contribution = deviation * pull / np.sqrt(len(items))
        terms = {
            "how this user rates": parts[0],
            "how this item is rated": parts[1],
            "what this user chose to rate": contribution.sum(),
            "this user's taste": parts[BIASES:].sum() - contribution.sum(),
        }
        own = Evidence(items, cosine.astype(np.float32), ratings, contribution)
        return Reasons("the average rating", call.data.mean, terms, own_ratings=own)

    def _steps(self) -> list[tuple[float, float]]:
        """Each epoch's learning rate, and the share of a parameter that one step keeps."""
        rates = np.linspace(self.learning_rate, LAST_RATE * self.learning_rate, self.n_epochs)
        return [(rate, 1 - rate * self.regularisation) for rate in rates.tolist()]


def _unlearned_users(count: int, width: int) -> Floats:
    p = np.zeros((count, width), np.float32)
    p[:, 1] = 1
    return p


def _implicit_taste(rated: Rows, y: Floats, run: Run) -> Floats:
    root = np.sqrt(np.maximum(rated.counts, 1)).astype(np.float32)
    return rated.times(y, run, pattern=True) / root[:, None]
