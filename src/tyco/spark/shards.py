"""Map and reduce on DataFrames whose rows carry pickled blocks of arrays.

Spark spends far longer on a row than a kernel does, so rows reach Python once and then travel in blocks.
"""

import pickle
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, SparkSession, functions

from tyco.arrays import Longs, Numbers
from tyco.data.ids import Ids
from tyco.errors import InputError

ROWS_AT_ONCE = 1_000_000  # Spark's batches of 10,000 are too small for kernels that work item by item
BYTES_A_ROW = 1 << 17  # Spark copies a row several times on its heap, so long ones exhaust it

Addressed = Iterable[tuple[int, Any]]
"""Blocks, each with the number of the part that it is for."""


class Stretch(NamedTuple):
    """Consecutive rows of a frame."""

    rows: pa.Table
    partition: int
    start: int

    def place(self, row: int) -> str:
        return f"row {self.start + row} of partition {self.partition} (counting from 0)"


@dataclass(frozen=True)
class Shards:
    """Python objects on the executors, each belonging to one of several parts."""

    frame: DataFrame
    keys: list[int]
    """For each part, a value that Spark's hash sends to a partition of its own."""

    @classmethod
    def read(cls, frame: DataFrame, keys: list[int], split: Callable[[Stretch], Addressed]) -> "Shards":
        """What `split` makes of each stretch of the frame's rows."""
        return cls(
            _mapped(frame, keys, lambda batches: chain.from_iterable(map(split, stretches(batches)))), keys
        )

    def __len__(self) -> int:
        return len(self.keys)

    def map(self, function: Callable[[int, list[Any]], Addressed]) -> "Shards":
        """Call `function` with a part's number and those of its blocks that lie together."""
        return replace(self, frame=_mapped(self.frame, self.keys, _by_part(function)))

    def shuffled(self, *others: "Shards") -> "Shards":
        """Each part's blocks brought together, with those of `others`."""
        frame = self.frame
        for other in others:
            frame = frame.union(other.frame)
        return replace(self, frame=frame.repartition(len(self), "key"))

    def collect(self, function: Callable[[int, list[Any]], Any]) -> list[Any]:
        """One result for each part that has blocks, in order, on the driver."""
        results = self.map(lambda part, blocks: [(part, function(part, blocks))]).frame.toArrow()
        return [result for _, (result,) in sorted(_unpacked(results.to_batches()).items())]

    def to_frame(self, function: Callable[[int, list[Any]], Iterable[pa.Table]], schema: Any) -> DataFrame:
        """Ordinary rows again."""
        each_part = _by_part(function)
        return self.frame.mapInArrow(
            lambda blocks: (b for rows in each_part(blocks) for b in rows.to_batches()), schema
        )

    def cached(self) -> "Shards":
        # Spark keeps one cache for equal plans, so releasing one fit would also release its twin.
        unique = self.frame.where(functions.lit(uuid4().hex).isNotNull())
        return replace(self, frame=unique.persist())

    def release(self) -> None:
        self.frame.unpersist()


def parallelism(spark: SparkSession) -> int:
    """How many partitions the session makes by default. Spark Connect has no context to ask."""
    return spark.range(1 << 16).select(functions.spark_partition_id()).distinct().count()


def partition_keys(spark: SparkSession, parts: int) -> list[int]:
    """Plain part numbers would collide under Spark's hash, and leave some executors idle."""
    partition = functions.pmod(functions.hash("id"), functions.lit(parts)).alias("partition")
    firsts = spark.range(0, 64 * parts, 1, 1).groupBy(partition).min("id").collect()
    return [key for _, key in sorted(firsts)]


def parts_of(ids: Ids, parts: int) -> Numbers:
    """The part of each id, which is the same in any vocabulary and on any machine."""
    return np.array([zlib.crc32(str(id_).encode()) % parts for id_ in ids.values.tolist()], np.int32)


def rows_by_part(part: Numbers) -> Iterator[tuple[int, Longs]]:
    """Each part that occurs, with its rows in their order."""
    order, counts = np.argsort(part, kind="stable"), np.bincount(part)
    return ((number, rows) for number, rows in enumerate(np.split(order, counts.cumsum()[:-1])) if len(rows))


def stretches(batches: Iterable[pa.RecordBatch]) -> Iterator[Stretch]:
    """The batches of the running task's partition, joined."""
    task, remaining, start = TaskContext.get(), iter(batches), 0
    assert task is not None
    while True:
        held, count = [], 0
        while count < ROWS_AT_ONCE and (batch := next(remaining, None)) is not None:
            held.append(batch)
            count += len(batch)
        if not count:
            return
        yield Stretch(pa.Table.from_batches(held).combine_chunks(), task.partitionId(), start)
        start += count


def _mapped(
    frame: DataFrame, keys: list[int], function: Callable[[Iterable[pa.RecordBatch]], Addressed]
) -> DataFrame:
    def rows(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        try:
            for part, block in function(batches):
                yield from _packed(block, part, keys[part])
        except InputError as error:  # it travels on as a block, to be raised on the driver as itself
            yield from _packed(error, 0, keys[0])

    return frame.mapInArrow(rows, "key long, part long, block string, start long, bytes binary")


def _by_part(
    function: Callable[[int, list[Any]], Iterable[Any]],
) -> Callable[[Iterable[pa.RecordBatch]], Iterator[Any]]:
    def each_part(batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
        blocks = _unpacked(batches)
        for part in list(blocks):
            yield from function(part, blocks.pop(part))

    return each_part


def _packed(block: Any, part: int, key: int) -> Iterator[pa.RecordBatch]:
    name, pickled = uuid4().hex, pickle.dumps(block, protocol=5)
    for start in range(0, len(pickled), BYTES_A_ROW):
        some = pickled[start : start + BYTES_A_ROW]
        yield pa.record_batch(
            {"key": [key], "part": [part], "block": [name], "start": [start], "bytes": [some]}
        )


def _unpacked(batches: Iterable[pa.RecordBatch]) -> dict[int, list[Any]]:
    """Each part's blocks, from rows in any order."""
    rows: dict[tuple[int, str], dict[int, pa.Buffer]] = {}
    for batch in batches:
        labels = (batch[name].to_pylist() for name in ("part", "block", "start"))
        for part, name, start, some in zip(*labels, batch["bytes"], strict=True):
            rows.setdefault((part, name), {})[start] = some.as_buffer()
    blocks: dict[int, list[Any]] = {}
    for part, name in list(rows):
        block = pickle.loads(b"".join(some for _, some in sorted(rows.pop((part, name)).items())))
        if isinstance(block, InputError):
            raise block
        blocks.setdefault(part, []).append(block)
    return blocks
