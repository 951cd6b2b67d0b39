"""Training data whose ratings lie on the executors, twice over: in parts by user, and in parts by item.

Every row is whole within one part, so a model's own code runs on it unchanged and gives one machine's bits.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Never

import numpy as np
from numpy.typing import NDArray

from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Floats, Longs, Numbers
from tyco.data.catalogue import Items
from tyco.data.ids import Ids
from tyco.data.ratings import Ratings
from tyco.data.rows import SERIAL, Rows, offsets_of
from tyco.errors import InputError
from tyco.models.contract.training import Training
from tyco.spark.reading import Cleaned, checksum
from tyco.spark.shards import Addressed, Shards, parts_of

Entries = tuple[Numbers, Numbers, Floats]


class Block(NamedTuple):
    """One part's rows of the ratings, and of the pairs that were only seen."""

    numbers: Numbers
    """Which rows they are, ascending."""
    rated: Rows
    seen: Rows

    def among(self, n_rows: int) -> Rows:
        """`rated` with every row at its own number; those of other parts are empty."""
        counts = np.zeros(n_rows, np.int64)
        counts[self.numbers] = self.rated.counts
        return replace(self.rated, offsets=offsets_of(counts))


class SpreadRows(Rows):
    """Rows whose counts and sums are at hand, and whose products each take one Spark job."""

    shards: Shards | None
    _sums: Doubles

    def __init__(self, shards: Shards | None, offsets: Longs, sums: Doubles, n_columns: int) -> None:
        vars(self).update(shards=shards, offsets=offsets, _sums=sums, n_columns=n_columns)

    def _refuse(self) -> Never:
        raise InputError(
            "this model was fitted by tyco.spark.fit, and its ratings are on the cluster: "
            "use tyco.spark.predict or tyco.spark.recommend"
        )

    index = value = property(_refuse)

    @property
    def blocks(self) -> Shards:
        return self._refuse() if self.shards is None else self.shards

    def outline(self) -> "SpreadRows":
        """Without the DataFrame, which cannot be sent to an executor."""
        return SpreadRows(None, self.offsets, self._sums, self.n_columns)

    def each(self, function: Callable[[Block], NDArray[Any]]) -> NDArray[Any]:
        """`function`'s result for every row, and zeros for a row that no part holds."""
        return _each(self.blocks, len(self), function)

    def sums(self, run: Run = SERIAL) -> Doubles:
        return self._sums

    def times(self, dense: NDArray[Any], run: Run = SERIAL, *, pattern: bool = False) -> Floats:
        return self.each(lambda block: block.rated.times(dense, Run.on(None), pattern=pattern))


@dataclass(frozen=True, eq=False, repr=False)
class SpreadTraining(Training):
    by_user: SpreadRows
    by_item: SpreadRows
    sum_of_squares: float = field(kw_only=True)
    seen_counts: Longs = field(kw_only=True)

    @classmethod
    def of_cleaned(cls, ratings: Cleaned, catalogue: Items | None) -> "SpreadTraining":
        users, items, parts = ratings.users, ratings.items, len(ratings.shards)
        if catalogue is not None:
            catalogue.check_matches(items)
            items = items.union(catalogue.ids)
        n_users, n_items, part_of = len(users), len(items), parts_of(items, parts)
        numbered = partial(_numbered, users=users, items=items, checksums=ratings.checksums)
        by_user = ratings.shards.map(numbered).cached()
        pieces = by_user.map(partial(_split_by_item, part_of=part_of, parts=parts))
        by_item = pieces.shuffled().map(partial(_item_block, part_of=part_of, n_users=n_users)).cached()
        of_users, of_items = _each(by_user, n_users, _totals).T, _each(by_item, n_items, _totals).T
        return cls(
            users,
            items,
            SpreadRows(by_user, offsets_of(of_users[0].astype(np.int64)), of_users[1].copy(), n_items),
            SpreadRows(by_item, offsets_of(of_items[0].astype(np.int64)), of_items[1].copy(), n_users),
            None,
            Rows.empty(n_users, n_items),
            ratings.scale,
            None if catalogue is None else catalogue.aligned(items),
            sum_of_squares=float(of_items[2].sum()),
            seen_counts=of_items[3].astype(np.int64),
        )

    @property
    def n_ratings(self) -> int:
        return int(self.by_user.offsets[-1])

    @cached_property
    def deviation(self) -> float:
        return float(np.sqrt(max(0.0, self.sum_of_squares / self.n_ratings - self.mean**2))) or 1.0

    @cached_property
    def popularity(self) -> Longs:
        return self.by_item.counts + self.seen_counts

    def outline(self) -> "SpreadTraining":
        """What an executor needs beside its own block."""
        return replace(self, by_user=self.by_user.outline(), by_item=self.by_item.outline(), catalogue=None)

    def release(self) -> None:
        self.by_item.blocks.release()
        self.by_user.blocks.release()


def _each(shards: Shards, n_rows: int, function: Callable[[Block], NDArray[Any]]) -> NDArray[Any]:
    results = shards.collect(lambda _, blocks: (blocks[0].numbers, function(blocks[0])))
    whole = np.zeros_like(results[0][1], shape=(n_rows, *results[0][1].shape[1:]), order="C")
    for numbers, rows in results:
        whole[numbers] = rows
    return whole


def _totals(block: Block) -> Doubles:
    rated = block.rated
    squares = np.bincount(rated.row_numbers(), np.square(rated.value, dtype=np.float64), len(rated))
    return np.column_stack([rated.counts, rated.sums(), squares, block.seen.counts])


def _numbered(part: int, blocks: list[Any], users: Ids, items: Ids, checksums: set[int]) -> Addressed:
    for ratings in (block for block in blocks if isinstance(block, Ratings)):
        # Spark reads the source again when it has lost a cached block, or has written to the source's path.
        if checksum(ratings) not in checksums:
            raise InputError("the ratings' source has changed since tyco.spark.fit read it; fit again")
        item, shape = items.renumber(ratings.items), (len(ratings.users), len(items))
        rated = Rows.from_entries(ratings.user, item[ratings.item], ratings.rating, shape)
        seen = Rows.from_entries(
            ratings.seen_user, item[ratings.seen_item], np.zeros(len(ratings.seen_user)), shape
        )
        yield part, Block(users.renumber(ratings.users), rated, seen)


def _split_by_item(_: int, blocks: list[Block], part_of: Numbers, parts: int) -> Addressed:
    """Every part is sent a piece, so that each ends with a block, even if its items have only content."""
    (block,) = blocks
    by_item = block.rated.transposed(), block.seen.transposed()
    for part in range(parts):
        pieces = (rows.take(np.flatnonzero(part_of == part)) for rows in by_item)
        yield part, [(piece.row_numbers(), block.numbers[piece.index], piece.value) for piece in pieces]


def _item_block(part: int, pieces: list[list[Entries]], part_of: Numbers, n_users: int) -> Addressed:
    numbers = np.flatnonzero(part_of == part).astype(np.int32)

    def joined(entries: list[Entries]) -> Rows:
        item, user, value = (np.concatenate(column) for column in zip(*entries, strict=True))
        return Rows.from_entries(item, user, value, (len(numbers), n_users))

    yield part, Block(numbers, joined([piece[0] for piece in pieces]), joined([piece[1] for piece in pieces]))
