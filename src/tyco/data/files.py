"""Reading ratings, pairs and catalogues from files or tables. A path of "-" is standard input."""

import io
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tyco.data.catalogue import Items, Kind, Users
from tyco.data.columns import Column
from tyco.data.content import Choice, Choices, catalogue_frame, catalogue_of, id_position, listed
from tyco.data.frames import Frame
from tyco.data.headers import ROLES, Columns, find_layout, listing, position_of
from tyco.data.ids import Ids
from tyco.data.ratings import Pairs, Ratings, as_pairs, converted, incomplete, pairs_in
from tyco.data.scale import Scale
from tyco.data.sources import read_frame
from tyco.data.spellings import checked_ids
from tyco.data.streams import Source
from tyco.data.texts import quoted
from tyco.errors import InputError

# The columns of the files that GroupLens publishes without a header.
_PUBLISHED = {
    "u.item": ["movie_id", "title", "release_date", "video_release_date", "url"],
    "u.user": ["user_id", "age", "gender", "occupation", "zip_code"],
    "users.dat": ["user_id", "gender", "age", "occupation", "zip_code"],
    "movies.dat": ["movie_id", "title", "genres"],
}


def read_ratings(
    path: Any,
    *,
    columns: Columns = None,
    scale: tuple[float, float] | Scale | None = None,
    unrated: float | None = None,
    encoding: str | None = None,
    day_first: bool | None = None,
    extends: Scale | None = None,
) -> Ratings:
    """Read delimited text, JSON Lines or Parquet, a folder in the Netflix Prize's format, or a table in memory.

    `columns` names the user, item, rating and time, in that order or as a dict, by header or by position from 0.
    `scale` is the lowest and highest rating, `unrated` a value that only means "seen", and `day_first` says how to
    read 01/02/2024. With `extends`, the ratings add to others on that scale, so the file may be empty.
    """
    table = _read(path, columns, encoding, ROLES[:3]) if _is_file(path) else path
    ratings = converted(table, None, extends, columns, scale, unrated, day_first)
    if extends is None and not len(ratings) + len(ratings.seen_user):
        source = table.source if _is_file(path) else "the table"
        raise InputError(f"{source} has no ratings; the models need rows of a user, an item and a rating")
    return ratings


def read_pairs(
    path: Any, *, columns: Columns = None, encoding: str | None = None, day_first: bool | None = None
) -> Pairs:
    """Read the users and items to predict for, in the order of the file or table. A rating column is ignored."""
    if not _is_file(path):
        return as_pairs(path, columns=columns, day_first=day_first)
    frame = _read(path, columns, encoding, ROLES[:2])
    pairs = pairs_in(frame, find_layout(frame, columns, ROLES[:2]), day_first)
    lacking = incomplete(pairs, frame.place)
    return pairs if lacking is None else pairs.take(~lacking)


def read_ids(path: Source, kind: str = "user", encoding: str | None = None) -> NDArray[Any]:
    """Read one id a line, or a table's column of users or items, in the file's order."""
    frame = read_frame(path, encoding, spaces=False)
    if not frame.width:
        return np.zeros(0, np.int64)
    ids, numbers = Ids.encode(_as_ids(frame, id_position(frame, kind, f"call that column {kind!r}")))
    return ids.take(numbers[numbers >= 0])


def read_items(
    *paths: Any,
    id: Choice = None,
    title: Choice = None,
    content: Choices = None,
    encoding: str | None = None,
) -> Items:
    """Read the items' titles and content from one or more files or tables, merged by id.

    `id`, `title` and `content` name columns by header or by position from 0; by default they are found by their
    names and by what they hold. Printing the result shows each column's role.
    """
    return _read_catalogue(Items, paths, id, title, content, encoding)


def read_users(
    *paths: Any,
    id: Choice = None,
    title: Choice = None,
    content: Choices = None,
    encoding: str | None = None,
) -> Users:
    """Read the users' attributes, as `read_items` reads the items' content."""
    return _read_catalogue(Users, paths, id, title, content, encoding)


def _is_file(source: Any) -> bool:
    """As opposed to a table. An open file counts, so that it is refused as one."""
    return isinstance(source, str | os.PathLike | io.IOBase)


def _names_in(option: Any) -> list[str]:
    """The column names that an option mentions."""
    if isinstance(option, str):
        option = [part.rpartition("=")[2] for part in option.split(",")]
    values = option.values() if isinstance(option, Mapping) else listed(option)
    return [value for value in values if isinstance(value, str) and value not in ("", *ROLES)]


def _read(path: Source, columns: Columns, encoding: str | None, needed: tuple[str, ...]) -> Frame:
    def pick(frame: Frame) -> list[int]:
        positions = find_layout(frame, columns, needed).positions
        return [position for role, position in positions.items() if role in (*needed, "timestamp")]

    frame = read_frame(path, encoding, _names_in(columns), pick)
    ids = [find_layout(frame, columns, needed).positions[role] for role in ROLES[:2]]
    return replace(frame, column=lambda k: _as_ids(frame, k) if k in ids else frame.column(k))


def _as_ids(frame: Frame, position: int) -> Column:
    return checked_ids(frame.column(position), frame.place)


def _read_catalogue(
    kind: type[Kind],
    paths: tuple[Any, ...],
    id: Choice,
    title: Choice,
    content: Choices,
    encoding: str | None,
) -> Kind:
    if not paths:
        raise InputError(f"name at least one file or table of {kind.KIND}s")
    wanted = [] if content is None else listed(content)
    names = [name for name in (id, title, *wanted) if name is not None]
    frames = [
        _with_published_header(read_frame(path, encoding, _names_in(names)), path)
        if _is_file(path)
        else catalogue_frame(path, kind.KIND, id)
        for path in paths
    ]
    for name in names:
        if not any(_has(frame, name) for frame in frames):
            raise InputError(f"{frames[0].source} has no column {quoted(name)}: {listing(frames[0])}")
    parts = []
    for path, frame in zip(paths, frames, strict=True):
        if not frame.width:
            raise InputError(f"{frame.source} is empty")
        # An option applies to the files that have such a column.
        key = position_of(frame, id) if _has(frame, id) else id_position(frame, kind.KIND)
        chosen = None if content is None else [name for name in wanted if _has(frame, name)]
        checked = _with_column(frame, key, _as_ids(frame, key)) if _is_file(path) else frame
        parts.append(catalogue_of(kind, checked, key, title if _has(frame, title) else None, chosen))
    return parts[0] if len(parts) == 1 else kind.combined(parts)


def _with_column(frame: Frame, position: int, column: Column) -> Frame:
    return replace(frame, column=lambda k: column if k == position else frame.column(k))


def _has(frame: Frame, name: Choice) -> bool:
    try:
        position_of(frame, name)
    except InputError:
        return False
    return True


def _with_published_header(frame: Frame, path: Source) -> Frame:
    file = Path(path).expanduser()
    header = _PUBLISHED.get(file.name.removesuffix(".gz"), [])
    if frame.header or not header:
        return frame
    if file.name.startswith("u.item"):
        genres = [f"genre {k}" for k in range(frame.width - len(header))]
        if (beside := file.with_name("u.genre")).is_file():
            genres = [row.partition("|")[0] for row in beside.read_text("latin-1").split("\n") if row.strip()]
        header = [*header, *genres]
    return replace(frame, header=header) if len(header) == frame.width else frame
