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


def read_number(text: str, decimal_comma: bool = False) -> float:
    """NaN for a gap. Raises ValueError for other text, and for `1,234` unless commas are decimal marks."""
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-")
    if text.lower() in GAPS:
        return math.nan
    if grouped := _GROUPED.fullmatch(text):
        mark, fraction = grouped.groups()
        if fraction or mark not in ",." or text.count(mark) > 1:
            whole = text[: -len(fraction) - 1] if fraction else text
            return float(f"{whole.replace(mark, '')}.{fraction or 0}")
        if mark == "," and not decimal_comma:
            raise ValueError("its comma could mark decimals or thousands")
    if "_" in text:  # Python would read 4_5 as 45
        raise ValueError
    return float(text.replace(",", "."))


def read_numbers(values: list[Any], decimal_comma: bool, refuse: Callable[[int], Exception]) -> Doubles:
    """Numbers from text or from objects; `refuse(k)` is raised for the first value that is neither."""
    try:
        if "_" not in "".join(values):
            return np.array(list(map(float, values)), np.float64)
    except (TypeError, ValueError):
        pass  # not all plain numbers in text, so each needs a closer look
    decimal_comma = decimal_comma or any(
        isinstance(value, str) and re.fullmatch(r"\s*[+-]?\d+,(\d\d?|\d{4,})\s*", value) for value in values
    )
    numbers = np.empty(len(values))
    for k, value in enumerate(values):
        try:
            if isinstance(value, str):
                numbers[k] = read_number(value, decimal_comma)
            else:
                numbers[k] = math.nan if is_missing(value) else float(value)
        except (TypeError, ValueError, OverflowError):
            raise refuse(k) from None
    return numbers


def as_numbers(
    column: Column, kind: type[np.floating[Any]], what: str, place: Callable[[int], str], decimal_comma: bool
) -> NDArray[Any]:
    """A new array of floats, NaN where a value is missing."""

    def refuse(row: int) -> InputError:
        return InputError(f"{place(row)}: the {what} {quoted(column[row])} is not a number")

    with np.errstate(over="ignore"):  # the caller reports infinities
        if isinstance(column, Coded):
            values = read_numbers(column.texts.tolist(), decimal_comma, lambda k: refuse(column.first_row(k)))
            return values.astype(kind)[column.codes]
        if column.dtype.kind == "O":
            return read_numbers(column.tolist(), decimal_comma, refuse).astype(kind)
        if column.dtype.kind not in "iufb" and len(column):
            raise refuse(0)
        numbers = np.array(column, kind)
    if hasattr(column, "mask"):
        numbers[np.ma.getmaskarray(column)] = np.nan
    return numbers
