"""A Spark frame's columns, found and read by the rules for any other table."""

import re
from dataclasses import replace
from typing import Any

from pyspark.sql import DataFrame

from tyco.arrays import Longs
from tyco.data.frames import Frame, as_frame
from tyco.data.headers import Columns, Layout, find_layout
from tyco.data.notices import warn
from tyco.data.ratings import Pairs
from tyco.errors import InputError
from tyco.spark.shards import Stretch


def layout_of(frame: DataFrame, what: str, columns: Columns, needed: tuple[str, ...]) -> Layout:
    if not isinstance(frame, DataFrame):
        raise InputError(f"expected the {what} as a Spark DataFrame, not {type(frame).__name__}")
    names = frame.columns
    unnamed = all(re.fullmatch(r"_c?\d+", name) for name in names)  # as Spark names tuples and bare files
    outline = Frame(None if unnamed else names, len(names), _not_read, source=f"the {what}")
    layout = find_layout(outline, columns, needed)
    if outline.header and layout.guessed and len(names) > 1:
        taken = ", ".join(f"{outline.label(layout.positions[role])} as the {role}" for role in layout.guessed)
        warn(f"{outline.source}: took {taken}; the `columns` option says otherwise or confirms it")
    return layout


def selected(frame: DataFrame, positions: dict[str, int]) -> DataFrame:
    """Only these columns, under these names. By position, since Spark reads dots in a name as a path."""
    numbered = frame.toDF(*(f"c{position}" for position in range(len(frame.columns))))
    return numbered.select(*(numbered[position].alias(name) for name, position in positions.items()))


def table_of(stretch: Stretch, positions: dict[str, int]) -> Frame:
    """These columns of a stretch, under these names, for the data layer to read."""
    named = {name: stretch.rows.column(position) for name, position in positions.items()}
    return replace(as_frame(named, "rows"), place=stretch.place)


def some_of(pairs: Pairs, rows: Longs) -> Pairs:
    """These rows, with only their own ids, so that the whole vocabulary is not sent to every part."""
    some = pairs.take(rows)
    (users, user), (items, item) = some.users.used(some.user), some.items.used(some.item)
    return Pairs(users, items, user, item, some.time)


def _not_read(position: int) -> Any:
    raise NotImplementedError("a layout is found from the names alone")
