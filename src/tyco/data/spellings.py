"""What spreadsheets, databases and stray quotes do to a file's ids: undone where that is certain, else reported."""

import re
from collections.abc import Callable
from decimal import Decimal
from itertools import takewhile

import numpy as np

from tyco.data.columns import Coded, Column
from tyco.data.notices import warn
from tyco.data.texts import Texts, objects, quoted
from tyco.errors import InputError

_NULLS = frozenset(["NaN", "NULL", "null", "\\N", "#N/A", "N/A", "n/a", "<NA>"])
_NULLS_AMONG_INTEGERS = ("nan", "None")  # among words, these could be names
_EXPONENT = re.compile(r"-?\d(?:[.,](\d+))?[eE]\+(\d\d)")
_ZERO_DECIMALS = re.compile(r"-?(0|[1-9]\d*)[.,]0+")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([,. '’\xa0\u202f])\d{3}(\1\d{3})*")
_SHOWN_IN_FULL = 11  # Excel abbreviates a number with more digits than this


def checked_ids(column: Column, place: Callable[[int], str]) -> Column:
    if not isinstance(column, Coded):
        return column
    column = _without_nulls(column)
    texts = column.texts
    for code in _holding(texts, b"+\n"):
        exponent = _EXPONENT.fullmatch(text := texts[code])
        if exponent and int(exponent[2]) >= max(_SHOWN_IN_FULL, len(exponent[1] or "") + 1):
            complaint = "was rounded by a spreadsheet; export the column again as text"
        elif "\n" in text:
            complaint = "runs over several lines; is a quote left open?"
        else:
            continue
        raise InputError(f"{place(column.first_row(code))}: the id {quoted(text)} {complaint}")

    values, plain = texts.spans.integers()
    worded = np.flatnonzero(~plain & (texts.sizes > 0))
    if not len(worded):
        return column
    grouping = bool(plain.any() and np.abs(values[plain]).max() < 1000)
    spelled = (_as_integer(texts[int(code)], grouping) for code in worded)
    integers = list(takewhile(lambda text: text is not None, spelled))
    if len(integers) == len(worded) and (plain.any() or any(integers)):
        respelled = objects(texts.tolist())
        respelled[worded] = integers
        merged, codes = Texts.of(respelled).spans.distinct()
        return Coded(merged, codes[column.codes])
    if len(worded) <= 3 and plain.sum() >= 5 and (odd := texts[worded[0]])[0] != "0":
        warn(
            f"{place(column.first_row(worded[0]))}: the id {quoted(odd)} stands among integers; "
            "while its row is in use, all these ids come back as text"
        )
    return column


def _without_nulls(column: Coded) -> Coded:
    """As an id, a database's null would pool every guest into one user."""
    texts = column.texts
    short = np.flatnonzero((texts.sizes > 0) & (texts.sizes <= max(map(len, _NULLS))))
    nulls = short[Texts.of(sorted(_NULLS)).places(texts.select(short)) >= 0]
    if not len(nulls):
        return column
    stops = texts.offsets[1:].copy()
    stops[nulls] = texts.offsets[nulls]
    merged, codes = texts.spans._replace(stops=stops).distinct()
    return Coded(merged, codes[column.codes])


def _as_integer(text: str, grouping: bool) -> str | None:
    """A number format's integer in plain digits, or empty text for a null; None for any other id."""
    if text in _NULLS_AMONG_INTEGERS:
        return ""
    if grouping and (grouped := _THOUSANDS.fullmatch(text)):
        return text.replace(grouped[1], "")
    if _EXPONENT.fullmatch(text) or _ZERO_DECIMALS.fullmatch(text):
        value = Decimal(text.replace(",", "."))
        return str(int(value)) if value == int(value) else None
    return None


def _holding(texts: Texts, marks: bytes) -> list[int]:
    """The strings that hold any of these bytes."""
    places = np.flatnonzero(np.logical_or.reduce([texts.data == mark for mark in marks]))
    return np.unique(texts.offsets.searchsorted(places, "right") - 1).tolist()
