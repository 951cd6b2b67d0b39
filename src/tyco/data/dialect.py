"""A text file's separator, header and first row of data, settled from its first lines."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from tyco.data.delimited import MOST_COLUMNS, records_in
from tyco.data.headers import ROLES, is_usual, plain_name
from tyco.data.notices import warn
from tyco.data.quantities import GAPS
from tyco.errors import InputError, TooLargeError

SEPARATORS = ("::", "\t", ";", ",", "|")
_SAMPLE_BYTES, _SAMPLE_ROWS = 1 << 14, 60
_SURE = 4
_NUMBER = re.compile(r"[+\-−]?[\d.,]*\d[\d.,]*([eE][+-]?\d+)?")
_DIGIT = re.compile(r"\d")
_CATALOGUE_NAMES = re.compile(
    r"id|name|title|genres?|tags?|keywords?|category|categories|description|year|age|gender"
)


class _Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True)
class Dialect:
    separator: str
    header: list[str] | None
    width: int
    first_line: int
    """Rows before this line are titles or the header."""
    sample: list[list[str]]
    """The first rows of data."""

    @property
    def starts_with_row_numbers(self) -> bool:
        """Whether a file with no header would make more sense without its first column, which never repeats."""
        firsts = {row[0] for row in self.sample if row[0].isdecimal()}
        if self.header or len(firsts) < max(4, len(self.sample)):
            return False
        lasts = [abs(float(row[-1])) for row in self.sample if re.fullmatch(r"-?\d+(\.\d+)?", row[-1])]
        if self.width == 3:  # an item where a rating or a time would be
            return any(100 < last < 1e8 for last in lasts)
        return self.width == 4 and bool(lasts) and max(lasts) <= 100  # a rating where a time would be


def _rows(head: bytes, separator: str) -> list[_Row]:
    rows: list[_Row] = []
    try:
        for records in records_in(iter([head]), separator, ""):
            wanted = range(min(len(records.line), _SAMPLE_ROWS - len(rows)))
            rows += [_Row(int(records.line[k]), records.texts(k)) for k in wanted]
    except InputError:
        pass  # the sample ends inside a quote; if the file does too, reading it says so
    return rows


def _known_names(row: _Row, expected: Collection[str]) -> int:
    """Points for the cells that read as column names; fewest for a word that might also be an id or a tag."""
    points = 0
    for cell in row.filled[:50]:
        name = plain_name(cell)
        if _NUMBER.fullmatch(cell):
            continue
        if name in expected or ((is_usual(cell) or name == "id") and name.endswith("id")):
            points += _SURE
        elif name in ROLES:
            points += _SURE - 1
        elif len(name) > 1 and (is_usual(cell) or _CATALOGUE_NAMES.fullmatch(name)):
            points += _SURE // 2
    return points


def _numbers(row: _Row) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in row.cells[:4])


def _is_named(row: _Row, expected: Collection[str]) -> bool:
    return _known_names(row, expected) >= _SURE * (1 + _numbers(row))


def _is_header(row: _Row, body: list[_Row], expected: Collection[str]) -> bool:
    """A row is a header only on evidence: known names, or words above a column of numbers or codes."""
    if _is_named(row, expected) or (len(row.cells) > 2 and not row.cells[0] and _counts_up(row.cells[1:])):
        return True
    columns = [[other.cells[k] for other in body if k < len(other.cells)] for k in range(len(row.cells))]
    if any(
        _NUMBER.fullmatch(cell) or (cell and cell in below)
        for cell, below in zip(row.cells, columns, strict=True)
    ):
        return False
    for cell, below in zip(row.cells, columns, strict=True):
        values = [value for value in below if value.lower() not in GAPS]
        if cell.lower() not in GAPS and values and all(map(_NUMBER.fullmatch, values)):
            return True
    if len(row.cells) == 1:
        return _known_names(row, expected) > 0
    coded = any(len(below) >= 5 and all(map(_DIGIT.search, below)) for below in columns[:1])
    return coded and not any(map(_DIGIT.search, row.cells))


def _counts_up(cells: list[str]) -> bool:
    """Whether this is 0, 1, 2 and so on: what pandas writes for columns that have no names."""
    return cells == list(map(str, range(len(cells))))


def _separator(head: bytes, expected: Collection[str], spaces: bool) -> tuple[str, list[_Row]]:
    if stated := re.match(rb'"?sep=([\t;,|])"?\s*?[\r\n]', head):  # Excel's way to say it
        return stated[1].decode(), _rows(head, stated[1].decode())[1:]
    if b"\t\t" in head and not re.search(rb" |(?<!\t)\t(?!\t)", head) and b"," not in head:
        return " ", _rows(head, " ")  # columns lined up with runs of tabs
    ranked: list[tuple[tuple[bool, float, int], str, list[_Row]]] = []
    for separator in (*SEPARATORS, " ") if spaces else SEPARATORS:
        if separator.encode() not in head or (separator == " " and ranked):
            continue
        rows = _rows(head, separator)
        named = [k for k, row in enumerate(rows[:20]) if len(row.cells) > 1 and _is_named(row, expected)]
        table = [row for row in rows[named[0] if named else 0 :] if not row.cells[0].startswith("# ")]
        widths = Counter(len(row.cells) for row in table if len(row.cells) > 1)
        if widths and (named or 2 * widths.total() >= len(table)):
            steady = max(widths.values()) / len(table)
            # Of two that split every line alike, the one that ends the first field is the outer one.
            ranked.append(((bool(named), steady, -len(table[-1].cells[0])), separator, rows))
    return max(ranked, key=lambda entry: entry[0])[1:] if ranked else (",", _rows(head, ","))


def _is_caption(row: _Row, width: int) -> bool:
    """Whether a row above the table is a title or a comment, as opposed to a broken row of data."""
    if row.cells[0].startswith(("#", "%", "//")) and (len(row.cells) != width or " " in row.cells[0]):
        return not row.cells[0][1:].isdecimal()
    words = row.filled[0]
    return (
        width > 1
        and len(row.filled) == 1
        and not _NUMBER.fullmatch(words)
        and (" " in words or words.isalpha())
    )


def find_dialect(head: bytes, name: str, expected: Collection[str] = (), spaces: bool = True) -> Dialect:
    """`head` is the start of the file; `expected` holds the column names that options mention."""
    head = head[: head.find(b"\n", max(_SAMPLE_BYTES, 8 * head.find(b"\n"))) + 1 or None]
    expected = set(map(plain_name, expected))
    separator, rows = _separator(head, expected, spaces)
    if not rows:
        return Dialect(separator, None, 0, 1, [])
    width = Counter(len(row.cells) for row in rows if len(row.cells) > 1).most_common(1) or [(1, 0)]
    usual = width[0][0]
    if usual > MOST_COLUMNS:
        raise TooLargeError(f"{name} has {usual:,} columns; the limit is {MOST_COLUMNS:,}")

    start = 0
    while start < len(rows) - 1 and _is_caption(rows[start], usual) and not _is_named(rows[start], expected):
        start += 1
    for k, row in enumerate(rows[start:20], start):  # anything but data may stand above a sure header
        is_wide = len(row.filled) > 1 and len(row.cells) >= usual - 1
        if is_wide and _is_named(row, expected) and (k == start or _known_names(row, expected) > _SURE):
            start = k
            break
        if _numbers(row) and len(row.filled) >= min(usual, 3) and len(row.cells) == usual:
            break
    first, body = rows[start], rows[start + 1 :]
    if len(first.cells) > 3 and _counts_up(first.cells):
        return Dialect(separator, None, usual, first.line + 1, [row.cells for row in body])
    if len(first.cells) == 3 and _counts_up(first.cells):
        warn(f"line {first.line} of {name} is 0, 1, 2, and is read as data; if it is a header, remove it")
    if not _is_header(first, body, expected):
        return Dialect(separator, None, usual, first.line, [row.cells for row in rows[start:]])
    named = max(k + 1 for k, cell in enumerate(first.cells) if cell)
    header = [cell.strip() for cell in first.cells[: max(named, min(usual, len(first.cells)))]]
    return Dialect(separator, header, len(header), first.line + 1, [row.cells for row in body])
