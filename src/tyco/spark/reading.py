"""A Spark frame as clean ratings on the executors, in parts that each hold all of some users' ratings."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from pyspark.sql import DataFrame

from tyco.arrays import Floats
from tyco.data.distinct import overridden
from tyco.data.frames import as_frame
from tyco.data.headers import Layout
from tyco.data.ids import Ids
from tyco.data.notices import warn
from tyco.data.quantities import as_numbers
from tyco.data.ratings import Pairs, Ratings, as_ratings, incomplete, pairs_in
from tyco.data.scale import LARGEST_RATING, Scale, scale_of, stated_scale, unrated_value
from tyco.data.texts import quoted
from tyco.errors import DataWarning
from tyco.spark.columns import some_of, table_of
from tyco.spark.shards import Addressed, Shards, Stretch, parts_of, rows_by_part

VALUES_TO_JUDGE = 100_000  # the scale is settled from about this many bare values, the extremes among them


class Piece(NamedTuple):
    """The rows of one stretch that belong to one part."""

    order: tuple[int, int]
    pairs: Pairs
    rating: Floats


class Loss(NamedTuple):
    """Rows that were left out."""

    complaint: str
    rows: int
    example: str


class Summary(NamedTuple):
    users: Ids
    items: Ids
    values: Floats
    losses: list[Loss]
    checksum: int = 0


class Cleaned(NamedTuple):
    shards: Shards
    """Each part holds at most one `Ratings`, in its own vocabularies, and any number of `Loss`es."""
    users: Ids
    items: Ids
    scale: Scale
    checksums: set[int]


@contextmanager
def cleaned(frame: DataFrame, keys: list[int], scale: Any, unrated: Any) -> Iterator[Cleaned]:
    """`frame`'s columns are named for their roles. The shards stay cached until the block ends."""
    unrated = unrated_value(scale.unrated if unrated is None and isinstance(scale, Scale) else unrated)
    limits = stated_scale((-LARGEST_RATING, LARGEST_RATING) if scale is None else scale, unrated)
    pieces = Shards.read(frame, keys, partial(_split, parts=len(keys), limits=limits))
    shards = pieces.shuffled().map(partial(_resolve, limits=limits)).cached()
    try:
        summaries = shards.collect(partial(_summary, values=VALUES_TO_JUDGE // len(keys) + 1))
        _report([loss for summary in summaries for loss in summary.losses])
        values = np.concatenate([np.zeros(0, np.float32), *(summary.values for summary in summaries)])
        users, items = _union(each.users for each in summaries), _union(each.items for each in summaries)
        checksums = {summary.checksum for summary in summaries}
        yield Cleaned(shards, users, items, _scale(values, scale, unrated), checksums)
    finally:
        shards.release()


def checksum(ratings: Ratings) -> int:
    """The same for any order of the rows, since Spark promises none."""
    cell = ratings.user.astype(np.int64) * len(ratings.items) + ratings.item
    return int(((cell + 1) * (ratings.rating.view(np.int32) + np.int64(1))).sum())


def _split(stretch: Stretch, parts: int, limits: Scale) -> Addressed:
    positions = {name: position for position, name in enumerate(stretch.rows.column_names)}
    table = table_of(stretch, positions)
    pairs = pairs_in(table, Layout(positions, []), None)
    rating = as_numbers(table.column(positions["rating"]), np.float32, "rating", table.place, False)
    is_rated = ~np.isnan(rating) & (rating != np.float32(limits.unrated))
    scale_of(np.where(is_rated, rating, np.float32(limits.low)), limits, limits.unrated, table.place)
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # the driver warns, once
        lacking = incomplete(pairs, table.place, rating)
    if lacking is not None:
        yield (
            0,
            Loss(
                "were skipped for having no user, item or rating",
                int(lacking.sum()),
                table.place(int(lacking.argmax())),
            ),
        )
        pairs, rating = pairs.take(~lacking), rating[~lacking]
    for part, rows in rows_by_part(parts_of(pairs.users, parts)[pairs.user]):
        yield part, Piece((stretch.partition, stretch.start), some_of(pairs, rows), rating[rows])


def _resolve(part: int, blocks: list[Piece | Loss], limits: Scale) -> Addressed:
    yield from ((part, block) for block in blocks if isinstance(block, Loss))
    pieces = sorted((block for block in blocks if isinstance(block, Piece)), key=lambda piece: piece.order)
    if not pieces:
        return
    pairs, rating = (
        _joined([piece.pairs for piece in pieces]),
        np.concatenate([piece.rating for piece in pieces]),
    )
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        ratings = as_ratings(pairs, rating, extends=limits)
    yield part, replace(ratings, time=None)
    is_rated = rating != np.float32(limits.unrated)
    if repeats := int(is_rated.sum()) - len(ratings):
        rated = pairs.take(is_rated)
        one = rated.take(
            [overridden(rated.user, rated.item, None, (len(pairs.users), len(pairs.items))).argmax()]
        )
        example = f"user {quoted(one['user'][0])} and item {quoted(one['item'][0])}"
        yield part, Loss("gave way to a later one for the same user and item", repeats, example)


def _joined(pieces: list[Pairs]) -> Pairs:
    users, items = _union(piece.users for piece in pieces), _union(piece.items for piece in pieces)
    user = np.concatenate([users.renumber(piece.users)[piece.user] for piece in pieces])
    item = np.concatenate([items.renumber(piece.items)[piece.item] for piece in pieces])
    if all(piece.time is None for piece in pieces):
        return Pairs(users, items, user, item)
    times = [np.full(len(piece), np.nan) if piece.time is None else piece.time for piece in pieces]
    return Pairs(users, items, user, item, np.concatenate(times))


def _summary(part: int, blocks: list[Ratings | Loss], values: int) -> Summary:
    losses = [block for block in blocks if isinstance(block, Loss)]
    for ratings in (block for block in blocks if isinstance(block, Ratings)):
        ascending = np.sort(ratings.rating)
        quantiles = np.linspace(0, len(ascending) - 1, min(values + 1, len(ascending))).round().astype(int)
        return Summary(ratings.users, ratings.items, ascending[quantiles], losses, checksum(ratings))
    return Summary(_union([]), _union([]), np.zeros(0, np.float32), losses)


def _union(vocabularies: Iterable[Ids]) -> Ids:
    return reduce(Ids.union, vocabularies, Ids(np.zeros(0, np.int64)))


def _report(losses: list[Loss]) -> None:
    for complaint in sorted({loss.complaint for loss in losses}):
        alike = [loss for loss in losses if loss.complaint == complaint]
        count, example = sum(loss.rows for loss in alike), min(loss.example for loss in alike)
        warn(f"{count:,} of the rows {complaint}; one is at {example}")


def _scale(values: Floats, scale: Any, unrated: float | None) -> Scale:
    """With the checks of the whole set: there are ratings, they differ, and none is a stray."""
    places = np.arange(len(values))
    table = as_frame({"user": places, "item": places, "rating": values}, "ratings")
    return as_ratings(
        replace(table, place=lambda _: "in the Spark frame"), scale=scale, unrated=unrated
    ).scale
