"""A file of any supported format as a frame."""

import glob
import itertools
import json
import re
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tyco.data.columns import Coded, Column, as_column
from tyco.data.delimited import Collector, Lines, check_width, records_in
from tyco.data.dialect import find_dialect
from tyco.data.frames import Frame, as_frame, check_rows
from tyco.data.streams import Source, as_utf8, name_of, opened
from tyco.data.texts import Texts, printable
from tyco.errors import InputError

Pick = Callable[[Frame], Iterable[int]]
"""Given a frame that has only its header so far, the columns to keep."""

_NETFLIX = re.compile(rb"\d+:\r?\n\d+,\d,\d{4}-")


def read_frame(
    path: Source,
    encoding: str | None,
    expected: Collection[str] = (),
    pick: Pick | None = None,
    spaces: bool = True,
) -> Frame:
    """With `pick`, only those columns are kept, compactly, and each may be asked for once."""
    name = name_of(path)
    if str(path) != "-" and (folder := Path(path).expanduser()).is_dir():
        return _read_folder(folder, name)
    with opened(path) as (first, blocks):
        if first.startswith(b"PAR1\x15"):
            return _read_parquet_stream(path, blocks, name)
        if _NETFLIX.match(first):
            return _read_netflix([(name, blocks)], name)
        blocks = as_utf8(blocks, encoding, name)
        head = next(blocks)
        blocks = itertools.chain([head], blocks)
        if re.match(rb'((#|//|```).*\n)?\s*(\[\s*)?\{\s*"', head):
            return _read_json(b"".join(blocks).decode(), name)
        return _read_delimited(head, blocks, name, expected, pick, spaces)


def _read_delimited(
    head: bytes,
    blocks: Iterator[bytes],
    name: str,
    expected: Collection[str],
    pick: Pick | None,
    spaces: bool,
) -> Frame:
    dialect, lines = find_dialect(head, name, expected, spaces), Lines()
    width = dialect.width
    while (
        pick and not dialect.header and width > 4 and not any(any(row[width - 1 :]) for row in dialect.sample)
    ):
        width -= 1  # separators that a spreadsheet left at the end of each line
    collectors: dict[int, Collector] = {}
    frame = Frame(
        dialect.header, width, lambda k: collectors[k].finish(), lines.place, name, dialect.separator == ";"
    )
    frame.numbered = dialect.starts_with_row_numbers
    collectors.update((k, Collector(integers=bool(pick))) for k in (pick(frame) if pick else range(width)))
    for records in records_in(blocks, dialect.separator, name):
        if records.line[0] < dialect.first_line:
            records = records.select(records.line >= dialect.first_line)
        check_width(records, width, name)
        lines.add(records.line, name)
        for position, collector in collectors.items():
            collector.add(records.column(position))
    if not pick:
        frame.column = [collector.finish() for collector in collectors.values()].__getitem__
    return frame


def _read_json(text: str, name: str) -> Frame:
    """JSON Lines, one array of objects, or one object of columns."""
    rows: list[Any] = []
    is_whole = re.match(r"\s*(\[|\{\s*\n)", text)
    lines = [(1, text)] if is_whole else list(enumerate(text.split("\n" if "\n" in text else "\r"), 1))
    lines = [(number, line) for number, line in lines if line.strip()]
    for number, line in lines:
        try:
            rows.append(json.loads(line))
        except (ValueError, RecursionError) as error:
            number += getattr(error, "lineno", 1) - 1
            raise InputError(f"line {number} of {name} is not JSON: {getattr(error, 'msg', error)}") from None
    if len(rows) == 1 and isinstance(rows[0], dict) and len(rows[0]) > 1:
        columns = {key: list(v.values()) if isinstance(v, dict) else v for key, v in rows[0].items()}
        if all(isinstance(column, list) for column in columns.values()):  # as pandas writes by default
            return replace(
                as_frame(columns, ""), place=lambda row: f"record {row + 1} of {name}", source=name
            )
    in_array = len(rows) == 1 and isinstance(rows[0], list)
    rows = rows[0] if in_array else rows

    def place(row: int) -> str:
        return f"record {row + 1} of {name}" if in_array else f"line {lines[row][0]} of {name}"

    for row, record in enumerate(rows):
        if not isinstance(record, dict):
            raise InputError(f"{place(row)} is not a JSON object")
    return replace(as_frame(rows, ""), place=place, source=name)


def _read_folder(folder: Path, name: str) -> Frame:
    for pattern in ("training_set/mv_*.txt", "mv_*.txt", "combined_data_*.txt"):
        if files := sorted(folder.glob(pattern)):
            return _read_netflix(_each_opened(files), name)
    if files := sorted(folder.glob("[!._]*.parquet")):
        return _read_parquet(files, name)
    raise InputError(
        f"{name} is a folder, with neither Parquet files nor the Netflix Prize's; name a file in it"
    )


def _each_opened(files: list[Path]) -> Iterator[tuple[str, Iterator[bytes]]]:
    for file in files:
        with opened(file) as (_, blocks):
            yield name_of(file), blocks


def _read_netflix(files: Iterable[tuple[str, Iterator[bytes]]], source: str) -> Frame:
    """A line `ITEM:` heads each item's lines of `user,rating,date`."""
    lines, user, item, rating, time = Lines(), Collector(), Collector(), Collector(), Collector()
    for name, blocks in files:
        current = np.array([-1])
        for records in records_in(blocks, ",", name):
            labels = records.column(0)
            heads = (records.size == 1) & (labels.data[labels.stops - 1] == ord(":"))
            ids, plain = labels._replace(stops=labels.stops - 1).select(heads).integers()
            current = np.append(current[-1], np.where(plain, ids, -1))
            records, owner = records.select(~heads), current[heads.cumsum()[~heads]]
            check_width(records, 3, name)
            if (owner < 0).any():
                raise InputError(
                    f"line {records.line[owner.argmin()]} of {name} follows no line such as '17:'"
                )
            lines.add(records.line, name)
            item.add_integers(owner)
            for position, collector in enumerate((user, rating, time)):
                collector.add(records.column(position))
    columns = (user, item, rating, time)
    return Frame(["user", "item", "rating", "date"], 4, lambda k: columns[k].finish(), lines.place, source)


def _read_parquet_stream(path: Source, blocks: Iterator[bytes], name: str) -> Frame:
    file = Path(path).expanduser()
    if str(path) != "-" and file.is_file() and file.suffix not in (".gz", ".bz2", ".xz"):
        return _read_parquet([file], name)
    with tempfile.TemporaryDirectory() as folder:  # Parquet is read from its end, which a pipe cannot do
        copy = Path(folder, "table.parquet")
        with copy.open("wb") as out:
            out.writelines(blocks)
        frame = _read_parquet([copy], name)
        return replace(frame, column=[frame.column(k) for k in range(frame.width)].__getitem__)


def connect() -> Any:
    """DuckDB, with nothing that reaches the network, draws on the terminal or leaves files behind."""
    import duckdb

    off = dict.fromkeys(("autoinstall_known_extensions", "autoload_known_extensions"), "false")
    connection = duckdb.connect(config={**off, "temp_directory": ""})
    connection.execute("SET enable_progress_bar = false")
    return connection


def _read_parquet(files: list[Path], name: str) -> Frame:
    import duckdb

    def refusal(error: Exception) -> InputError:
        return InputError(f"cannot read {name} as Parquet: {printable(str(error).splitlines()[0])}")

    connection = connect()
    try:
        table = connection.read_parquet(
            [glob.escape(str(file.resolve())) for file in files], hive_partitioning=False
        )
        check_rows(n_rows := table.shape[0])
    except duckdb.Error as error:
        raise refusal(error) from None

    def fetched(expression: str) -> Any:
        (values,) = table.project(expression).fetchnumpy().values()
        return values

    def coded(expression: str) -> Coded:
        """Text numbered by DuckDB, so that only its distinct values become Python objects."""
        table.project(f"{expression} AS text").create_view("texts")
        connection.execute("CREATE OR REPLACE TYPE labels AS ENUM (SELECT DISTINCT text FROM texts)")
        ((labels,),) = connection.sql("SELECT enum_range(NULL::labels)").fetchall()
        return Coded(Texts.of(labels), fetched(f"enum_code({expression}::labels)::INTEGER"))

    def column(k: int) -> Column:
        kind, field = table.types[k].id, f"#{k + 1}"
        try:
            if n_rows and kind in ("varchar", "decimal", "hugeint", "uuid", "enum"):
                return coded(f"coalesce({field}::VARCHAR, '')")
            zoned = kind == "timestamp with time zone"
            return as_column(fetched(f"make_timestamp(epoch_us({field}))" if zoned else field))
        except duckdb.Error as error:
            raise refusal(error) from None

    return Frame(table.columns, len(table.columns), column, lambda row: f"row {row + 1} of {name}", name)
