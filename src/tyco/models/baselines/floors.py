"""The floors: what any model must beat."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from xxhash import xxh3_64_intdigest

from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Floats, Longs, Numbers
from tyco.data.ids import Ids
from tyco.data.rows import Rows
from tyco.models.contract.model import Model
from tyco.models.contract.records import Call, Estimate, Queries, Reasons
from tyco.models.contract.training import Training


@dataclass(frozen=True, eq=False)
class Nothing:
    """The state of a model that needs only what every model keeps: the ratings and their biases."""


@dataclass(frozen=True, eq=False)
class UserMeans:
    mean: Annotated[Floats, "user"]


@dataclass(frozen=True, eq=False)
class ItemMeans:
    mean: Annotated[Floats, "item"]


@dataclass(frozen=True, eq=False)
class Keys:
    """Hashes of the ids, which unlike their numbers stay the same when others are added."""

    user: Annotated[Longs, "user"]
    item: Annotated[Longs, "item"]


@dataclass(eq=False, repr=False)
class Random(Model[Keys]):
    """Uniform over the scale, as a fixed function of `random_state` and the pair's ids."""

    def _learn(self, data: Training, run: Run) -> Keys:
        return Keys(
            _hashes(data.users, 2 * self.random_state), _hashes(data.items, 2 * self.random_state + 1)
        )

    def _fold_in(self, call: Call[Keys]) -> Keys:
        return Keys(np.where(call.stored >= 0, call.state.user[call.stored], 0), call.state.item)

    def _estimate(self, call: Call[Keys], queries: Queries) -> Estimate:
        draw = _uniform(call.own.user[queries.user] + call.own.item[queries.item])
        return Estimate(call.data.scale.low + call.data.scale.span * draw, np.zeros(len(draw), np.int64))

    def _rank(self, call: Call[Keys], users: Numbers) -> Floats:
        return _uniform(call.own.user[users, None] + call.own.item).astype(np.float32)

    def _reasons(self, call: Call[Keys], user: int, item: int) -> Reasons:
        draw = self._estimate(call, Queries(np.array([user], np.int32), np.array([item], np.int32)))
        return Reasons("a random draw", float(draw.value[0]), {})


@dataclass(eq=False, repr=False)
class GlobalMean(Model[Nothing]):
    """The mean of all ratings."""

    def _learn(self, data: Training, run: Run) -> Nothing:
        return Nothing()

    def _estimate(self, call: Call[Nothing], queries: Queries) -> Estimate:
        return Estimate(
            np.full(len(queries.user), call.data.mean), np.full(len(queries.user), call.data.n_ratings)
        )

    def _reasons(self, call: Call[Nothing], user: int, item: int) -> Reasons:
        return Reasons("the average rating", call.data.mean, {})


@dataclass(eq=False, repr=False)
class UserMean(Model[UserMeans]):
    """The mean of the user's ratings."""

    _estimates_unknown: ClassVar[bool] = True

    def _learn(self, data: Training, run: Run) -> UserMeans:
        return UserMeans(data.by_user.means(data.mean, run))

    def _fold_in(self, call: Call[UserMeans]) -> UserMeans:
        return UserMeans(call.rated.means(call.data.mean, call.run))

    def _estimate(self, call: Call[UserMeans], queries: Queries) -> Estimate:
        return _row_mean(call.rated, call.own.mean, queries.user)

    def _reasons(self, call: Call[UserMeans], user: int, item: int) -> Reasons:
        return Reasons("this user's average", float(call.own.mean[user]), {})


@dataclass(eq=False, repr=False)
class ItemMean(Model[ItemMeans]):
    """The mean of the item's ratings."""

    _estimates_unknown: ClassVar[bool] = True

    def _learn(self, data: Training, run: Run) -> ItemMeans:
        return ItemMeans(data.by_item.means(data.mean, run))

    def _estimate(self, call: Call[ItemMeans], queries: Queries) -> Estimate:
        return _row_mean(call.data.by_item, call.state.mean, queries.item)

    def _reasons(self, call: Call[ItemMeans], user: int, item: int) -> Reasons:
        return Reasons("the item's average", float(call.state.mean[item]), {})


@dataclass(eq=False, repr=False)
class Biases(Model[Nothing]):
    """mean + user bias + item bias, each bias damped where its ratings are few. It is every model's fallback."""

    def _learn(self, data: Training, run: Run) -> Nothing:
        return Nothing()

    def _estimate(self, call: Call[Nothing], queries: Queries) -> Estimate:
        support = np.minimum(call.rated.counts[queries.user], call.data.by_item.counts[queries.item])
        return Estimate(np.where(support > 0, call.biases.of(queries.user, queries.item), np.nan), support)


@dataclass(eq=False, repr=False)
class MostPopular(ItemMean):
    """Ranks items by how many users rated or saw them, and predicts the item's mean."""

    def _rank(self, call: Call[ItemMeans], users: Numbers) -> Floats:
        return np.tile(call.data.popularity.astype(np.float32), (len(users), 1))


def _row_mean(rows: Rows, means: Floats, asked: Numbers) -> Estimate:
    support = np.where(asked >= 0, rows.counts[asked], 0)
    return Estimate(np.where(support > 0, means[asked], np.nan), support)


def _hashes(ids: Ids, seed: int) -> Longs:
    hashes = [xxh3_64_intdigest(str(id_).encode(), int(seed)) for id_ in ids.values.tolist()]
    return np.array(hashes, np.uint64).view(np.int64)


def _uniform(keys: Longs) -> Doubles:
    """SplitMix64's finaliser, as a share of its range."""
    mixed = keys.view(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed / 2.0**64
