"""Where results go: a table for a terminal, or rows for a file or a pipe."""

import shutil
import sys
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from tyco.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tyco.data.table import Table

MOST_ROWS_SHOWN = 500
NARROWEST_TEXT = 20  # characters; wrapped tighter than this, titles cannot be read
UNLIMITED_WIDTH = 10_000
GAP = 2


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


def check_model_output(name: str | None) -> None:
    """Refuse before the work, and not after it, to save a model over a file of another kind."""
    from tyco.models.contract.model_file import check_replaceable

    if name is not None:
        check_replaceable(name)


def say(line: str = "", *, wrap: bool = False) -> None:
    """One line of a result. Control codes in users' text are spelled out, not obeyed."""
    line = _safe(line)
    print(textwrap.fill(line, shutil.get_terminal_size().columns) if wrap and sys.stdout.isatty() else line)


def tell(message: str) -> None:
    """One line on standard error, which stays out of a pipe's data."""
    print(f"tyco: {_safe(message)}", file=sys.stderr)


def _safe(text: str) -> str:
    if text.isprintable():  # needs no kernels, so their own refusal of TYCO_SIMD can be told
        return text
    from tyco.data.texts import printable

    return printable(text)


def show(table: "Table") -> None:
    """Print aligned columns. On a terminal long text wraps, and columns that still do not fit are named below."""
    from rich.console import Console
    from rich.table import Table as Layout

    names = table.columns
    if "title" in names and "item" in names:  # files keep it last, so that other columns never move
        names.remove("title")
        names.insert(names.index("item") + 1, "title")
    cells = {name: _cells(table[name][:MOST_ROWS_SHOWN]) for name in names}
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else UNLIMITED_WIDTH
    fitting = _fitting(cells, width)
    layout = Layout(box=None, pad_edge=False)
    for name, wraps in fitting.items():
        justify: Literal["right", "left"] = "right" if table[name].dtype.kind in "iuf" else "left"
        layout.add_column(name, justify=justify, no_wrap=not wraps, overflow="fold")
    for row in zip(*(cells[name] for name in fitting), strict=True):
        layout.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False, color_system=None, width=width)
    with console.capture() as drawn:  # Rich would answer a closed pipe with an exit code of its own
        console.print(layout)
    for line in drawn.get().splitlines():
        print(line.rstrip())
    unshown = names[len(fitting) :]
    if len(table) > MOST_ROWS_SHOWN:
        unshown.append(f"{len(table) - MOST_ROWS_SHOWN:,} of the {len(table):,} rows")
    if unshown:
        say(f"Not shown here, but in a file or a pipe: {', '.join(unshown)}.", wrap=True)


def _fitting(cells: dict[str, list[str]], width: int) -> dict[str, bool]:
    """The first columns that fit in `width`, and whether each is long enough to wrap."""
    from rich.cells import cell_len

    fitting: dict[str, bool] = {}
    for name, texts in cells.items():
        widest = max(map(cell_len, [name, *texts]))
        width -= min(widest, NARROWEST_TEXT) + (GAP if fitting else 0)
        if width < 0 and fitting:
            break
        fitting[name] = widest > NARROWEST_TEXT
    return fitting


def _cells(column: "NDArray[Any]") -> list[str]:
    values = column.tolist()
    if column.dtype.kind != "f":
        return [_safe(str(value)) for value in values]
    if all(value.is_integer() for value in values):
        return [f"{value:.0f}" for value in values]
    is_tiny = max(map(abs, values)) < 0.01
    return [format(value, ".1e" if is_tiny else ".3f") for value in values]


def with_titles(table: "Table", model: Any) -> "Table":
    """`table` with a last column of its items' titles, if the model has any."""
    from tyco.data.table import Table

    titles = model.titles(table["item"])
    return table if titles is None else Table({**table.to_dict(), "title": titles})
