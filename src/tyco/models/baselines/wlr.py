"""Weighted low-rank approximation (Srebro and Jaakkola, 2003)."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from tyco._kernels.threads import Run
from tyco.arrays import Floats, whole_lanes
from tyco.models.baselines.factorisation import Factorisation, Factors, residuals, standardised
from tyco.models.contract.biases import Biases
from tyco.models.contract.options import whole, within_budget
from tyco.models.contract.records import Call
from tyco.models.contract.training import Training
from tyco.progress import tracked

SPARE_DIRECTIONS = 4  # followed beyond the rank, so that a rising one can overtake those in use


@dataclass(frozen=True, eq=False)
class WLRState(Factors):
    """X = user · itemᵀ, where `item` has orthonormal columns."""

    start: Annotated[Floats, "width"]
    """The item biases, projected on `item`: where a visitor's row of X starts."""
    start_per_bias: Annotated[Floats, "width"]
    """A row of ones, projected likewise."""


@dataclass(eq=False, repr=False)
class WLR(Factorisation[WLRState]):
    """Each round, X ← the rank-k SVD of the ratings, with the gaps taken from X. X starts as the biases.

    That filled matrix is X plus sparse residuals, so it is never formed: its leading singular vectors are
    followed from round to round by one step of subspace iteration each.
    """

    rank: int = 3
    n_rounds: int = 10
    """Stopping early is the method's only regularisation."""

    def _check(self) -> None:
        whole("rank", self.rank)
        whole("n_rounds", self.n_rounds)

    def _learn(self, data: Training, run: Run) -> WLRState:
        directions = min(self.rank + SPARE_DIRECTIONS, data.n_users, data.n_items)
        rank, width = min(self.rank, directions), whole_lanes(directions)
        within_budget(f"WLR of rank {rank:,}", 32 * width * (data.n_users + data.n_items))
        by_user, by_item = standardised(data.by_user, data), standardised(data.by_item, data)
        biases = Biases.fit(data, run)
        item_bias = biases.item / data.deviation
        user = _widened(np.column_stack([biases.user / data.deviation, np.ones(data.n_users)]), width)
        item = _widened(np.column_stack([np.ones(data.n_items), item_bias]), width)
        noise = np.random.default_rng(self.random_state).normal(0, 0.01, (data.n_items, directions))
        right = _widened(noise, width) + item

        for _ in tracked(range(self.n_rounds), "Fitting WLR"):
            sketch = user @ (item.T @ right) + residuals(by_user, user, item, run).times(right, run)
            left = _widened(np.linalg.qr(sketch[:, :directions]).Q, width)
            sketch = item @ (user.T @ left) + residuals(by_item, item, user, run).times(left, run)
            vectors, values, turn = np.linalg.svd(sketch[:, :directions], full_matrices=False)
            user = _widened(left[:, :directions] @ (turn[:rank].T * values[:rank]), width)
            item, right = _widened(vectors[:, :rank], width), _widened(vectors, width)
        return WLRState(user, item, item_bias @ item, item.sum(axis=0))

    def _fold_in(self, call: Call[WLRState]) -> WLRState:
        """The same rounds on the visitors' rows, with the items' singular vectors held still."""
        state, ratings = call.state, standardised(call.rated, call.data)
        user = state.start + (call.biases.user / call.data.deviation)[:, None] * state.start_per_bias
        for _ in range(self.n_rounds):
            user += residuals(ratings, user, state.item, call.run).times(state.item, call.run)
        return replace(state, user=user)


def _widened(columns: NDArray[Any], width: int) -> Floats:
    wide = np.zeros((len(columns), width), np.float32)
    wide[:, : columns.shape[1]] = columns
    return wide
