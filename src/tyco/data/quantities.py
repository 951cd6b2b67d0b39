"""Columns as numbers, whether they hold numbers or text."""

import math
import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tyco.arrays import Doubles
from tyco.data.columns import Coded, Column, is_missing
from tyco.data.texts import quoted
from tyco.errors import InputError

GAPS = frozenset(
    ["", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n", "-", "–", "—", "?", "."]
)
"""How databases, R, pandas and people write that a number is missing, in lower case."""

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:([,. '’])\d{3})(?:\1\d{3})*(?:(?!\1)[.,](\d+))?")
_DOUBTFUL = re.compile(r"\s*[+-]?[1-9]\d{0,2}[,.]\d{3}\s*%?")
_AS_NUMBERS = "; write 4/5 as 4, and words as numbers, such as 1 for up and 0 for down"


def read_number(text: str, decimal_mark: str = ".") -> float:
    """NaN for a gap. `decimal_mark` settles `1,234` and `1.234`; if it is empty, they raise as other text does."""
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-")
    if text.lower() in GAPS:
        return math.nan
    text = text.removesuffix("%").rstrip()
    if grouped := _GROUPED.fullmatch(text):
        mark, fraction = grouped.groups()
        doubtful = _DOUBTFUL.fullmatch(text)
        if doubtful and not decimal_mark:
            raise ValueError(
                f"could have {mark!r} for decimals or for thousands; write it without the thousands"
            )
        if not doubtful or mark != decimal_mark:
            whole = text[: -len(fraction) - 1] if fraction else text
            return float(f"{whole.replace(mark, '')}.{fraction or 0}")
    if "_" in text:  # Python would read 4_5 as 45
        raise ValueError
    return float(text.replace(",", "."))


def _decimal_mark(texts: list[str], decimal_comma: bool) -> str:
    """The decimal mark that a column's clear values show, else the likely one; empty if it stays in doubt."""
    doubtful = "".join(text for text in texts if _DOUBTFUL.fullmatch(text))
    if not doubtful:
        return "."
    for text in texts:
        if (marks := re.findall(r"[.,](?=\d)", text)) and not _DOUBTFUL.fullmatch(text):
            groups = len(marks) > 1 and marks[-1] == marks[0]
            return {",": ".", ".": ","}[marks[-1]] if groups else marks[-1]
    if "," in doubtful:
        return "," if decimal_comma else ""
    return "" if decimal_comma and any(len(text) > 1 and text.isdecimal() for text in texts) else "."


def read_numbers(values: list[Any], decimal_comma: bool, refuse: Callable[[int, str], Exception]) -> Doubles:
    """Numbers from text or from objects; `refuse(k, complaint)` is raised for the first value that is neither."""
    try:
        if "_" not in "".join(values) and not decimal_comma:
            return np.array(list(map(float, values)), np.float64)
    except (TypeError, ValueError):
        pass  # not all plain numbers in text, so each needs a closer look
    mark = _decimal_mark([value for value in values if isinstance(value, str)], decimal_comma)
    numbers = np.empty(len(values))
    for k, value in enumerate(values):
        try:
            if isinstance(value, str):
                numbers[k] = read_number(value, mark)
            else:
                numbers[k] = math.nan if is_missing(value) else float(value)
        except (TypeError, ValueError, OverflowError) as error:
            raise refuse(k, str(error) if _DOUBTFUL.fullmatch(str(value)) else "is not a number") from None
    return numbers


def as_numbers(
    column: Column, kind: type[np.floating[Any]], what: str, place: Callable[[int], str], decimal_comma: bool
) -> NDArray[Any]:
    """A new array of floats, NaN where a value is missing."""

    def refuse(row: int, complaint: str = "is not a number") -> InputError:
        hint = _AS_NUMBERS if (what, complaint) == ("rating", "is not a number") else ""
        return InputError(f"{place(row)}: the {what} {quoted(column[row])} {complaint}{hint}")

    with np.errstate(over="ignore"):  # the caller reports infinities
        if isinstance(column, Coded):
            values = read_numbers(
                column.texts.tolist(), decimal_comma, lambda k, why: refuse(column.first_row(k), why)
            )
            return values.astype(kind)[column.codes]
        if column.dtype.kind == "O":
            return read_numbers(column.tolist(), decimal_comma, refuse).astype(kind)
        if column.dtype.kind not in "iufb" and len(column):
            raise refuse(0)
        numbers = np.array(column, kind)
    if hasattr(column, "mask"):
        numbers[np.ma.getmaskarray(column)] = np.nan
    return numbers
