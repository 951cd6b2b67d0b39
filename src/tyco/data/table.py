"""The table that results come in."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tyco.data.texts import printable

SHOWN_ROWS = 20
SHOWN_WIDTH = 60


class Table:
    """Named NumPy columns of one length: `table["item"]`. Text columns are object arrays of `str`."""

    __slots__ = ("_columns",)

    def __init__(self, columns: dict[str, NDArray[Any]]) -> None:
        self._columns = columns

    @classmethod
    def concat(cls, tables: Sequence["Table"]) -> "Table":
        """The rows of tables that have the same columns."""
        names = tables[0].columns if tables else []
        return cls({name: np.concatenate([table[name] for table in tables]) for name in names})

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    def keys(self) -> list[str]:
        """The column names, which makes `dict(table)` and `{**table}` work."""
        return self.columns

    def __len__(self) -> int:
        return len(next(iter(self._columns.values()), ()))

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __getitem__(self, name: str) -> NDArray[Any]:
        if not isinstance(name, str) or name not in self._columns:
            raise KeyError(f"no column {name!r} among {self.columns}; for rows, use take() or rows()")
        return self._columns[name]

    def take(self, rows: Any) -> "Table":
        """The rows chosen by numbers, flags or a slice."""
        return Table({name: column[rows] for name, column in self._columns.items()})

    def rows(self) -> list[dict[str, Any]]:
        """One dict of plain Python values for each row."""
        values = [column.tolist() for column in self._columns.values()]
        return [dict(zip(self._columns, row, strict=True)) for row in zip(*values, strict=True)]

    def to_dict(self) -> dict[str, NDArray[Any]]:
        return dict(self._columns)

    def to_pandas(self) -> Any:
        import pandas as pd

        return pd.DataFrame(self._columns)

    def to_polars(self) -> Any:
        import polars as pl

        return pl.DataFrame(
            pl.Series(name, column.tolist(), None if len(column) else pl.String)
            if column.dtype == object
            else pl.Series(name, column)
            for name, column in self._columns.items()
        )

    def to_arrow(self) -> Any:
        import pyarrow as pa

        return pa.table(
            {
                name: pa.array(column, pa.string() if column.dtype == object and not len(column) else None)
                for name, column in self._columns.items()
            }
        )

    def __repr__(self) -> str:
        count, half = len(self), SHOWN_ROWS // 2
        shown = self if count <= SHOWN_ROWS else self.take(np.r_[:half, count - half : count])
        blocks = []
        for name, column in shown._columns.items():
            cells = [printable(name), *map(_cell, column.tolist())]
            if count > SHOWN_ROWS:
                cells.insert(half + 1, "...")
            pad, width = str.rjust if column.dtype.kind in "iuf" else str.ljust, max(map(len, cells))
            blocks.append([pad(cell, width) for cell in cells])
        lines = ["  ".join(cells).rstrip() for cells in zip(*blocks, strict=True)]
        return "\n".join(lines if 0 < count <= SHOWN_ROWS else [*lines, f"({count:,} rows)"])


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or abs(value) >= 0.001 else f"{value:.1e}"
    text = printable("" if value is None else str(value))
    return text if len(text) <= SHOWN_WIDTH else text[: SHOWN_WIDTH - 3] + "..."
