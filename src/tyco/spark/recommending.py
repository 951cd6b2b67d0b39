"""Top-N lists as a Spark frame.

A distributed TyCo finds each user's nearest users once, has every item part rank its own items by their
votes, merges those lists, and predicts only the winners.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from tyco._kernels import ranking
from tyco._kernels.threads import Run
from tyco.arrays import Flags, Floats, Numbers
from tyco.data.ids import Ids
from tyco.data.rows import Rows, offsets_of
from tyco.models.contract import serving
from tyco.models.contract.fitted import Fitted
from tyco.models.contract.serving import SCORES_AT_ONCE, Filters
from tyco.models.tyco import TyCo, TyCoState, tie_breaks, votes
from tyco.spark.predicting import predicted
from tyco.spark.shards import (
    ROWS_AT_ONCE,
    Addressed,
    Shards,
    Stretch,
    parallelism,
    parts_of,
    rows_by_part,
    stretches,
)
from tyco.spark.spread import Block, SpreadTraining


class Ballot(NamedTuple):
    """The users whom one part asks for, and who votes for each."""

    origin: int
    ids: pa.Array
    asker: Numbers
    """Their numbers in the model; -1 for an unknown one."""
    voters: Rows


class Shortlist(NamedTuple):
    """One item part's best for those users: users × n, where a short list ends in items of -1."""

    ids: pa.Array
    item: Numbers
    score: Floats


def recommended(fitted: Fitted[Any], users: DataFrame, filters: Filters) -> DataFrame:
    """`users` has one column, called user."""
    schema = StructType([*users.schema]).add("item", "string" if fitted.data.items.is_text else "long")
    schema = schema.add("rank", "long").add("score", "double")
    if not isinstance(fitted.data, SpreadTraining):
        distinct = users.repartition(parallelism(users.sparkSession), "user").distinct()
        return distinct.mapInArrow(partial(_of_batches, fitted, filters), schema.add("prediction", "double"))
    by_item, outline = fitted.data.by_item.blocks, replace(fitted, data=fitted.data.outline())
    parts = len(by_item)
    asked = Shards.read(users, by_item.keys, partial(_split_by_user, parts)).shuffled()
    ballots = asked.map(partial(_ballots, outline, parts)).shuffled(by_item)
    shortlists = ballots.map(partial(_shortlists, outline, filters)).shuffled()
    lists = shortlists.to_frame(partial(_merged, fitted.data.items, filters.n), schema)
    return predicted(fitted, lists, {"user": 0, "item": 1}, details=False)


def _distinct(column: pa.ChunkedArray) -> tuple[Ids, pa.Array]:
    """The ids in a column, and each as the column spells it, so that results join to their source."""
    ids, numbers = Ids.encode(column)
    found, first = np.unique(numbers, return_index=True)
    return ids, column.take(first[found >= 0]).combine_chunks()


def _of_batches(
    fitted: Fitted[Any], filters: Filters, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    step = max(1, ROWS_AT_ONCE // max(1, filters.n))
    for stretch in stretches(batches):
        for start in range(0, len(stretch.rows), step):
            ids, spelled = _distinct(stretch.rows["user"][start : start + step])
            asked = np.arange(len(ids), dtype=np.int32)
            columns = serving.recommendations(fitted, ids, asked, filters, None, Run.on(None))
            own_ids = {
                "user": spelled.take(columns["user"]),
                "item": _item_column(fitted.data.items, columns["item"]),
            }
            yield pa.record_batch(columns | own_ids)


def _split_by_user(parts: int, stretch: Stretch) -> Addressed:
    ids, spelled = _distinct(stretch.rows["user"])
    return ((part, spelled.take(rows)) for part, rows in rows_by_part(parts_of(ids, parts)))


def _ballots(outline: Fitted[TyCoState], parts: int, origin: int, blocks: list[pa.Array]) -> Addressed:
    data, method = outline.data, outline.method
    assert isinstance(method, TyCo)
    ids, spelled = _distinct(pa.chunked_array(blocks))
    asker = data.users.renumber(ids)
    has_ratings = _have_ratings(outline, asker)
    voters, counts = (
        method._voters(outline.call(Run.on(None)), asker[has_ratings]),
        np.zeros(len(asker), np.int64),
    )
    counts[has_ratings] = voters.counts
    ballot = Ballot(origin, spelled, asker, replace(voters, offsets=offsets_of(counts)))
    return ((part, ballot) for part in range(parts))


def _shortlists(outline: Fitted[TyCoState], filters: Filters, _: int, blocks: list[Any]) -> Addressed:
    data, run = outline.data, Run.on(None)
    items, *by_item = next(block for block in blocks if isinstance(block, Block))
    rated, seen = (rows.transposed() for rows in by_item)
    allowed = None if filters.allowed is None else filters.allowed[items]
    ties, n, step = (
        tie_breaks(data)[items],
        min(filters.n, len(items)),
        max(1, SCORES_AT_ONCE // max(1, len(items))),
    )
    for ballot in (block for block in blocks if isinstance(block, Ballot)):
        item, score = np.empty((len(ballot.asker), n), np.int32), np.empty((len(ballot.asker), n), np.float32)
        for start in range(0, len(ballot.asker), step):
            rows = np.arange(start, min(start + step, len(ballot.asker)))
            asker, span = ballot.asker[rows], slice(start, start + step)
            scores = votes(ballot.voters.take(rows), rated, data, run) + ties
            scores[~_have_ratings(outline, asker)] = outline.stranger_scores[items]
            for struck in (rated, seen) if filters.exclude_seen else ():
                ranking.strike(scores, asker, struck.offsets, struck.index)
            ranking.top(scores, allowed, item[span], score[span], 0, len(scores), run.threads)
        yield ballot.origin, Shortlist(ballot.ids, np.where(item >= 0, items[item], -1), score)


def _merged(items: Ids, n: int, _: int, shortlists: list[Shortlist]) -> Iterator[pa.Table]:
    item, score = (
        np.hstack([each.item for each in shortlists]),
        np.hstack([each.score for each in shortlists]),
    )
    best = np.lexsort((item, -score, item < 0))[:, :n]
    item, score = np.take_along_axis(item, best, 1), np.take_along_axis(score, best, 1)
    row, place = (item >= 0).nonzero()
    yield pa.table(
        {
            "user": shortlists[0].ids.take(row),
            "item": _item_column(items, item[row, place]),
            "rank": place + 1,
            "score": score[row, place].astype(np.float64),
        }
    )


def _have_ratings(outline: Fitted[Any], asker: Numbers) -> Flags:
    return (asker >= 0) & (outline.data.by_user.counts[asker] > 0)


def _item_column(items: Ids, numbers: Numbers) -> pa.Array:
    return pa.array(items.take(numbers), pa.string() if items.is_text else pa.int64())
