"""Ratings and pairs with their ids numbered, from any kind of table."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tyco.arrays import Doubles, Flags, Floats, Numbers
from tyco.data.columns import Column, as_column
from tyco.data.distinct import overridden
from tyco.data.frames import Frame, as_frame, row_place
from tyco.data.headers import ROLES, Columns, Layout, find_layout, plain_name
from tyco.data.ids import Ids
from tyco.data.notices import counted, warn
from tyco.data.quantities import as_numbers
from tyco.data.scale import Scale, scale_of, stated_scale, unrated_value
from tyco.data.table import Table
from tyco.data.texts import quoted
from tyco.data.times import as_times
from tyco.errors import InputError

_NEEDED = "the models need ratings that differ, such as 1 to 5 stars"


class _Tabular:
    """What ratings and pairs share: columns in the user's own ids."""

    users: Ids
    items: Ids
    user: Numbers
    item: Numbers
    time: Doubles | None

    def __len__(self) -> int:
        return len(self.user)

    @property
    def columns(self) -> list[str]:
        held = (True, True, isinstance(self, Ratings), self.time is not None)
        return [role for role, has in zip(ROLES, held, strict=True) if has]

    def __getitem__(self, name: str) -> NDArray[Any]:
        if not isinstance(name, str) or name not in self.columns:
            raise KeyError(f"no column {name!r} among {self.columns}; for rows, use take()")
        if name in ("user", "item"):
            return self.users.take(self.user) if name == "user" else self.items.take(self.item)
        return getattr(self, "time" if name == "timestamp" else name)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        """(user, item) for each pair, or (user, item, rating) for each rating."""
        return zip(*(self[name].tolist() for name in self.columns if name != "timestamp"), strict=True)

    def table(self) -> Table:
        return Table({name: self[name] for name in self.columns})

    def to_dict(self) -> dict[str, NDArray[Any]]:
        return self.table().to_dict()

    def to_pandas(self) -> Any:
        return self.table().to_pandas()

    def to_polars(self) -> Any:
        return self.table().to_polars()

    def to_arrow(self) -> Any:
        return self.table().to_arrow()


@dataclass(frozen=True, eq=False, repr=False)
class Pairs(_Tabular):
    """Users and items to predict for, in the order given, repeats included."""

    users: Ids
    items: Ids
    user: Numbers
    item: Numbers
    time: Doubles | None = None

    def take(self, rows: Any) -> "Pairs":
        time = None if self.time is None else self.time[rows].copy()
        return Pairs(self.users, self.items, self.user[rows].copy(), self.item[rows].copy(), time)

    def __repr__(self) -> str:
        users, items = counted(len(self.users), "user"), counted(len(self.items), "item")
        return f"{counted(len(self), 'pair')} of {users} and {items}"


@dataclass(frozen=True, eq=False, repr=False)
class Ratings(_Tabular):
    """At most one rating for each user and item, in the order given."""

    users: Ids
    items: Ids
    user: Numbers
    item: Numbers
    rating: Floats
    time: Doubles | None
    """Seconds since 1970, NaN where a row has no time."""
    scale: Scale
    seen_user: Numbers = field(default_factory=lambda: np.zeros(0, np.int32))
    """With `seen_item`, the pairs whose value was the scale's `unrated`."""
    seen_item: Numbers = field(default_factory=lambda: np.zeros(0, np.int32))

    def take(self, rows: Any) -> "Ratings":
        """Some of the ratings, with the same ids, scale and seen pairs."""
        user, item, rating = (np.ascontiguousarray(a[rows]) for a in (self.user, self.item, self.rating))
        time = None if self.time is None else np.ascontiguousarray(self.time[rows])
        return replace(self, user=user, item=item, rating=rating, time=time)

    def pairs(self) -> Pairs:
        return Pairs(self.users, self.items, self.user, self.item, self.time)

    def with_unrated(self) -> Table:
        """The ratings, then the pairs that were only seen, with the `unrated` value and no time."""
        rating = np.full(len(self.seen_user), self.scale.unrated, np.float32)
        time = None if self.time is None else np.full(len(rating), np.nan)
        seen = replace(self, user=self.seen_user, item=self.seen_item, rating=rating, time=time)
        return Table.concat([self.table(), seen.table()])

    def __repr__(self) -> str:
        seen = f", and {counted(len(self.seen_user), 'pair')} seen only" if len(self.seen_user) else ""
        return (
            f"{counted(len(self), 'rating')} from {self.scale} by {counted(len(self.users), 'user')} "
            f"of {counted(len(self.items), 'item')}{'' if self.time is None else ', with times'}{seen}"
        )


def as_pairs(data: Any, *, columns: Columns = None, day_first: bool | None = None) -> Pairs:
    """The users, items and times of any table. A rating column is ignored."""
    if isinstance(data, Pairs | Ratings):
        return data if isinstance(data, Pairs) else data.pairs()
    frame = as_frame(data, "pairs")
    pairs = pairs_in(frame, find_layout(frame, columns, ROLES[:2]), day_first)
    for role, numbers in (("user", pairs.user), ("item", pairs.item)):
        # Skipping the row would put every later prediction against the wrong pair.
        if len(numbers) and numbers[row := int(numbers.argmin())] < 0:
            raise InputError(f"{frame.place(row)}: the {role} is missing")
    return pairs


def pairs_in(frame: Frame, layout: Layout, day_first: bool | None) -> Pairs:
    """Every row of a frame, with -1 for a missing id."""
    users, user = Ids.encode(frame.column(layout.positions["user"]))
    items, item = Ids.encode(frame.column(layout.positions["item"]))
    when = layout.positions.get("timestamp")
    if when is None:
        return Pairs(users, items, user, item)
    is_date = bool(frame.header and re.search(r"date|created|(at|on)$", plain_name(frame.header[when])))
    time = as_times(frame.column(when), frame.place, day_first, is_date)
    return Pairs(users, items, user, item, time)


def as_ratings(
    data: Any,
    y: Any = None,
    *,
    extends: Scale | None = None,
    columns: Columns = None,
    scale: Any = None,
    unrated: float | None = None,
    day_first: bool | None = None,
) -> Ratings:
    """Ratings from any table, or from pairs and their values `y`.

    With `extends`, they add to ratings on that scale, so they may be few, none or all alike.
    """
    ratings = converted(data, y, extends, columns, scale, unrated, day_first)
    rating = ratings.rating
    if extends is None and not len(rating):
        raise InputError(f"there are no ratings; {_NEEDED}")
    if extends is None and (rating[:64] == rating[0]).all() and (rating == rating[0]).all():
        raise InputError(f"every rating is {rating[0]:g}, as with clicks or purchases; {_NEEDED}")
    return ratings


def converted(
    data: Any,
    y: Any,
    extends: Scale | None,
    columns: Columns,
    scale: Any,
    unrated: Any,
    day_first: bool | None,
) -> Ratings:
    """`as_ratings` without the demand that the ratings suffice for a fit."""
    unrated = unrated_value(unrated)
    for inherited in (scale, data.scale if isinstance(data, Ratings) else None, extends):
        if unrated is None and isinstance(inherited, Scale):
            unrated = inherited.unrated
    known = extends if scale is None else stated_scale(scale, unrated)

    if isinstance(data, Ratings) and y is None:
        if unrated == data.scale.unrated:
            return (
                data
                if known is None
                else replace(data, scale=scale_of(data.rating, known, unrated, row_place))
            )
        known = known or (data.scale if data.scale.stated else None)
        return _cleaned(data.pairs(), data.rating, known, unrated, row_place)
    if isinstance(data, Pairs | Ratings):
        if y is None:
            raise InputError("these pairs have no ratings; pass the ratings as the second argument")
        pairs = as_pairs(data)
        return _cleaned(pairs, _values(as_column(y), len(pairs), row_place), known, unrated, row_place)

    frame = as_frame(data, "ratings")
    layout = find_layout(frame, columns, ROLES[: 3 if y is None else 2])
    pairs = pairs_in(frame, layout, day_first)
    values = frame.column(layout.positions["rating"]) if y is None else as_column(y)
    rating = _values(values, len(pairs), frame.place, frame.decimal_comma)
    del values
    if y is None and "rating" in layout.guessed and known is None:
        _refuse_ids_as_ratings(frame, layout, pairs, rating)
    if y is None and extends is None and columns is None and not frame.header:
        _refuse_matrix(frame, pairs, rating)
    if y is None and frame.header and layout.guessed:
        taken = ", ".join(f"{frame.label(layout.positions[role])} as the {role}" for role in layout.guessed)
        warn(f"{frame.source}: took {taken}; the `columns` option says otherwise or confirms it")
    return _cleaned(pairs, rating, known, unrated, frame.place)


def _values(column: Column, count: int, place: Callable[[int], str], decimal_comma: bool = False) -> Floats:
    if len(column) != count:
        raise InputError(f"there are {counted(count, 'pair')} but {counted(len(column), 'rating')}")
    rating = as_numbers(column, np.float32, "rating", place, decimal_comma)
    if (infinite := np.isinf(rating)).any():
        row = int(infinite.argmax())
        raise InputError(f"{place(row)}: the rating {quoted(column[row])} is infinite or far too large")
    return rating


def _refuse_ids_as_ratings(frame: Frame, layout: Layout, pairs: Pairs, rating: Floats) -> None:
    sample = rating[:: max(1, len(rating) // 1000)]
    if not (sample > 10).any() or (sample % 1 > 0).any():
        return
    stars = _are_stars(pairs.users) or _are_stars(pairs.items)
    if (sample > 100).mean() > 0.34 or (stars and len(np.unique(sample)) > 20):
        raise InputError(
            f"{frame.label(layout.positions['rating'])} of {frame.source} would be the rating, but it looks like "
            f"ids or times: it runs from {np.nanmin(rating):g} to {np.nanmax(rating):g}. Give the order with the "
            "`columns` option, such as user,rating,item; if these are ratings, state their `scale`"
        )


def _refuse_matrix(frame: Frame, pairs: Pairs, rating: Floats) -> None:
    """Four columns that all hold stars are four items, unless the last one counts the rows off."""
    time = pairs.time
    if time is None or len(time) < 3 or not (_are_stars(pairs.users) and _are_stars(pairs.items)):
        return
    if not ((time > 10) | (rating > 10)).any() and not (time[1:] > time[:-1]).all():
        raise InputError(
            f"all 4 columns of {frame.source} look like ratings. A matrix of users by items must be reshaped to "
            "one row for each rating; if these are a user, item, rating and time, say so with the `columns` option"
        )


def _are_stars(ids: Ids) -> bool:
    stars = {f"{half / 2:g}" for half in range(21)}
    return len(ids) <= 11 and set(map(str, ids)) <= stars


def incomplete(pairs: Pairs, place: Callable[[int], str], rating: Floats | None = None) -> Flags | None:
    """The rows that lack a value, if any do, with one warning for them all."""
    lacking = (pairs.user | pairs.item) < 0
    if rating is not None:
        lacking |= np.isnan(rating)
    if not (count := np.count_nonzero(lacking)):
        return None
    what = "user or item" if rating is None else "user, item or rating"
    warn(f"skipped {counted(count, 'row')} with no {what}; the first is at {place(int(lacking.argmax()))}")
    return lacking


def _cleaned(
    pairs: Pairs, rating: Floats, known: Scale | None, unrated: float | None, place: Callable[[int], str]
) -> Ratings:
    """Skip incomplete rows, settle the scale, resolve repeats and set the unrated rows aside."""
    if (lacking := incomplete(pairs, place, rating)) is not None:
        pairs, rating, place = pairs.take(~lacking), rating[~lacking], _among(~lacking, place)
        (users, user), (items, item) = pairs.users.used(pairs.user), pairs.items.used(pairs.item)
        pairs = Pairs(users, items, user, item, pairs.time)

    if unrated is None:
        seen, precedence, scale = None, pairs.time, scale_of(rating, known, None, place)
    else:
        seen = rating == np.float32(unrated)
        precedence = np.where(seen, -np.inf, 0.0 if pairs.time is None else np.nan_to_num(pairs.time))
        scale = scale_of(rating[~seen], known, unrated, _among(~seen, place))
    ratings = Ratings(pairs.users, pairs.items, pairs.user, pairs.item, rating, pairs.time, scale)

    dropped = overridden(pairs.user, pairs.item, precedence, (len(pairs.users), len(pairs.items)))
    repeats = dropped if seen is None else dropped & ~seen
    if count := np.count_nonzero(repeats):
        warn(
            f"{counted(count, 'rating')} gave way to a later one for the same user and item; "
            f"the first is at {place(int(repeats.argmax()))}"
        )
    if seen is not None:
        only = seen & ~dropped
        ratings, dropped = (
            replace(ratings, seen_user=pairs.user[only], seen_item=pairs.item[only]),
            dropped | seen,
        )
    if dropped.any():
        ratings = ratings.take(~dropped)
        if known is None and len(ratings):
            ratings = replace(ratings, scale=scale.observed(ratings.rating))
    return ratings


def _among(kept: Flags, place: Callable[[int], str]) -> Callable[[int], str]:
    return lambda row: place(int(np.flatnonzero(kept)[row]))
