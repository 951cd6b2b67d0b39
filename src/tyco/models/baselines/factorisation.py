"""What SVD++ and WLR share: rating = mean + deviation × (user's factors · item's factors)."""

from dataclasses import dataclass
from typing import Annotated, TypeVar

import numpy as np

from tyco._kernels import low_rank
from tyco._kernels.threads import Run
from tyco.arrays import LANES, Floats, Numbers
from tyco.data.rows import Rows
from tyco.models.contract.method import appeal
from tyco.models.contract.model import Model
from tyco.models.contract.records import Call, Estimate, Queries
from tyco.models.contract.training import Training


@dataclass(frozen=True, eq=False)
class Factors:
    user: Annotated[Floats, "user width"]
    item: Annotated[Floats, "item width"]

    def check(self) -> None:
        if self.item.shape[1] % LANES or not self.item.shape[1]:
            raise ValueError("its factors do not fill whole lanes")


State = TypeVar("State", bound=Factors)


@dataclass(eq=False, repr=False)
class Factorisation(Model[State]):
    def _estimate(self, call: Call[State], queries: Queries) -> Estimate:
        user, item = np.ascontiguousarray(queries.user), np.ascontiguousarray(queries.item)
        product = np.empty(len(user), np.float32)
        for slab in call.run.slabs(len(user), call.own.item.shape[1] / 4):
            low_rank.cells(call.own.user, call.own.item, user, item, product, *slab)
        support = np.minimum(call.rated.counts[user], call.data.by_item.counts[item])
        value = call.data.mean + call.data.deviation * product.astype(np.float64)
        return Estimate(np.where(support > 0, value, np.nan), support)

    def _rank(self, call: Call[State], users: Numbers) -> Floats:
        product = np.empty((len(users), call.data.n_items), np.float32)
        for slab in call.run.slabs(len(users), call.own.item.size / 8):
            low_rank.rows(call.own.user, call.own.item, users, product, *slab)
        return appeal(call.data, call.data.mean + call.data.deviation * product)


def standardised(ratings: Rows, data: Training) -> Rows:
    """In standard deviations from the mean, so that one set of options suits any scale."""
    return ratings.with_values((ratings.value - data.mean) / data.deviation)


def residuals(cells: Rows, left: Floats, right: Floats, run: Run) -> Rows:
    """`cells` less the same cells of left · rightᵀ."""
    return cells.with_values(cells.value - cells.dots(left, right, run))
