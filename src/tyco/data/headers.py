"""Which column holds the user, the item, the rating and the time."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tyco.data.frames import Frame
from tyco.data.notices import counted
from tyco.data.texts import folded, quoted
from tyco.errors import InputError

ROLES = ("user", "item", "rating", "timestamp")
Columns = str | Sequence[str | int] | Mapping[str, str | int | None] | None

_PEOPLE = (
    "user customer cust member reviewer reader visitor account client person profile student player rater"
)
_THINGS = (
    "item movie film product book article song track album game anime show series joke business recipe course "
    "restaurant place hotel beer wine app video content"
)


def _id_names(nouns: str, codes: str) -> list[set[str]]:
    """Tiers of names, surest first: `movie_id` beats `isbn`, which beats `movie`, which beats `movie_name`."""
    first, words = nouns.split()[0], nouns.split()
    suffixes = ("id", "ids", "idx", "index", "key", "no", "number", "code")
    return [
        {first + suffix for suffix in suffixes} | {f"id{first}"},
        {first, f"{first}s"},
        {word + suffix for word in words for suffix in suffixes} | {f"id{word}" for word in words},
        set(codes.split()),
        {word + suffix for word in words for suffix in ("", "s")},
        {word + suffix for word in words for suffix in ("name", "title")},
    ]


_MARKS = {"rating", "ratings", "score", "stars"}
NAMES = {
    "user": _id_names(_PEOPLE, "uid u"),
    "item": [*_id_names(_THINGS, "iid i isbn isbn13 asin parentasin sku"), {"title"}],
    "rating": [
        {"rating", "ratings"},
        {word + mark for word in f"{_THINGS} user my your review star overall".split() for mark in _MARKS},
        {"score", "stars", "overall", "rate", "grade", "ratingvalue", "r"},
        {"vote", "value", "label", "target", "y"},
    ],
    "timestamp": [
        {"timestamp", "timestamps", "ts", "unixtime", "unixreviewtime", "epoch"},
        {"datetime", "ratedat", "ratedon", "daterated", "ratingdate", "ratingtime", "ratingtimestamp"},
        {"date", "reviewdate", "createdat", "created", "eventtime", "dateadded"},
        {"time", "reviewtime", "updatedat", "when"},
    ],
}
_USUAL = frozenset(name for tiers in NAMES.values() for tier in tiers for name in tier)


def plain_name(name: str) -> str:
    """A header without case, punctuation or a note in brackets: `Book-Rating (0-10)` gives `bookrating`."""
    name = re.sub(r"(?<=\S)\s*[(\[].*|:(token|float)$", "", folded(name))
    return re.sub(r"[\W_]", "", name)


def is_usual(name: str) -> bool:
    return plain_name(name) in _USUAL


@lru_cache(maxsize=256)
def named(header: tuple[str, ...], role: str) -> list[int]:
    """The columns that have the surest of a role's usual names."""
    names = [plain_name(name) for name in header]
    for tier in NAMES[role]:
        if found := [position for position, name in enumerate(names) if name in tier]:
            return found
    return []


def listing(frame: Frame) -> str:
    if not frame.header:
        return f"it has {counted(frame.width, 'column')} and no header"
    return f"its columns are {', '.join(map(quoted, frame.header[:12]))}{', ...' * (frame.width > 12)}"


def position_of(frame: Frame, wanted: Any) -> int:
    """The column that an option names, by its header or its position from 0."""
    header = frame.header or []
    if isinstance(wanted, str):
        for spelling in (str, plain_name):
            if found := [k for k, name in enumerate(header) if spelling(name) == spelling(wanted)]:
                return found[0]
        wanted = int(wanted) if wanted.isdecimal() and len(wanted) < 10 else wanted
    if isinstance(wanted, int | np.integer) and 0 <= wanted < frame.width:
        return int(wanted)
    raise InputError(f"{frame.source} has no column {quoted(wanted)}: {listing(frame)}")


class Layout(NamedTuple):
    positions: dict[str, int]
    guessed: list[str]
    """The roles that were given out by position alone."""


def find_layout(frame: Frame, columns: Columns, needed: tuple[str, ...]) -> Layout:
    """Give each role its column: as `columns` says, else by its usual name, else by position."""
    chosen = _chosen(frame, columns) if columns is not None else {}
    positions = {role: position for role, position in chosen.items() if position is not None}
    if len(set(positions.values())) < len(positions):
        raise InputError(f"the `columns` option names one column twice: {quoted(columns)}")
    for role in ROLES if frame.header else ():
        found = [k for k in named(tuple(frame.header or ()), role) if k not in positions.values()]
        if role in chosen or not found:
            continue
        if len(found) > 1 and (role in needed or role == "timestamp"):
            rivals = " and ".join(frame.label(position) for position in found[:2])
            raise InputError(f"in {frame.source}, {rivals} could both be the {role}; choose with `columns`")
        positions[role] = found[0]

    spare = [k for k in range(frame.width) if k not in positions.values()]
    lacking = [role for role in needed if role not in positions]
    if frame.header:
        spare = [
            k for k in spare if not is_row_label(frame.header[k]) and not _has_a_meaning(frame.header[k])
        ]
    if (
        lacking
        and frame.width
        and (len(spare) != len(lacking) if frame.header else len(spare) < len(lacking))
    ):
        lack = lacking if frame.header else lacking[len(spare) :]
        hint = "name them with the `columns` option"
        if lack == ["item", "rating"] and len(spare) > 2:
            hint += ". If each item has a column, reshape the table to one row for each rating"
        if lack == ["rating"] and not (frame.header and spare):
            hint = (
                "each row needs a user, an item and a rating, and the models cannot learn from clicks alone"
            )
        raise InputError(f"found no {' or '.join(lack)} column in {frame.source}: {listing(frame)}; {hint}")
    if not frame.header and columns is None and frame.width > len(ROLES):
        raise InputError(
            f"{frame.source} has {frame.width} columns and no header; say which are the {', '.join(needed)} with "
            "the `columns` option. A matrix of users by items must be reshaped to rows, or be a SciPy sparse one"
        )
    if frame.numbered and columns is None:
        raise InputError(
            f"{frame.source} has no header, and its first column looks like row numbers; say which columns are "
            f"the {', '.join(needed)} with the `columns` option, such as {','.join('123'[: len(needed)])}"
        )
    guessed = lacking if frame.header or columns is not None else list(ROLES[: max(frame.width, len(needed))])
    return Layout(positions | dict(zip(guessed, spare or range(len(guessed)), strict=False)), guessed)


def _has_a_meaning(name: str) -> bool:
    """Whether a column's name rules out its standing in for one that is absent."""
    return is_usual(name) or bool(re.fullmatch(r"(review|comment|text|genre|tag|year)s?", plain_name(name)))


def is_row_label(name: str) -> bool:
    """Whether this is the header that pandas, R or a spreadsheet gives to its row numbers."""
    return bool(re.fullmatch(r"|unnamed\d*|index|indexlevel\d|row|rownames?", plain_name(name)))


def _chosen(frame: Frame, columns: Any) -> dict[str, int | None]:
    if isinstance(columns, str):
        columns = [name.strip() for name in columns.split(",")]
        if all("=" in name for name in columns):
            columns = {role: name or None for role, _, name in (entry.partition("=") for entry in columns)}
    if not isinstance(columns, Mapping):
        columns = list(columns) if hasattr(columns, "__len__") else [columns]
        words = ["timestamp" if name == "time" else name for name in columns]
        if "user" in words and "item" in words and not set(columns) <= set(frame.header or ()):
            # The roles themselves, in the order of the file's columns.
            return {role: position_of(frame, words.index(role)) if role in words else None for role in ROLES}
        if "user" in words and "item" in words and set(words) <= set(ROLES):
            columns = dict.fromkeys(ROLES) | dict(zip(words, columns, strict=True))
        elif not 2 <= len(columns) <= len(ROLES):
            raise InputError(
                f"columns must name the user, item, rating and perhaps time, not {quoted(columns)}"
            )
        else:
            columns = dict.fromkeys(ROLES) | dict(zip(ROLES, columns, strict=False))
    chosen = {}
    for key, wanted in columns.items():
        role = "timestamp" if key == "time" else key
        if role not in ROLES:
            raise InputError(f"the keys of columns are {', '.join(ROLES)}; not {quoted(key)}")
        chosen[role] = None if wanted is None else position_of(frame, wanted)
    return chosen
