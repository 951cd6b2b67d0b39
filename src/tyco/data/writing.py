"""Writing tables as CSV, JSON Lines or Parquet."""

import gzip
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from tyco.data.atomic import replacing
from tyco.data.sources import connect
from tyco.data.streams import Source, name_of
from tyco.data.table import Table
from tyco.data.texts import printable, quoted
from tyco.errors import InputError

FORMATS = {".csv": "csv", ".tsv": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}
_ROWS_AT_ONCE = 1 << 16
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]|::|^\s|\s$')  # any separator that a spreadsheet might split on


def format_of(path: Source | None, format: str | None = None) -> str:
    """The format that `write_table` would use; it raises what that would, so call it before long work."""
    if format is not None and format not in FORMATS.values():
        raise InputError(f"the format must be csv, tsv, jsonl or parquet, not {quoted(format)}")
    if path is None or os.fspath(path) == "-":
        return format or "csv"
    file = Path(path).expanduser()
    if file.is_dir() or not file.resolve().parent.is_dir():
        raise InputError(
            f"cannot write {name_of(path)}: {'it is a' if file.is_dir() else 'there is no such'} folder"
        )
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    if format is None and suffix not in FORMATS and (file.is_file() or not file.exists()):
        raise InputError(f"cannot tell the format of {name_of(path)}: end its name with {', '.join(FORMATS)}")
    return format or FORMATS.get(suffix, "csv")


def write_table(table: Table, path: Source | None = None, format: str | None = None) -> None:
    """Write to `path` atomically, or to standard output if that is None or "-". A name ending in .gz is compressed.

    In CSV, text that a spreadsheet would run as a formula gets an apostrophe, which tyco's readers take off.
    """
    format = format_of(path, format)
    with _output(path) as out:
        if format == "parquet":
            _write_parquet(table, out)
            return
        for text in (
            _json_lines(table) if format == "jsonl" else _delimited(table, "," if format == "csv" else "\t")
        ):
            if path is None or os.fspath(path) == "-":
                text = "\n".join(_for_terminal(text)) if sys.stdout.isatty() else text
            out.write(text.encode())


def _for_terminal(text: str) -> Iterator[str]:
    return ("\t".join(map(printable, line.split("\t"))) for line in text.split("\n"))


@contextmanager
def _output(path: Source | None) -> Iterator[Any]:
    if path is None or os.fspath(path) == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with replacing(path) as temporary, temporary.open("wb") as file:
        zipped = os.fspath(path).lower().endswith(".gz")
        with gzip.GzipFile("", "wb", 6, file, mtime=0) if zipped else nullcontext(file) as out:
            yield out


def _spelled(column: NDArray[Any], spell: Callable[[Any], str], missing: str) -> list[str]:
    """Each cell as text. Results repeat ids and titles, so each distinct one is spelled once."""
    if column.dtype.kind in "iuf":  # in the fewest digits that restore them, ten times as fast as repr
        numbers = orjson.dumps(np.ascontiguousarray(column), option=orjson.OPT_SERIALIZE_NUMPY)
        return numbers[1:-1].decode().replace("null", missing).split(",")
    values = column.tolist()
    spellings = {value: missing if value is None else spell(value) for value in set(values)}
    return list(map(spellings.__getitem__, values))


def _rows(table: Table, spell: Callable[[Any], str], missing: str) -> Iterator[Iterator[tuple[str, ...]]]:
    for start in range(0, len(table), _ROWS_AT_ONCE):
        part = table.take(slice(start, start + _ROWS_AT_ONCE))
        yield zip(*(_spelled(part[name], spell, missing) for name in part), strict=True)


def _csv_cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value != value else str(value)
    if _FORMULA.match(value):
        value = f"'{value}"
    return '"' + value.replace('"', '""') + '"' if _NEEDS_QUOTES.search(value) else value


def _delimited(table: Table, separator: str) -> Iterator[str]:
    yield separator.join(map(_csv_cell, table)) + "\n"
    for rows in _rows(table, _csv_cell, ""):
        yield "\n".join(map(separator.join, rows)) + "\n"


def _json_cell(value: Any) -> str:
    return "null" if value != value else json.dumps(value, ensure_ascii=False, default=lambda v: v.item())


def _json_lines(table: Table) -> Iterator[str]:
    line = "{" + ", ".join(f"{_json_cell(name).replace('%', '%%')}: %s" for name in table) + "}\n"
    for rows in _rows(table, _json_cell, "null"):
        yield "".join(map(line.__mod__, rows))


def _write_parquet(table: Table, out: Any) -> None:
    names = ('"' + name.replace('"', '""') + '"' for name in table)
    casts = ("::VARCHAR" if table[name].dtype.kind in "OU" else "" for name in table)
    chosen = ", ".join(
        f"c{k}{cast} AS {name}" for k, (cast, name) in enumerate(zip(casts, names, strict=True))
    )
    with connect() as connection, tempfile.TemporaryDirectory() as folder:
        connection.register(
            "results", {f"c{k}": np.ascontiguousarray(table[name]) for k, name in enumerate(table)}
        )
        file = Path(folder, "table.parquet")
        connection.sql(f"SELECT {chosen} FROM results").write_parquet(str(file), compression="zstd")
        with file.open("rb") as written:
            shutil.copyfileobj(written, out)
