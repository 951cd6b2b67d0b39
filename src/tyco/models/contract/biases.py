"""The fallback of every model: mean + user bias + item bias."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Floats, Numbers
from tyco.data.rows import Rows
from tyco.models.contract.training import Training

DAMPING = 5.0  # about the ratio of a rating's noise variance to a bias's variance
SWEEPS = 3


@dataclass(frozen=True, eq=False)
class Biases:
    mean: float
    user: Annotated[Floats, "user"]
    item: Annotated[Floats, "item"]

    @classmethod
    def fit(cls, data: Training, run: Run) -> "Biases":
        user_surplus = surplus(data.by_user, data.mean, run)
        item_surplus = surplus(data.by_item, data.mean, run)
        user = np.zeros(data.n_users, np.float32)
        for _ in range(SWEEPS):
            item = damped_bias(data.by_item, item_surplus, user, run)
            user = damped_bias(data.by_user, user_surplus, item, run)
        return cls(data.mean, user, item)

    def folded(self, rated: Rows, run: Run) -> "Biases":
        """These item biases, with user biases for the rows of `rated`."""
        return replace(self, user=damped_bias(rated, surplus(rated, self.mean, run), self.item, run))

    def of(self, user: Numbers, item: Numbers) -> Doubles:
        """The prediction for each pair. An unknown user or item has no bias."""
        user_bias = np.where(user >= 0, self.user[user], 0).astype(np.float64)
        return self.mean + user_bias + np.where(item >= 0, self.item[item], 0)


def surplus(rows: Rows, mean: float, run: Run) -> Doubles:
    """Σ (rating − mean) over each row."""
    return rows.sums(run) - mean * rows.counts


def damped_bias(rows: Rows, surplus: Doubles, other_bias: Floats, run: Run) -> Floats:
    return ((surplus - rows.times(other_bias, run, pattern=True)) / (rows.counts + DAMPING)).astype(
        np.float32
    )
