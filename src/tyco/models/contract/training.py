"""The ratings and content that a model learns from, numbered and indexed both ways."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from tyco.arrays import Doubles, Floats, Longs, Numbers
from tyco.data.catalogue import Catalogue, Items, Users
from tyco.data.ids import Ids
from tyco.data.ratings import Ratings
from tyco.data.rows import Rows, tally
from tyco.data.scale import Scale
from tyco.errors import InputError
from tyco.groups.properties import Encoder
from tyco.models.contract.records import Queries


@dataclass(frozen=True, eq=False)
class Training:
    users: Ids
    items: Ids
    by_user: Annotated[Rows, "user item"]
    by_item: Annotated[Rows, "item user"]
    times: Doubles | None
    """The time of each entry of `by_user`."""
    seen_only: Annotated[Rows, "user item"]
    scale: Scale
    catalogue: Items | None = None
    attributes: Users | None = None

    @classmethod
    def of(
        cls, ratings: Ratings, items: Items | None = None, users: Users | None = None, *, check: bool = True
    ) -> "Training":
        """With `check`, content whose ids do not match the ratings' is refused."""
        if len(ratings) == 0:
            raise InputError("there are no ratings to learn from")
        user_ids, user, seen_user = _in_use(ratings.users, ratings.user, ratings.seen_user, users, check)
        item_ids, item, seen_item = _in_use(ratings.items, ratings.item, ratings.seen_item, items, check)
        shape = len(user_ids), len(item_ids)
        by_user, times = timed_rows(user, item, ratings.rating, ratings.time, shape)
        return cls(
            user_ids,
            item_ids,
            by_user,
            by_user.transposed(),
            times,
            Rows.from_entries(seen_user, seen_item, np.zeros(len(seen_user)), shape),
            ratings.scale,
            None if items is None else items.aligned(item_ids),
            None if users is None else users.aligned(user_ids),
        )

    @property
    def n_users(self) -> int:
        return len(self.by_user)

    @property
    def n_items(self) -> int:
        return len(self.by_item)

    @property
    def n_ratings(self) -> int:
        return len(self.by_user.value)

    @cached_property
    def mean(self) -> float:
        return float(self.by_user.sums().sum() / self.n_ratings)

    @cached_property
    def deviation(self) -> float:
        """The ratings' standard deviation; never 0, so that it can divide."""
        values, block = self.by_user.value, 1 << 16
        squares = sum(
            np.square(values[start : start + block] - np.float32(self.mean)).sum(dtype=np.float64)
            for start in range(0, len(values), block)
        )
        return float(np.sqrt(squares / len(values))) or 1.0

    @cached_property
    def popularity(self) -> Longs:
        """How many users rated or saw each item."""
        return self.by_item.counts + tally(self.seen_only.index, self.n_items)

    @cached_property
    def properties(self) -> Rows | None:
        """Each item's content as a unit vector; None if there is no content."""
        if self.catalogue is None or not self.catalogue.has_content:
            return None
        return Encoder.fit(self.catalogue).encode(self.catalogue)

    @property
    def rating_zero(self) -> float:
        """From here, ratings are all positive, in the proportions of 1 to 5."""
        return self.scale.low - self.scale.span / 4

    @cached_property
    def user_lengths(self) -> Doubles:
        """Of each user's ratings as a vector, counted from `rating_zero`."""
        return self._lengths(self.by_user)

    @cached_property
    def item_lengths(self) -> Doubles:
        return self._lengths(self.by_item)

    def _lengths(self, rows: Rows) -> Doubles:
        shifted = (rows.value - np.float32(self.rating_zero)) / np.float32(self.scale.span)
        return np.sqrt(rows.with_values(np.square(shifted, out=shifted)).sums()) * self.scale.span

    def titles(self, items: Numbers) -> NDArray[np.object_]:
        """Each item's title, or "" where it has none."""
        titles = np.full(len(items), "", object)
        if self.catalogue is not None and self.catalogue.titles is not None:
            titles[items >= 0] = self.catalogue.titles.take(items[items >= 0])
        return titles

    def sample_places(self, count: int, seed: int) -> Longs:
        """The places in `by_user` of up to `count` random ratings, never of all."""
        count = min(count, self.n_ratings - 1)
        return np.sort(np.random.default_rng(seed).choice(self.n_ratings, count, replace=False))

    def sample(self, count: int, seed: int) -> tuple[Longs, Queries]:
        """`sample_places`, and the pairs there."""
        places = self.sample_places(count, seed)
        user = (np.searchsorted(self.by_user.offsets, places, side="right") - 1).astype(np.int32)
        times = None if self.times is None else self.times[places]
        return places, Queries(user, self.by_user.index[places], times)

    def check(self) -> None:
        described = [(self.catalogue, self.n_items), (self.attributes, self.n_users)]
        if (
            (len(self.users), len(self.items)) != self.by_user.shape
            or not 0 < self.n_ratings == len(self.by_item.value)
            or (self.times is not None and self.times.shape != self.by_user.value.shape)
            or any(content is not None and len(content.ids) != size for content, size in described)
        ):
            raise ValueError("its ratings, ids and content differ in size")


def timed_rows(
    row: Numbers, column: Numbers, rating: Floats, time: Doubles | None, shape: tuple[int, int]
) -> tuple[Rows, Doubles | None]:
    """Ratings as rows, and their times in the same order."""
    if time is None:
        return Rows.from_entries(row, column, rating, shape), None
    # Each entry's place rides through the sort in the value's four bytes.
    rows = Rows.from_entries(row, column, np.arange(len(row), dtype=np.int32).view(np.float32), shape)
    order = rows.value.view(np.int32)
    return rows.with_values(rating[order]), time[order]


def _in_use(
    ids: Ids, rated: Numbers, seen: Numbers, content: Catalogue | None, check: bool
) -> tuple[Ids, Numbers, Numbers]:
    """The ids that occur in the rows or the content, and the rows renumbered to them.

    A split's training half still lists the ids of its test half, which a fit must not learn of.
    """
    used, (rated, seen) = ids.used_in(rated, seen)
    if content is None:
        return used, rated, seen
    if check:
        content.check_matches(used)
    if len(grown := used.union(content.ids)) == len(used):
        return used, rated, seen
    number = grown.renumber(used)
    return grown, number[rated], number[seen]
