"""Times as seconds since 1970, from numbers, date objects and the ways that people write dates."""

import math
import re
from collections.abc import Callable
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any

import numpy as np

from tyco.arrays import Doubles
from tyco.data.columns import Coded, Column, is_missing
from tyco.data.quantities import GAPS, as_numbers, read_number
from tyco.data.texts import Texts, quoted
from tyco.errors import InputError

_EPOCH = datetime(1970, 1, 1)
_SPREADSHEET_1970 = 25_569
_NO_DATE = "0000-00-00"  # MySQL's
_ISO = re.compile(r"(\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)?)(Z|[+-]\d\d:?\d\d)?", re.ASCII)
_MONTHS = "january february march april may june july august september october november december"
_ZONES = {
    "est": -5,
    "edt": -4,
    "cst": -6,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
    "cet": 1,
    "cest": 2,
}
_CLOCK = re.compile(
    r"(?:(?<=\d)t|\bat |(?<![\d:]))(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\b\.?)?"
    rf"\s*(?:z\b|utc|gmt|({'|'.join(_ZONES)})\b)?\s*(?:([+-])(\d\d):?(\d\d)?)?"
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s*")
_LEAVE_OUT = "Write dates as 2024-01-31, or leave the times out by naming the other columns with `columns`"


@lru_cache(maxsize=2**16)
def _midnights(text: str) -> tuple[float, float]:
    """The start of a day when read day first, and when read month first; NaN where that is no date."""
    parts = re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b( of)?", "", _WEEKDAY.sub("", text)))
    words = [part for part in parts if not part.isdecimal()]
    digits = [part for part in parts if part.isdecimal()]
    if len(parts) != 3 or len(words) > 1 or max(map(len, digits)) > 4:
        return math.nan, math.nan
    if words:
        months = [k for k, name in enumerate(_MONTHS.split(), 1) if name.startswith(words[0])]
        month = str(months[0] if months and len(words[0]) > 2 else 0)
        year, day = digits if len(digits[0]) == 4 else digits[::-1]
        return (_midnight(year, month, day),) * 2
    if len(digits[0]) == 4:
        return (_midnight(*digits),) * 2
    first, second, year = digits
    day_first, month_first = _midnight(year, second, first), _midnight(year, first, second)
    return day_first, day_first if "." in text and not math.isnan(day_first) else month_first


def _midnight(year: str, month: str, day: str) -> float:
    century = 0 if len(year) > 2 else 1900 if int(year) >= 69 else 2000
    try:
        return (datetime(century + int(year), int(month), int(day)) - _EPOCH).total_seconds()
    except ValueError:
        return math.nan


def _seconds(moment: datetime) -> float:
    return (moment - _EPOCH).total_seconds() if moment.tzinfo is None else moment.astimezone(UTC).timestamp()


def read_date(text: str) -> tuple[float, float]:
    """A date with or without a time, read day first and month first. One with no zone is in UTC."""
    text, seconds = text.strip().lower(), 0.0
    if len(text) > 60:
        return math.nan, math.nan
    if clock := _CLOCK.search(text):
        hour, minute, second, half, zone, sign, hours_off, minutes_off = clock.groups()
        if int(hour) > (12 if half else 24) or int(minute) > 59:
            return math.nan, math.nan
        hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
        ahead = (
            int(f"{sign}1") * (60 * int(hours_off) + int(minutes_off or 0))
            if sign
            else 60 * _ZONES.get(zone, 0)
        )
        seconds = 60 * (60 * hours + int(minute) - ahead) + float((second or "0").replace(",", "."))
        text = f"{text[: clock.start()]} {text[clock.end() :]}"
    day_first, month_first = _midnights(text)
    return day_first + seconds, month_first + seconds


def _readings(value: Any) -> tuple[float, float] | float:
    """A date's two readings, or a bare number in units yet to be settled."""
    if isinstance(value, str):
        try:
            if value.replace(".", "", 1).isdecimal():
                return float(value)
            if value.startswith(_NO_DATE):
                return math.nan
            if value[4:5] == "-":
                return (_seconds(datetime.fromisoformat(value)),) * 2
            return read_number(value) if ":" not in value and "/" not in value[2:] else read_date(value)
        except (ValueError, OverflowError):
            return math.nan if value.strip().lower() in GAPS else read_date(value)
    if is_missing(value):
        return math.nan
    if isinstance(value, np.datetime64):
        return (float((value - np.datetime64(0, "s")) / np.timedelta64(1, "s")),) * 2
    if isinstance(value, date):
        return (_seconds(value if isinstance(value, datetime) else datetime(*value.timetuple()[:3])),) * 2
    return float(value) if hasattr(value, "__float__") else (math.nan, math.nan)


def _range(numbers: Doubles) -> tuple[float, float]:
    return np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)


def _from_numbers(numbers: Doubles) -> Doubles:
    return _in_seconds(numbers, *_range(numbers))


def _in_seconds(numbers: Doubles, low: float, high: float) -> Doubles:
    """Settle the unit by size: seconds, milli-, micro- or nanoseconds, or a date written as 20240131."""
    for first, last, spelling in ((19e6, 21e6, "%Y%m%d"), (19e12, 21e12, "%Y%m%d%H%M%S")):
        if first < low <= high < last:
            values, places = np.unique(numbers, return_inverse=True)
            try:
                dates = [v if v != v else _seconds(datetime.strptime(f"{v:.0f}", spelling)) for v in values]
            except ValueError:
                break  # a count that merely looks like a date
            return np.array(dates)[places]
    for _ in range(3):
        if high >= 1e11:  # the year 5138 in seconds, and 1973 in the next unit
            np.divide(numbers, 1000, out=numbers, where=numbers >= 1e11)
            high /= 1000
    return numbers


def as_times(
    column: Column, place: Callable[[int], str], day_first: bool | None = None, is_date: bool = False
) -> Doubles | None:
    """Seconds since 1970, NaN where missing; None if every row lacks a time.

    `is_date` says that the column is called a date, so that a spreadsheet's count of days is recognised.
    """
    if isinstance(column, Coded):
        times = _from_texts(column.texts, lambda k: place(column.first_row(k)), day_first)[column.codes]
    elif column.dtype.kind == "O":
        times = _from_values(column.tolist(), place, day_first)
    elif column.dtype.kind == "M":
        times = np.ma.filled((column - np.datetime64(0, "s")) / np.timedelta64(1, "s"), np.nan)
    else:
        times = as_numbers(column, np.float64, "time", place, False)
    low, high = _range(times)
    if low > high:
        return None
    if math.isinf(low) or math.isinf(high):
        raise InputError(f"{place(int(np.isinf(times).argmax()))}: the time is infinite")
    if is_date and 20_000 < low <= high < 70_000:
        return (times - _SPREADSHEET_1970) * 86_400
    return (
        _in_seconds(times, low, high)
        if not isinstance(column, Coded) and column.dtype.kind in "iuf"
        else times
    )


def _from_texts(texts: Texts, place: Callable[[int], str], day_first: bool | None) -> Doubles:
    """Integers and ISO dates are read in bulk; only the rest are read one by one."""
    integers, plain = texts.spans.integers()
    times, left = np.full(len(texts), np.nan), np.flatnonzero(~plain & (texts.sizes > 0))
    times[plain] = _from_numbers(integers[plain].astype(np.float64))
    zeros = np.flatnonzero(
        texts.data[texts.offsets[left]] == ord("0")
    )  # one such date would stop the bulk reading
    left = np.delete(left, zeros[[text.startswith(_NO_DATE) for text in texts.select(left[zeros])]])
    for _ in range(30):  # one round for each length and zone
        if len(left) < 100 or not (iso := _ISO.fullmatch(first := texts[left[0]])):
            break
        rows = left[texts.sizes[left] == len(first)]
        letters = texts.select(rows).data.reshape(len(rows), len(first))
        free = np.array([k < iso.end(1) and c.isdigit() for k, c in enumerate(first)])
        alike = np.where(free, letters - ord("0") <= 9, letters == letters[0]).all(axis=1)
        try:
            local = (
                letters[alike, : iso.end(1)]
                .copy()
                .view(f"S{iso.end(1)}")[:, 0]
                .astype("M8[us]")
                .view(np.int64)
            )
            ahead = round(local[0] / 1e6 - _seconds(datetime.fromisoformat(first)))
        except (ValueError, OverflowError):
            break  # the slower reading names the row
        times[rows[alike]] = local / 1e6 - ahead
        left = np.setdiff1d(left, rows[alike], assume_unique=True)
    rest = texts.select(left).tolist()
    try:
        times[left] = _from_numbers(np.array(list(map(float, rest)), np.float64))
    except ValueError:
        times[left] = _from_values(rest, lambda k: place(int(left[k])), day_first)
    return times


def _from_values(values: list[Any], place: Callable[[int], str], day_first: bool | None) -> Doubles:
    readings = list(map(_readings, values))
    dated = np.array([isinstance(reading, tuple) for reading in readings], np.bool_)
    times, rows = np.empty(len(values)), np.flatnonzero(dated)
    times[~dated] = _from_numbers(np.array([r for r in readings if not isinstance(r, tuple)], np.float64))
    both = np.array([r for r in readings if isinstance(r, tuple)], np.float64).reshape(-1, 2)

    def refuse(marked: Any, complaint: str) -> InputError:
        row = int(rows[marked.argmax()])
        return InputError(f"{place(row)}: the time {quoted(values[row])} {complaint}")

    failed = np.isnan(both)
    if failed.all(axis=1).any():
        raise refuse(failed.all(axis=1), f"is not a date or a number. {_LEAVE_OUT}")
    if day_first is None:
        if not failed.any() and (differ := both[:, 0] != both[:, 1]).any():
            raise refuse(
                differ, f"may have its day or its month first; say which with `day_first`. Or: {_LEAVE_OUT}"
            )
        day_first = bool(failed[:, 1].sum() >= failed[:, 0].sum())
    order = 0 if day_first else 1
    if failed[:, order].any():
        raise refuse(
            failed[:, order], f"does not have its {('day', 'month')[order]} first, as the other dates do"
        )
    times[dated] = both[:, order]
    return times
