"""The fallback of every model: mean + user bias + item bias, or one side's own mean if the other has no ratings."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Floats, Numbers
from tyco.data.rows import Rows
from tyco.models.contract.training import Training

DAMPING = 5.0  # about the ratio of a rating's noise variance to a bias's variance
MEAN_DAMPING = 2.0
SWEEPS = 3


@dataclass(frozen=True, eq=False)
class Biases:
    mean: float
    user: Annotated[Floats, "user"]
    item: Annotated[Floats, "item"]
    user_alone: Annotated[Floats, "user"]
    """Each user's damped mean, less `mean`; NaN for one with no ratings.

    It beats the bias on a new item, since it also tells what kind of item the user tends to pick.
    """
    item_alone: Annotated[Floats, "item"]

    @classmethod
    def fit(cls, data: Training, run: Run) -> "Biases":
        user_surplus = surplus(data.by_user, data.mean, run)
        item_surplus = surplus(data.by_item, data.mean, run)
        user = np.zeros(data.n_users, np.float32)
        for _ in range(SWEEPS):
            item = damped_bias(data.by_item, item_surplus, user, run)
            user = damped_bias(data.by_user, user_surplus, item, run)
        return cls(
            data.mean, user, item, _alone(data.by_user, user_surplus), _alone(data.by_item, item_surplus)
        )

    def folded(self, rated: Rows, run: Run) -> "Biases":
        """These item biases, with user biases for the rows of `rated`."""
        own = surplus(rated, self.mean, run)
        return replace(self, user=damped_bias(rated, own, self.item, run), user_alone=_alone(rated, own))

    def terms(self, user: Numbers, item: Numbers) -> tuple[Floats, Floats]:
        """What the user and the item of each pair add to the mean. One that is -1 or has no ratings adds nothing."""
        user_alone, item_alone = self.user_alone[user], self.item_alone[item]
        has_user, has_item = (user >= 0) & ~np.isnan(user_alone), (item >= 0) & ~np.isnan(item_alone)
        return (
            np.where(has_user, np.where(has_item, self.user[user], user_alone), 0),
            np.where(has_item, np.where(has_user, self.item[item], item_alone), 0),
        )

    def of(self, user: Numbers, item: Numbers) -> Doubles:
        """The prediction for each pair."""
        of_user, of_item = self.terms(user, item)
        return self.mean + of_user.astype(np.float64) + of_item


def surplus(rows: Rows, mean: float, run: Run) -> Doubles:
    """Σ (rating − mean) over each row."""
    return rows.sums(run) - mean * rows.counts


def _alone(rows: Rows, surplus: Doubles) -> Floats:
    return np.where(rows.counts > 0, surplus / (rows.counts + MEAN_DAMPING), np.nan).astype(np.float32)


def damped_bias(rows: Rows, surplus: Doubles, other_bias: Floats, run: Run) -> Floats:
    return ((surplus - rows.times(other_bias, run, pattern=True)) / (rows.counts + DAMPING)).astype(
        np.float32
    )
