"""Where results go: a table for a terminal, or rows for a file or a pipe."""

import shutil
import sys
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tyco.errors import InputError

if TYPE_CHECKING:
    from tyco.data.table import Table

MOST_ROWS_SHOWN = 500


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    TSV = "tsv"
    JSONL = "jsonl"
    PARQUET = "parquet"


@dataclass(frozen=True)
class Output:
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Write to a .csv, .tsv, .jsonl or .parquet file."
        ),
    ] = None
    format: Annotated[
        Format | None,
        typer.Option(help="By default the file's suffix, a table on a terminal, and CSV in a pipe."),
    ] = None

    @property
    def file(self) -> str | None:
        return None if self.output == "-" else self.output

    @property
    def is_for_people(self) -> bool:
        if self.output is None and self.format is None:
            return sys.stdout.isatty()
        return self.format is Format.TABLE

    def check(self, *inputs: str | None) -> None:
        """Refuse now what could not be written after the work."""
        from tyco.data.writing import format_of

        check_files(inputs, [self.file])
        if self.file is None and self.format is Format.PARQUET and sys.stdout.isatty():
            raise InputError("Parquet is not for a terminal; name a file with -o")
        if self.file is not None and self.format is Format.TABLE:
            raise InputError("--format table is for the screen; a file takes csv, tsv, jsonl or parquet")
        if self.file is not None:
            format_of(self.file, self.format)

    def write(self, table: "Table") -> None:
        from tyco.data.writing import write_table

        if self.is_for_people:
            show(table)
        else:
            write_table(table, self.file, self.format)


def check_files(inputs: Iterable[str | None], outputs: Iterable[str | None] = ()) -> None:
    """Refuse an output that cannot be written, or that would take the place of an input."""
    from tempfile import TemporaryFile

    sources = [name for name in inputs if name is not None]
    if sources.count("-") > 1:
        raise InputError("only one input can be standard input ('-')")
    taken = [Path(name).expanduser() for name in sources if name != "-"]
    written = set()
    for name in (name for name in outputs if name is not None):
        path = Path(name).expanduser()
        if name == "-":
            raise InputError("this output needs a file name, not '-'")
        if path.is_dir() or name.endswith(("/", "\\")):
            raise InputError(f"cannot write {name!r}: give a file name, not a folder")
        if path.exists() and not path.is_file():
            continue  # a device or a named pipe
        if path.exists() and any(source.exists() and path.samefile(source) for source in taken):
            raise InputError(
                f"{name} is also an input, and writing there would destroy it; choose another name"
            )
        if path.resolve() in written:
            raise InputError(f"{name} is named for two outputs")
        written.add(path.resolve())
        try:
            TemporaryFile(dir=path.resolve().parent).close()
        except OSError as error:
            raise InputError(f"cannot write {name} in {path.parent}: {error.strerror}") from error


def say(line: str = "", *, wrap: bool = False) -> None:
    """One line of a result. Control codes in users' text are spelled out, not obeyed."""
    from tyco.data.texts import printable

    line = printable(line)
    print(textwrap.fill(line, shutil.get_terminal_size().columns) if wrap and sys.stdout.isatty() else line)


def tell(message: str) -> None:
    """One line on standard error, which stays out of a pipe's data."""
    from tyco.data.texts import printable

    print(f"tyco: {printable(message)}", file=sys.stderr)


def show(table: "Table") -> None:
    """Print aligned columns, with long text wrapped to the terminal's width."""
    from rich.console import Console
    from rich.table import Table as Layout

    layout = Layout(box=None, pad_edge=False)
    shown = table.take(slice(MOST_ROWS_SHOWN))
    for name in shown.columns:
        is_number = shown[name].dtype.kind in "iuf"
        layout.add_column(name, justify="right" if is_number else "left", no_wrap=is_number, overflow="fold")
    for row in shown.rows():
        layout.add_row(*map(_cell, row.values()))
    width = None if sys.stdout.isatty() else 10_000
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    with console.capture() as drawn:  # Rich would answer a closed pipe with an exit code of its own
        console.print(layout)
    for line in drawn.get().splitlines():
        print(line.rstrip())
    if len(table) > len(shown):
        print(f"... and {len(table) - len(shown):,} more rows. For all of them, use -o FILE or --format csv.")


def _cell(value: Any) -> str:
    from tyco.data.texts import printable

    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or abs(value) >= 0.001 else f"{value:.1e}"
    return printable(str(value))


def with_titles(table: "Table", model: Any) -> "Table":
    """`table` with a last column of its items' titles, if the model has any."""
    from tyco.data.table import Table

    titles = model.titles(table["item"])
    return table if titles is None else Table({**table.to_dict(), "title": titles})
