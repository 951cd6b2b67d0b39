"""Delimited text, read strictly and a block at a time into columns of integers or of coded text."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tyco._kernels import fields
from tyco.arrays import Longs
from tyco.data.columns import Coded, Column, as_text
from tyco.data.frames import check_rows
from tyco.data.notices import counted
from tyco.data.texts import NO_TEXTS, Spans, Texts, quoted
from tyco.errors import InputError, TooLargeError

LONGEST_RECORD = 1 << 24
TEXTS_WAITING = 1 << 19
MOST_COLUMNS = 1 << 15
_FIELDS_AT_ONCE = 1 << 17  # their places stay in the processor's cache until they are used


class Records(NamedTuple):
    """Some consecutive records. The arrays are reused for the next ones."""

    fields: Spans
    first: Longs
    size: Longs
    filled: Longs
    """`size` without the empty fields at the end."""
    line: Longs

    def select(self, rows: Any) -> "Records":
        return Records(self.fields, self.first[rows], self.size[rows], self.filled[rows], self.line[rows])

    def column(self, position: int) -> Spans:
        rows = self.first + position
        return Spans(self.fields.data, self.fields.starts.take(rows), self.fields.stops.take(rows))

    def texts(self, record: int) -> list[str]:
        first = self.first[record]
        return self.fields.select(slice(first, first + self.size[record])).packed().tolist()


def records_in(blocks: Iterator[bytes], separator: str, name: str) -> Iterator[Records]:
    starts, stops = np.empty((2, _FIELDS_AT_ONCE), np.int64)
    records = np.empty((4, _FIELDS_AT_ONCE // 2), np.int64)
    rest, line = bytearray(), 1
    for block in itertools.chain(blocks, [None]):
        rest += b"\n" if block is None else block
        if rest.find(b"\n") < 0:  # classic Mac line ends; the last byte may be half of a CRLF
            rest[:-1] = rest[:-1].replace(b"\r", b"\n")
        data = np.frombuffer(rest, np.uint8)[: rest.rfind(b"\n") + 1]
        done = 0
        while done < len(data):
            text = data[done:]
            found, used, line = fields.split(
                text, ord(separator[0]), len(separator) > 1, line, starts, stops, records
            )
            if found:
                yield Records(Spans(text, starts, stops), *records[:, :found])
            if not used:
                break
            done += used
        rest = rest[done:]
        if len(rest) > LONGEST_RECORD or (block is None and rest):
            if b'"' in rest[: rest.find(b"\n")]:
                raise InputError(f"line {line} of {name} opens a quote that is never closed")
            raise TooLargeError(
                f"line {line} of {name} has {len(rest):,} bytes or more; the limit for one row is "
                f"{LONGEST_RECORD:,} bytes in {MOST_COLUMNS:,} columns"
            )


class Collector:
    """One column, as it arrives. It is held as integers for as long as every field is a plain one or empty."""

    def __init__(self, integers: bool = True) -> None:
        # One growing buffer, of integers or of codes: many small arrays would never go back to the system.
        self._buffer = bytearray()
        self._type: np.dtype[Any] = np.dtype(np.int32)
        self._gaps: list[Longs] = []
        self._texts = None if integers else NO_TEXTS
        self._waiting: list[Coded] = []
        self._n_waiting = 0

    def add(self, spans: Spans) -> None:
        if self._texts is None:
            values, plain = spans.integers()
            if not plain.all() and (plain | (spans.starts == spans.stops)).all():
                self._gaps.append(np.flatnonzero(~plain) + len(self._buffer) // self._type.itemsize)
                values[~plain], plain[:] = 0, True
            if plain.all():
                self.add_integers(values)
                return
            self._waiting, self._texts = [as_text(self._taken())], NO_TEXTS
        self._waiting.append(part := Coded.of(spans))
        self._n_waiting += len(part.texts)
        if self._n_waiting > max(TEXTS_WAITING, 3 * len(self._texts)):  # so the known texts are hashed rarely
            self._texts = self._settled(self._texts)

    def add_integers(self, values: Longs) -> None:
        held = values.astype(self._type)
        if not (held == values).all():
            self._buffer = bytearray(np.frombuffer(self._buffer, self._type).astype(np.int64).data)
            self._type, held = values.dtype, values
        self._buffer += held.data

    def _settled(self, known: Texts) -> Texts:
        # Texts are numbered in order of appearance, so the known ones keep their codes.
        texts, codes = Texts.concat([known, *(part.texts for part in self._waiting)]).spans.distinct()
        start = len(known)
        for part in self._waiting:
            self._buffer += codes[start:].take(part.codes).data
            start += len(part.texts)
        self._waiting, self._n_waiting = [], 0
        return texts

    def _taken(self) -> NDArray[Any]:
        values, gaps = np.frombuffer(self._buffer, self._type), self._gaps
        self._buffer, self._type, self._gaps = bytearray(), np.dtype(np.int32), []
        if not gaps:
            return values
        mask = np.zeros(len(values), np.bool_)
        mask[np.concatenate(gaps)] = True
        return np.ma.masked_array(values, mask)

    def finish(self) -> Column:
        """The column. The collector lets go of its memory, so this is called once."""
        return self._taken() if self._texts is None else Coded(self._settled(self._texts), self._taken())


class Lines:
    """Which line of which file each row came from, kept only where the two stop advancing together."""

    def __init__(self) -> None:
        self._runs: list[tuple[int, str, Longs, Longs]] = []
        self.n_rows = 0

    def add(self, lines: Longs, name: str) -> None:
        if len(lines):
            steady = lines[-1] - lines[0] == len(lines) - 1
            rows = np.zeros(1, np.int64) if steady else np.flatnonzero(np.diff(lines, prepend=-1) != 1)
            self._runs.append((self.n_rows, name, rows, lines[rows]))
            self.n_rows += len(lines)
            check_rows(self.n_rows)

    def place(self, row: int) -> str:
        start, name, rows, lines = next(run for run in reversed(self._runs) if run[0] <= row)
        run = rows.searchsorted(row - start, "right") - 1
        return f"line {lines[run] + row - start - rows[run]} of {name}"


def check_width(records: Records, width: int, name: str) -> None:
    """Refuse a row with too few fields or too many. Empty ones at the end hold nothing, so they may be extra."""
    wrong = (records.size < width) | (records.filled > width)
    if wrong.any():
        row = int(wrong.argmax())
        count = records.size[row]
        hint = "; put quotes around a value that holds the separator" if count > width else ""
        raise InputError(
            f"line {records.line[row]} of {name} has {counted(count, 'field')} where {width} are "
            f"expected ({', '.join(map(quoted, records.texts(row)[:4]))}{', ...' * int(count > 4)}){hint}"
        )
