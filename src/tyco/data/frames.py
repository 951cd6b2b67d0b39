"""Any kind of table, as named columns that are converted when first asked for."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np

from tyco.data.columns import Column, as_column, is_single
from tyco.data.table import Table
from tyco.data.texts import quoted
from tyco.errors import InputError, TooLargeError

MOST_ROWS = 2**31 - 1


def row_place(row: int) -> str:
    return f"row {row} (counting from 0)"


@dataclass(eq=False)
class Frame:
    """Columns by position, with their header if there is one."""

    header: list[str] | None
    width: int
    column: Callable[[int], Column]
    place: Callable[[int], str] = row_place
    """Where a row is, in the terms of its source."""
    source: str = "the table"
    decimal_comma: bool = False
    """Whether a comma in a number can only be a decimal mark."""
    numbered: bool = False
    """Whether the first column, which has no header, looks like row numbers."""

    def label(self, position: int) -> str:
        return (
            f"column {quoted(self.header[position])}"
            if self.header
            else f"column {position} (counting from 0)"
        )


def check_rows(count: int) -> None:
    if count > MOST_ROWS:
        raise TooLargeError(
            f"{count:,} rows would take about {count * 24 / 2**30:,.0f} GiB; the limit is {MOST_ROWS:,} rows"
        )


def as_frame(data: Any, what: str) -> Frame:
    """`what` is "ratings", "pairs", "items" or "users"."""
    if isinstance(data, Frame):
        return data
    if isinstance(data, list | tuple):
        return _from_rows(data)
    if isinstance(data, Mapping) and data and _is_keyed_by_id(data):
        raise InputError(
            f"a dict of {what} holds columns, such as {{'user': [...], 'item': [...]}}; "
            f"this one maps {quoted(next(iter(data)))} to {quoted(next(iter(data.values())))}"
        )
    if isinstance(data, Mapping | Table):
        return _from_columns(list(map(str, data)), [data[name] for name in data])
    if isinstance(data, np.ndarray):
        return _from_array(data)
    if isinstance(data, str | os.PathLike):
        raise InputError(f"expected a table of {what}, not {quoted(data)}; read a file with tyco.read_{what}")
    if hasattr(data, "tocoo") and data.ndim == 2:
        cells = data.tocoo()
        frame = _from_columns(["user", "item", "rating"], [cells.row, cells.col, cells.data])
        frame.place = lambda entry: f"row {cells.row[entry]}, column {cells.col[entry]} of the matrix"
        return frame
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return _from_pandas(data)
    if hasattr(data, "sparkSession"):
        raise InputError("a Spark frame goes to tyco.spark.fit, tyco.spark.predict or tyco.spark.recommend")
    import narwhals as nw

    if hasattr(data, "to_struct_array") and not hasattr(data, "to_batches"):  # an Arrow record batch
        return _from_columns(data.column_names, data.columns)
    table = nw.from_native(data, pass_through=True)
    if isinstance(table, nw.LazyFrame):
        table = table.collect()
    if isinstance(table, nw.DataFrame):
        return _from_columns(table.columns, [series.to_native() for series in table.iter_columns()])
    if isinstance(data, Iterable) and not isinstance(data, bytes) and not hasattr(data, "columns"):
        return _from_rows(list(data))
    raise InputError(
        f"expected {what} as a data frame, a dict of columns, a list of tuples or an array, "
        f"not {type(data).__name__}"
    )


def _is_keyed_by_id(data: Mapping[Any, Any]) -> bool:
    """Whether this is {item: rating} or {user: {item: rating}}, as opposed to columns or one row."""
    if all(isinstance(value, Mapping) for value in data.values()):
        return True
    return all(is_single(value) and not isinstance(key, str) for key, value in data.items())


def _from_columns(header: list[str] | None, columns: Sequence[Any]) -> Frame:
    """A bare value stands for a column that repeats it."""
    columns = [c if is_single(c) or hasattr(c, "__len__") else list(c) for c in columns]
    lengths = [None if is_single(column) else len(column) for column in columns]
    sizes = {length for length in lengths if length is not None} or {1}
    if len(sizes) > 1:
        names = header or range(len(columns))
        listed = ", ".join(
            f"{quoted(name)} has {n}" for name, n in zip(names, lengths, strict=True) if n is not None
        )
        raise InputError(f"the columns differ in length: {listed}")
    (count,) = sizes
    check_rows(count)
    return Frame(
        header, len(columns), lambda k: as_column([columns[k]] * count if lengths[k] is None else columns[k])
    )


def _from_pandas(data: Any) -> Frame:
    if any(name is not None and name not in data.columns for name in data.index.names):
        data = data.reset_index()
    names = data.columns.tolist()
    header = None if names == list(range(len(names))) else list(map(str, names))
    check_rows(len(data))

    def column(k: int) -> Column:
        return as_column(data[names[k]] if names.count(names[k]) == 1 else data.iloc[:, k])

    return Frame(header, len(names), column)


def _from_array(data: Any) -> Frame:
    if data.dtype.names:
        return _from_columns(list(data.dtype.names), [data[name] for name in data.dtype.names])
    if data.ndim == 1:
        return _from_rows(data.tolist())
    if data.ndim != 2:
        raise InputError(f"expected an array with two axes, not one of shape {data.shape}")
    check_rows(len(data))
    return Frame(None, data.shape[1], lambda k: as_column(data[:, k]))


def _from_rows(rows: Any) -> Frame:
    if isinstance(rows, tuple) and 1 < len(rows) <= 4 and all(isinstance(row, list) for row in rows):
        raise InputError(
            "a tuple of lists could be rows or columns; give a list of tuples, or a dict of columns"
        )
    if not rows:
        return Frame(None, 0, lambda _: np.zeros(0, np.int64))
    first = rows[0]
    if type(first) not in (tuple, list):
        if isinstance(first, Mapping) and all(isinstance(row, Mapping) for row in rows):
            names = list(dict.fromkeys(name for row in rows for name in row))
            return Frame(
                list(map(str, names)), len(names), lambda k: as_column([r.get(names[k]) for r in rows])
            )
        if isinstance(rows, tuple) and all(map(is_single, rows)):
            return _from_rows([rows])
        if isinstance(rows, tuple) and all(hasattr(column, "dtype") for column in rows):
            return _from_columns(None, rows)
    if not set(map(type, rows)) <= {tuple, list} or len(set(map(len, rows))) > 1:
        for number, row in enumerate(rows):
            if is_single(row) or isinstance(row, Mapping) or not hasattr(row, "__getitem__"):
                raise InputError(f"{row_place(number)} is {quoted(row)}, not a tuple such as (user, item)")
            if len(row) != len(first):
                raise InputError(f"{row_place(number)} has {len(row)} values, but the first has {len(first)}")
    header = list(first._fields) if hasattr(first, "_fields") else None
    return Frame(header, len(first), lambda k: as_column(list(map(itemgetter(k), rows))))
