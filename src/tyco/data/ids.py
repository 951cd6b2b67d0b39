"""The user's own ids, and the numbers that stand for them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tyco._kernels import numbering
from tyco.arrays import Flags, Longs, Numbers
from tyco.data.columns import FEW, Coded, Column, as_column, is_missing, is_single
from tyco.data.distinct import ascending, places_in, ranks_of
from tyco.data.rows import tally
from tyco.data.texts import NO_TEXTS, Texts, objects, quoted
from tyco.errors import InputError

SUSPECTS = 200
_PLAIN = re.compile(r"(0|-?[1-9][0-9]{0,18})(\.0)?")


def canonical(value: Any) -> int | str:
    """An id as the int64 that it spells, else as text. A missing one is empty text."""
    if type(value) is not int:
        if isinstance(value, str):
            if not (plain := _PLAIN.fullmatch(value)):
                return value
            if not -(2**63) <= int(plain[1]) < 2**63:
                return value
            return int(plain[1])
        if is_missing(value):
            return ""
        if isinstance(value, np.ndarray | bool | np.bool_) or not is_single(value):
            raise InputError(f"an id must be a number or text, not {quoted(value)}")
        if isinstance(value, bytes):
            return canonical(value.decode(errors="backslashreplace"))
        if isinstance(value, float | np.floating):
            _check_exact(np.array([value]))
        if not isinstance(value, float | np.floating | Decimal) or value != value // 1:
            return canonical(str(value))
        value = int(value)
    return value if -(2**63) <= value < 2**63 else str(value)


def _check_exact(floats: NDArray[Any]) -> None:
    rounded = np.abs(floats) >= 2.0 ** (np.finfo(floats.dtype).nmant + 1)
    if rounded.any():
        raise InputError(
            f"the id {floats[rounded.argmax()]} is a {floats.dtype}, which cannot tell it from its neighbours; "
            "keep ids as integers or text"
        )


def _prepared(column: Column) -> tuple[Column, Flags | None]:
    """Signed integers or text, and which rows have an id if some may not."""
    if isinstance(column, Coded):
        return column, None
    present = ~np.ma.getmaskarray(column) if hasattr(column, "mask") else None
    column = np.asarray(column) if present is None else np.asarray(column)[present]
    kind = column.dtype.kind
    if kind == "i" or (kind == "u" and column.max(initial=0) < 2**63):
        return column.astype(np.int64) if kind == "u" else column, present
    if kind == "f":
        _check_exact(column)
        if present is None and (gaps := np.isnan(column)).any():
            column, present = column[~gaps], ~gaps
        if (column == np.rint(column)).all():
            return column.astype(np.int64), present
    texts = [value if type(value) is str else str(canonical(value)) for value in column.tolist()]
    return Coded.of(Texts.of(texts).spans), present


def _spread(numbers: Numbers, present: Flags | None) -> Numbers:
    if present is None:
        return numbers
    spread = np.full(len(present), -1, np.int32)
    spread[present] = numbers
    return spread


def _few(raw: Any) -> list[int | str] | None:
    """The canonical ids, if they are so few that Python handles them sooner than NumPy."""
    if isinstance(raw, int | str | np.integer):
        return [canonical(raw)]
    if type(raw) is np.ndarray and raw.ndim == 1 and len(raw) <= FEW and raw.dtype.kind in "iO":
        raw = raw.tolist()
    return list(map(canonical, raw)) if isinstance(raw, list | tuple) and len(raw) <= FEW else None


@dataclass(frozen=True, eq=False, repr=False)
class Ids:
    """A vocabulary: the plain integers by value, then the other ids by code point.

    The order of two ids never depends on the rest, so adding or dropping ids renumbers monotonically.
    """

    integers: Longs
    texts: Texts = NO_TEXTS

    @classmethod
    def encode(cls, raw: Any) -> tuple["Ids", Numbers]:
        """The distinct ids of a column, and each row's number; -1 where the id is missing."""
        if (few := _few(raw)) is not None:
            integers = sorted({key for key in few if isinstance(key, int)})
            texts = sorted({key for key in few if isinstance(key, str) and key})
            place = {key: number for number, key in enumerate([*integers, *texts])}
            ids = cls(np.array(integers, np.int64), Texts.of(texts) if texts else NO_TEXTS)
            return ids, np.array([place.get(key, -1) for key in few], np.int32)
        column, present = _prepared(as_column(raw))
        if not isinstance(column, Coded):
            distinct, numbers = ascending(column)
            return cls(distinct), _spread(numbers, present)
        values, plain = column.texts.spans.integers()
        worded = ~plain & (column.texts.sizes > 0)
        new = np.full(len(plain), -1, np.int32)
        distinct, new[plain] = ascending(values[plain])
        words = column.texts.select(worded)
        order = words.order()
        new[worded] = len(distinct) + ranks_of(order)
        numbers = column.codes.copy()
        numbering.relabel(numbers, new)
        return cls(distinct, words.select(order)), _spread(numbers, present)

    def __len__(self) -> int:
        return len(self.integers) + len(self.texts.offsets) - 1

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values.tolist())

    def __repr__(self) -> str:
        return f"Ids({len(self):,}: {', '.join(map(quoted, self.take(np.arange(min(len(self), 5)))))})"

    @property
    def is_text(self) -> bool:
        """Whether ids come back as text, which they do unless all are plain integers."""
        return len(self.texts) > 0

    @cached_property
    def values(self) -> NDArray[Any]:
        """Every id: int64 if all are plain integers, else text."""
        values = self.take(np.arange(len(self)))
        values.flags.writeable = False
        return values

    def take(self, numbers: ArrayLike) -> NDArray[Any]:
        """The ids with these numbers."""
        rows = np.asarray(numbers) if np.size(numbers) else np.zeros(np.shape(numbers), np.intp)
        if not len(self.texts):
            return self.integers[rows]
        if not len(self.integers):
            return self.texts.take(rows)
        if rows.size > len(self):
            return self.values[rows]
        taken, plain = np.empty(rows.shape, object), rows < len(self.integers)
        taken[plain] = objects(list(map(str, self.integers[rows[plain]].tolist())))
        taken[~plain] = self.texts.take(rows[~plain] - len(self.integers))
        return taken

    def number(self, raw: Any) -> int:
        """One id's number, or -1."""
        key = canonical(raw)
        if isinstance(key, str):
            place = self.texts.place(key)
            return len(self.integers) + place if place >= 0 else -1
        place = int(self.integers.searchsorted(key))
        return place if place < len(self.integers) and self.integers.item(place) == key else -1

    def numbers(self, raw: Any) -> Numbers:
        """The number of each id in a column, or of one bare id; -1 for an unknown one."""
        if (few := _few(raw)) is not None:
            return np.array([self.number(key) for key in few], np.int32)
        column, present = _prepared(as_column(raw))
        if not isinstance(column, Coded):
            return _spread(places_in(self.integers, column), present)
        values, plain = column.texts.spans.integers()
        new = self._text_numbers(column.texts)
        new[plain] = places_in(self.integers, values[plain])
        return _spread(new[column.codes], present)

    def _text_numbers(self, texts: Texts) -> Numbers:
        places = self.texts.places(texts)
        places[places >= 0] += len(self.integers)
        return places

    def renumber(self, other: "Ids") -> Numbers:
        """The number here of each of `other`'s ids, or -1."""
        if other is self:
            return np.arange(len(self), dtype=np.int32)
        if len(other) <= 2:
            return np.array([self.number(key) for key in other._keys()], np.int32)
        numbers = places_in(self.integers, other.integers)
        return np.concatenate([numbers, self._text_numbers(other.texts)]) if len(other.texts) else numbers

    def _keys(self) -> list[int | str]:
        return [*self.integers.tolist(), *self.texts.tolist()] if len(self.texts) else self.integers.tolist()

    def union(self, other: "Ids") -> "Ids":
        new = other.subset(self.renumber(other) < 0)
        if not len(new):
            return self
        integers = np.insert(self.integers, self.integers.searchsorted(new.integers), new.integers)
        if not len(new.texts):
            return Ids(integers, self.texts)
        texts = Texts.concat([self.texts, new.texts])
        return Ids(integers, texts.select(texts.order()))

    def subset(self, keep: Flags) -> "Ids":
        if keep.all():
            return self
        split = len(self.integers)
        texts = self.texts.select(keep[split:]) if len(self.texts) else NO_TEXTS
        return Ids(self.integers[keep[:split]], texts)

    def used(self, numbers: Numbers) -> tuple["Ids", Numbers]:
        """Only the ids that `numbers` mentions, and `numbers` in that vocabulary."""
        ids, (numbers,) = self.used_in(numbers)
        return ids, numbers

    def used_in(self, *columns: Numbers) -> tuple["Ids", list[Numbers]]:
        """Only the ids that occur in these columns, and the columns in that vocabulary."""
        keep = np.any([tally(np.ascontiguousarray(column), len(self)) for column in columns], axis=0)
        if keep.all():
            return self, list(columns)
        number = keep.cumsum(dtype=np.int32) - np.int32(1)
        return self.subset(keep), [number[column] for column in columns]

    def respelling(self, other: "Ids") -> tuple[int | str, int | str] | None:
        """An id that only this has and one that only `other` has, if they differ in nothing but leading zeros."""
        unknown = other.subset(self.renumber(other) < 0)
        # Zeros are lost from a whole column at once, and the ids that show it sort first.
        texts = unknown.texts.take(np.arange(min(len(unknown.texts), SUSPECTS))).tolist()
        for theirs in [*unknown.integers[:SUSPECTS].tolist(), *texts]:
            bare = str(theirs).lstrip("0") or "0"
            for ours in (bare, *(bare.zfill(width) for width in self._padded_widths)):
                if self.number(ours) >= 0 > other.number(ours):
                    return canonical(ours), theirs
        return None

    @cached_property
    def _padded(self) -> Longs:
        """The length of each id that starts with a zero."""
        return self.texts.sizes[self.texts.data[self.texts.offsets[:-1]] == ord("0")]

    @cached_property
    def _padded_widths(self) -> list[int]:
        return np.unique(self._padded).tolist()

    @property
    def are_padded(self) -> bool:
        """Whether these are codes of a fixed width, such as ISBNs, and not integers with a stray "007"."""
        shortest = min((len(str(value)) for value in self.integers[:1]), default=math.inf)
        return len(self._padded) > 1 and shortest >= self._padded_widths[0]

    def check(self) -> None:
        if self.integers.ndim != 1 or not (self.integers[1:] > self.integers[:-1]).all():
            raise ValueError("its ids are out of order")
