"""Predictions as new columns of a Spark frame."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from tyco._kernels.threads import Run
from tyco.data.ratings import Pairs, as_pairs
from tyco.errors import InputError
from tyco.models.contract import serving
from tyco.models.contract.fitted import Fitted
from tyco.spark.columns import some_of, table_of
from tyco.spark.shards import Addressed, Shards, Stretch, parts_of, rows_by_part, stretches
from tyco.spark.spread import Block, SpreadTraining


class Asked(NamedTuple):
    rows: pa.Table
    pairs: Pairs


def predicted(fitted: Fitted[Any], frame: DataFrame, positions: dict[str, int], details: bool) -> DataFrame:
    """`frame`, with predictions for the pairs in its columns at `positions`."""
    added = _added_columns(fitted, details)
    for name in {name.lower() for name in frame.columns} & set(added.names):
        raise InputError(f"the pairs already have a column {name!r}; rename or drop it")
    schema = StructType([*frame.schema, *added])
    if not isinstance(fitted.data, SpreadTraining):
        return frame.mapInArrow(partial(_of_batches, fitted, positions, details), schema)
    by_item, outline = fitted.data.by_item.blocks, replace(fitted, data=fitted.data.outline())
    asked = Shards.read(frame, by_item.keys, partial(_split_by_item, positions, len(by_item)))
    return asked.shuffled(by_item).to_frame(partial(_of_part, outline, details), schema)


def _added_columns(fitted: Fitted[Any], details: bool) -> StructType:
    """Spark needs the types first, so an unknown pair, which takes no ratings, is predicted here."""
    stranger = as_pairs([("\0", "\0")])
    return from_arrow_schema(
        pa.table(serving.predictions(fitted, stranger, None, Run(1), details=details)).schema
    )


def _answered(fitted: Fitted[Any], asked: Asked, details: bool) -> pa.Table:
    rows = asked.rows
    for name, values in serving.predictions(fitted, asked.pairs, None, Run.on(None), details=details).items():
        rows = rows.append_column(name, pa.array(values))
    return rows


def _of_batches(
    fitted: Fitted[Any], positions: dict[str, int], details: bool, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for stretch in stretches(batches):
        yield from _answered(
            fitted, Asked(stretch.rows, as_pairs(table_of(stretch, positions))), details
        ).to_batches()


def _split_by_item(positions: dict[str, int], parts: int, stretch: Stretch) -> Addressed:
    pairs = as_pairs(table_of(stretch, positions))
    for part, rows in rows_by_part(parts_of(pairs.items, parts)[pairs.item]):
        yield part, Asked(stretch.rows.take(rows), some_of(pairs, rows))


def _of_part(outline: Fitted[Any], details: bool, _: int, blocks: list[Any]) -> Iterator[pa.Table]:
    by_item = next(block for block in blocks if isinstance(block, Block)).among(outline.data.n_items)
    fitted = replace(outline, data=replace(outline.data, by_item=by_item))
    return (_answered(fitted, block, details) for block in blocks if isinstance(block, Asked))
