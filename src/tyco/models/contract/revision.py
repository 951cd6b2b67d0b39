"""New training data from old: with ratings and content added, or with some removed."""

from typing import NamedTuple, TypeVar

import numpy as np

from tyco.arrays import Doubles, Flags, Floats, Longs, Numbers
from tyco.data.catalogue import Catalogue, Items, Users
from tyco.data.ids import Ids
from tyco.data.notices import counted, warn
from tyco.data.ratings import Pairs, Ratings
from tyco.data.rows import Rows, offsets_of, tally
from tyco.data.texts import quoted
from tyco.errors import InputError
from tyco.models.contract.matching import check_columns, check_spelling
from tyco.models.contract.packing import same
from tyco.models.contract.records import Change
from tyco.models.contract.training import Training

Content = TypeVar("Content", bound=Catalogue)


class Cells(NamedTuple):
    """Ratings to write into rows, each pair at most once."""

    row: Numbers
    column: Numbers
    value: Floats
    time: Doubles | None = None

    @classmethod
    def unrated(cls, row: Numbers, column: Numbers) -> "Cells":
        return cls(row, column, np.zeros(len(row), np.float32))

    def take(self, which: Flags | Numbers) -> "Cells":
        time = None if self.time is None else self.time[which]
        return Cells(self.row[which], self.column[which], self.value[which], time)


def written(rows: Rows, cells: Cells, times: Doubles | None = None) -> tuple[Rows, Doubles | None]:
    """`rows` and their `times`, with `cells` added or written over what stands there."""
    if len(cells.row) == 0:
        return rows, times
    cells = cells.take(np.lexsort((cells.column, cells.row)).astype(np.int32))
    found = rows.locate(cells.row, cells.column)
    new = found < 0
    places = np.where(new, -1 - found, found) + new.cumsum() - new
    old = np.ones(len(rows.index) + np.count_nonzero(new), bool)
    old[places[new]] = False

    def spliced(array: np.ndarray, values: np.ndarray | float) -> np.ndarray:
        result = np.empty(len(old), array.dtype)
        result[old] = array
        result[places] = values
        return result

    offsets = rows.offsets + offsets_of(tally(cells.row[new], len(rows)))
    merged = Rows(
        offsets, spliced(rows.index, cells.column), spliced(rows.value, cells.value), rows.n_columns
    )
    return merged, None if times is None else spliced(times, np.nan if cells.time is None else cells.time)


def extended(
    data: Training, ratings: Ratings, items: Items | None, users: Users | None
) -> tuple[Training, Change] | None:
    """`data` with the new ratings and content, or None if it held them all already."""
    check_columns(data, ratings)
    user_ids, user_number = _grown(data.users, ratings.users, [ratings.user, ratings.seen_user], users)
    item_ids, item_number = _grown(data.items, ratings.items, [ratings.item, ratings.seen_item], items)
    user_was, item_was = data.users.renumber(user_ids), data.items.renumber(item_ids)
    by_user, seen_only = (_spread(rows, user_was, item_was) for rows in (data.by_user, data.seen_only))

    cells = Cells(user_number[ratings.user], item_number[ratings.item], ratings.rating, ratings.time)
    cells = cells.take(_is_news(cells, by_user, data.times))
    seen = Cells.unrated(user_number[ratings.seen_user], item_number[ratings.seen_item])
    seen = seen.take(
        (seen_only.locate(seen.row, seen.column) < 0) & (by_user.locate(seen.row, seen.column) < 0)
    )
    catalogue, described_items = _described(data.catalogue, items, item_ids)
    attributes, described_users = _described(data.attributes, users, user_ids)

    changed_users, changed_items = described_users | (user_was < 0), described_items | (item_was < 0)
    for news in (cells, seen):
        changed_users[news.row] = changed_items[news.column] = True
    if not (changed_users.any() or changed_items.any()):
        return None

    by_user, times = written(by_user, cells, data.times)
    by_item, _ = written(
        _spread(data.by_item, item_was, user_was), Cells(cells.column, cells.row, cells.value)
    )
    seen_only, _ = written(seen_only, seen)
    if len(rated_now := _places(seen_only, cells.row, cells.column)):
        seen_only = seen_only.select(~np.isin(np.arange(len(seen_only.index)), rated_now))
    after = Training(
        user_ids, item_ids, by_user, by_item, times, seen_only, ratings.scale, catalogue, attributes
    )
    return after, Change(user_was, item_was, _marked(changed_users), _marked(changed_items), described_items)


def reduced(data: Training, users: Ids, items: Ids, pairs: Pairs) -> Training | None:
    """`data` with no trace of these users, items and pairs, or None if it held none of them."""
    keep_user, keep_item = ~_named(data.users, users, "user"), ~_named(data.items, items, "item")
    user, item = _held(data, pairs)

    def kept(rows: Rows) -> Flags:
        keep = keep_user.repeat(rows.counts) & keep_item[rows.index]
        keep[_places(rows, user, item)] = False
        return keep

    rated, seen = kept(data.by_user), kept(data.seen_only)
    if rated.all() and seen.all() and keep_user.all() and keep_item.all():
        return None
    if not rated.any():
        raise InputError("that would leave the model with no ratings; delete the model instead")
    by_user, seen_only = data.by_user.select(rated), data.seen_only.select(seen)
    ratings = Ratings(
        data.users,
        data.items,
        by_user.row_numbers(),
        by_user.index,
        by_user.value,
        None if data.times is None else data.times[rated],
        data.scale.observed(by_user.value),  # a range read off the old data could betray a rating
        seen_only.row_numbers(),
        seen_only.index,
    )
    return Training.of(
        ratings, _only(data.catalogue, keep_item), _only(data.attributes, keep_user), check=False
    )


def _named(known: Ids, given: Ids, kind: str) -> Flags:
    """Which of the `known` are to be forgotten. A request that misses is reported: someone relies on it."""
    check_spelling(known, given, kind)
    if len(missed := given.subset(known.renumber(given) < 0)):
        _report_missed(len(missed), kind, quoted(next(iter(missed))))
    return given.renumber(known) >= 0


def _held(data: Training, pairs: Pairs) -> tuple[Numbers, Numbers]:
    """Those of the pairs to forget that are rated or seen."""
    check_spelling(data.users, pairs.users, "user")
    check_spelling(data.items, pairs.items, "item")
    user, item = data.users.renumber(pairs.users)[pairs.user], data.items.renumber(pairs.items)[pairs.item]
    held = (user >= 0) & (item >= 0)
    held[held] = (
        np.maximum(*(rows.locate(user[held], item[held]) for rows in (data.by_user, data.seen_only))) >= 0
    )
    if len(missed := pairs.take(~held)):
        _report_missed(len(missed), "pair", ", ".join(quoted(missed[side][0]) for side in ("user", "item")))
    return user[held], item[held]


def _report_missed(count: int, kind: str, first: str) -> None:
    warn(
        f"{counted(count, kind)} to forget {'is' if count == 1 else 'are'} not in the model; the first is {first}"
    )


def _places(rows: Rows, row: Numbers, column: Numbers) -> Longs:
    """Where these cells stand in `rows`, if they do."""
    found = rows.locate(row, column)
    return found[found >= 0]


def _only(content: Content | None, keep: Flags) -> Content | None:
    """The rows of `content` that are kept and say something."""
    if content is None:
        return None
    says = content.described
    if content.titles is not None:
        says = says | np.array([bool(title) for title in content.titles.tolist()])
    return content.aligned(content.ids.subset(keep & says))


def _marked(flags: Flags) -> Numbers:
    return np.flatnonzero(flags).astype(np.int32)


def _grown(old: Ids, new: Ids, columns: list[Numbers], content: Catalogue | None) -> tuple[Ids, Numbers]:
    """`old` with the ids that occur in `columns` or `content`, and where each of `new` stands in it."""
    grown = old.union(new.subset(tally(np.concatenate(columns), len(new)) > 0))
    grown = grown if content is None else grown.union(content.ids)
    return grown, grown.renumber(new)


def _spread(rows: Rows, row_was: Numbers, column_was: Numbers) -> Rows:
    """`rows` in a numbering that has more rows and columns."""
    offsets = offsets_of(np.where(row_was >= 0, rows.counts[row_was], 0))
    column_now = _marked(column_was >= 0)
    unmoved = column_now[-1] == len(column_now) - 1
    return Rows(offsets, rows.index if unmoved else column_now.take(rows.index), rows.value, len(column_was))


def _is_news(cells: Cells, rows: Rows, times: Doubles | None) -> Flags:
    """Which cells change anything. Of two ratings of a pair the later counts: by time, else by arrival."""
    found = rows.locate(cells.row, cells.column)
    place = np.maximum(found, 0)
    differs = rows.value[place] != cells.value
    if times is not None and cells.time is not None:
        if count := np.count_nonzero(stale := differs & (found >= 0) & (cells.time < times[place])):
            warn(f"skipped {counted(count, 'rating')} older than the model's rating of the same pair")
        differs = (differs & ~stale) | (cells.time > times[place])
    return (found < 0) | differs


def _described(old: Content | None, new: Content | None, ids: Ids) -> tuple[Content | None, Flags]:
    """The merged content for `ids`, and which rows of it changed."""
    changed = np.zeros(len(ids), bool)
    before = old if old is None or len(old.ids) == len(ids) else old.aligned(ids)
    if new is None:
        return before, changed
    after = (new if old is None else old.merged(new)).aligned(ids)
    if before is None or not same(before, after):
        changed[ids.renumber(new.ids)] = True
    return after, changed
