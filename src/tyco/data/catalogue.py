"""What is known about items or users besides their ratings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from tyco.arrays import Flags, Floats, Numbers
from tyco.data.distinct import ranks_of
from tyco.data.ids import Ids
from tyco.data.notices import counted
from tyco.data.rows import Rows, tally
from tyco.data.texts import Texts, printable, quoted
from tyco.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Catalogue:
    """One row for each id: a title, counted tags (with flags and words among them) and numbers."""

    KIND: ClassVar[str] = "item"

    ids: Ids
    titles: Texts | None
    """Empty text where an id has none."""
    tags: Rows
    tag_names: Texts
    numbers: Floats
    """[ids, number_names], NaN where missing."""
    number_names: Texts
    columns: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    """What each of the source's `columns` was taken for."""

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        head = (
            f"{counted(len(self), self.KIND)}, {int(self.described.sum()):,} with content: "
            f"{counted(len(self.tag_names), 'tag')} and {counted(len(self.number_names), 'number')}"
        )
        lines = [("column", "role"), *zip(map(printable, self.columns[:200]), self.roles, strict=False)]
        width = max(len(column) for column, _ in lines)
        more = [f"... and {len(self.columns) - 200:,} more columns"] if len(self.columns) > 200 else []
        return "\n".join([head, *(f"{column:{width}}  {printable(role)}" for column, role in lines), *more])

    @cached_property
    def described(self) -> Flags:
        """Which rows have any content."""
        return (self.tags.counts > 0) | ~np.isnan(self.numbers).all(axis=1)

    @property
    def has_content(self) -> bool:
        return bool(self.described.any())

    def aligned(self, ids: Ids) -> Self:
        """Exactly these ids' rows, empty for an unknown one. Names that no row uses any more are dropped."""
        rows = self.ids.renumber(ids)
        if len(ids) == len(self) and (rows >= 0).all():
            return replace(self, ids=ids)
        return self._rows(ids, rows)

    def compacted(self) -> Self:
        """Without the names that no row uses."""
        return self._rows(self.ids, np.arange(len(self), dtype=np.int32))

    def _rows(self, ids: Ids, rows: Numbers) -> Self:
        tags = self.tags.take(rows)
        used = tally(tags.index, tags.n_columns) > 0
        index = (used.cumsum(dtype=np.int32) - 1)[tags.index]
        numbers = np.full((len(rows), self.numbers.shape[1]), np.nan, np.float32)
        numbers[rows >= 0] = self.numbers[rows[rows >= 0]]
        measured = np.count_nonzero(~np.isnan(numbers), axis=0) > 0
        return replace(
            self,
            ids=ids,
            titles=None if self.titles is None else _titles(self.titles, rows),
            tags=Rows(tags.offsets, index, tags.value, int(used.sum())),
            tag_names=self.tag_names.select(used),
            numbers=np.ascontiguousarray(numbers[:, measured]),
            number_names=self.number_names.select(measured),
        )

    def merged(self, newer: "Catalogue") -> Self:
        """Both catalogues' ids. Where `newer` gives a row content or a title, that replaces the old."""
        ids = self.ids.union(newer.ids)
        rows = newer.ids.renumber(ids)
        renewed = np.append(newer.described, False)[rows]
        old = self._rows(ids, np.where(renewed, np.int32(-1), self.ids.renumber(ids)))
        titles = None if self.titles is None else _titles(self.titles, self.ids.renumber(ids))
        return self.combined([replace(old, titles=titles), newer])

    @classmethod
    def combined(cls, parts: Sequence["Catalogue"]) -> Self:
        """Everything that the parts say, by id. Tags add up; of two titles or numbers, the later counts."""
        ids = parts[0].ids
        for part in parts[1:]:
            ids = ids.union(part.ids)
        tag_names, tag_codes = sorted_names([part.tag_names for part in parts])
        number_names, number_codes = sorted_names([part.number_names for part in parts])
        numbers = np.full((len(ids), len(number_names)), np.nan, np.float32)
        title_rows, entries = np.full(len(ids), -1, np.int32), []
        titles: list[Texts] = []
        for part, tag_code, number_code in zip(parts, tag_codes, number_codes, strict=True):
            rows = ids.renumber(part.ids)
            entries.append((rows[part.tags.row_numbers()], tag_code[part.tags.index], part.tags.value))
            cells = np.ix_(rows, number_code)
            numbers[cells] = np.where(np.isnan(part.numbers), numbers[cells], part.numbers)
            if part.titles is not None:
                titled = np.flatnonzero(part.titles.sizes)
                title_rows[rows[titled]] = sum(map(len, titles)) + titled
                titles.append(part.titles)
        row, column, count = (np.concatenate(arrays) for arrays in zip(*entries, strict=True))
        roles = dict.fromkeys(pair for part in parts for pair in zip(part.columns, part.roles, strict=True))
        return cls(
            ids,
            _titles(Texts.concat(titles), title_rows) if titles else None,
            summed(row, column, count, (len(ids), len(tag_names))),
            tag_names,
            numbers,
            number_names,
            tuple(column for column, _ in roles),
            tuple(role for _, role in roles),
        )

    def check_matches(self, ids: Ids) -> None:
        """Refuse a catalogue that cannot be meant for the ratings with these ids, or that spells them otherwise."""
        if not len(ids) or not len(self):
            return
        found = self.ids.renumber(ids) >= 0
        if found.all():
            return
        if twins := self.ids.respelling(ids):
            raise InputError(
                f"the ratings have the {self.KIND} {quoted(twins[1])} where the catalogue has {quoted(twins[0])}: "
                "one side lost its leading zeros. Read the ids of both as text"
            )
        if not found.any():
            raise InputError(
                f"no {self.KIND} of the catalogue is in the ratings: the ratings have ids such as "
                f"{quoted(ids.take([0])[0])}, the catalogue such as {quoted(self.ids.take([0])[0])}. "
                "Name the catalogue's id column with the `id` option"
            )

    def check(self) -> None:
        if not (
            self.tags.shape == (len(self), len(self.tag_names))
            and self.numbers.shape == (len(self), len(self.number_names))
            and (self.titles is None or len(self.titles) == len(self))
            and len(self.columns) == len(self.roles)
        ):
            raise ValueError("its catalogue is inconsistent")


class Items(Catalogue):
    """The items' titles and content. Printing it shows what each column was taken for."""


class Users(Catalogue):
    """The users' attributes. Printing it shows what each column was taken for."""

    KIND = "user"


Kind = TypeVar("Kind", bound=Catalogue)


def _titles(titles: Texts, rows: Numbers) -> Texts | None:
    """The given titles, if there are any; -1 gives an empty one."""
    chosen = Texts(titles.data, np.append(titles.offsets, titles.offsets[-1])).select(rows)
    return chosen if len(chosen.data) else None


def sorted_names(parts: Sequence[Texts]) -> tuple[Texts, list[Numbers]]:
    """The distinct names in order, and the place among them of each part's names."""
    names, codes = Texts.concat(parts).spans.distinct()
    order = names.order()
    return names.select(order), np.split(
        ranks_of(order)[codes], np.cumsum([len(part) for part in parts[:-1]], dtype=int)
    )


def summed(row: Numbers, column: Numbers, value: Floats, shape: tuple[int, int]) -> Rows:
    """Sparse rows in which the entries of one cell are added up."""
    rows = Rows.from_entries(row, column, value, shape)
    first = np.ones(len(rows.index), np.bool_)
    first[1:] = rows.index[1:] != rows.index[:-1]
    first[rows.offsets[:-1][rows.counts > 0]] = True
    if first.all():
        return rows
    return rows.select(first).with_values(np.add.reduceat(rows.value, np.flatnonzero(first)))


def _as_catalogue(kind: type[Kind], data: Any, options: dict[str, Any]) -> Kind:
    if isinstance(data, kind):
        return data
    if isinstance(data, Catalogue):
        raise InputError(f"expected a catalogue of {kind.KIND}s, not of {data.KIND}s")
    from tyco.data.content import catalogue_of

    return catalogue_of(kind, data, **options)


def as_items(data: Any, **options: Any) -> Items:
    """Items from a table or a dict of id to tags. The options are `read_items`' id, title and content."""
    return _as_catalogue(Items, data, options)


def as_users(data: Any, **options: Any) -> Users:
    """Users from a table or a dict of id to tags."""
    return _as_catalogue(Users, data, options)
