"""From a table about items or users to a catalogue."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tyco.data.catalogue import Kind, sorted_names, summed
from tyco.data.columns import as_column, is_single
from tyco.data.frames import Frame, as_frame
from tyco.data.headers import NAMES, ROLES, is_row_label, listing, named, plain_name, position_of
from tyco.data.ids import Ids
from tyco.data.notices import counted, warn
from tyco.data.roles import CONTENT, TITLES, Field, is_content_name, role_of
from tyco.data.texts import NO_TEXTS, Texts
from tyco.errors import InputError

Choice = str | int | None
Choices = str | int | Sequence[str | int] | None


def catalogue_of(
    kind: type[Kind], data: Any, id: Choice = None, title: Choice = None, content: Choices = None
) -> Kind:
    """`content` lists the columns to learn from; by default they are found by what they hold."""
    frame = catalogue_frame(data, kind.KIND, id)
    if not frame.width:
        frame = as_frame({kind.KIND: []}, "")
    key = id_position(frame, kind.KIND) if id is None else position_of(frame, id)
    ids, owner = Ids.encode(frame.column(key))
    if count := np.count_nonzero(owner < 0):
        warn(
            f"skipped {counted(count, 'row')} with no id; the first is at {frame.place(int(owner.argmin()))}"
        )

    fields = {k: Field.of(frame, k) for k in range(frame.width) if k != key}
    chosen = None if content is None else {position_of(frame, name) for name in listed(content)}
    titled = _title_position(fields, chosen or set()) if title is None else position_of(frame, title)
    names = frame.header or [f"column {k}" for k in range(frame.width)]
    roles = dict.fromkeys(range(frame.width), "ignored: not named") | {key: "id"}
    if titled is not None:
        roles[titled] = "title" if titled != key else "id, title"

    opinions = _opinions(frame, kind.KIND) - {key, titled} if chosen is None else set()
    roles |= dict.fromkeys(opinions, "ignored: part of a rating")

    tag_names, entries, numbers = [NO_TEXTS], [], {}
    for k, field in fields.items():
        if k in (titled, *opinions) if chosen is None else k not in chosen:
            continue
        role = role_of(field, named_content=chosen is not None, is_title=k == titled)
        roles[k] = f"title, {role}" if k == titled else role
        if role in ("number", "date"):
            numbers[names[k]] = _last_by_owner(field.quantities(role), owner, len(ids), np.nan)
        elif role == "vector":
            for axis, values in enumerate(field.vectors().T):
                numbers[f"{names[k]} {axis}"] = _last_by_owner(values, owner, len(ids), np.nan)
        elif role in CONTENT:
            found, rows = field.tags(role)
            rows = rows.select(owner[rows.row_numbers()] >= 0)
            tag_names.append(found)
            entries.append((owner[rows.row_numbers()], rows.index, rows.value))

    all_tags, codes = sorted_names(tag_names)
    nothing = (np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.float32))
    entries = [
        (row, code[index], value) for (row, index, value), code in zip(entries, codes[1:], strict=True)
    ]
    row, column, value = (np.concatenate(arrays) for arrays in zip(nothing, *entries, strict=True))
    titles = None
    if titled is not None:
        field = fields.get(titled) or Field.of(frame, titled)
        title_codes = np.where(field.present, field.codes, np.nan)
        last = _last_by_owner(title_codes, owner, len(ids), -1).astype(np.int64)
        titles = Texts.of([*field.texts, ""]).select(last)
    catalogue = kind(
        ids,
        titles,
        summed(row, column, value, (len(ids), len(all_tags))),
        all_tags,
        np.array([numbers[name] for name in sorted(numbers)], np.float32)
        .reshape(len(numbers), len(ids))
        .T.copy(),
        Texts.of(sorted(numbers)),
        tuple(names),
        tuple(roles.values()),
    )
    return catalogue.compacted()


def listed(content: Any) -> list[Any]:
    return [content] if is_single(content) else list(content)


def _opinions(frame: Frame, kind: str) -> set[int]:
    """The columns that belong to the rating, when one table has both. As content they would leak held-out ratings."""
    header = tuple(frame.header or ())
    if not all(named(header, role) for role in ROLES[:3]):
        return set()
    reviews = [
        k for k, name in enumerate(header) if re.match(r"review|comment|summary$|text$", plain_name(name))
    ]
    return {*named(header, "user" if kind == "item" else "item"), *named(header, "rating"), *reviews}


def _last_by_owner(values: Any, owner: Any, size: int, default: float) -> Any:
    """Each id's last value that is not NaN."""
    rows = np.flatnonzero(~np.isnan(values) & (owner >= 0))
    last = np.full(size, -1)
    np.maximum.at(last, owner[rows], rows)
    return np.append(values, default)[last]


def catalogue_frame(data: Any, kind: str, id: Choice) -> Frame:
    if isinstance(data, Mapping) and id is None and not _is_columns(data, kind):
        if data and all(isinstance(value, Mapping) for value in data.values()):
            return as_frame([{kind: key, **value} for key, value in data.items()], f"{kind}s")
        keys, values = list(data), [v if is_single(v) else list(v) for v in data.values()]
        return Frame([kind, "tags"], 2, lambda k: as_column(values if k else keys))
    if hasattr(data, "iloc") and hasattr(data, "to_frame"):  # a pandas series of tags, indexed by id
        return catalogue_frame(data.to_dict(), kind, id)
    if hasattr(data, "iloc") and id is None and data.index.names == [None]:
        header = tuple(map(str, data.columns))
        if not _id_positions(header, kind) and type(data.index).__name__ != "RangeIndex":
            data = data.rename_axis(kind)
    if hasattr(data, "tocoo") or (id is None and _lacks_ids(data)):
        raise InputError(
            f"this matrix does not say which {kind} each row is; give a table with a column of ids"
        )
    return as_frame(data, f"{kind}s")


def _lacks_ids(data: Any) -> bool:
    """Whether this is an array of numbers whose first column cannot be one id for each row."""
    if not (isinstance(data, np.ndarray) and data.ndim == 2 and data.size and data.dtype.kind in "iufb"):
        return False
    return len(np.unique(data[:, 0])) < len(data) or bool((data[:, 0] % 1 > 0).any())


def _is_columns(data: Mapping[Any, Any], kind: str) -> bool:
    """Whether a dict holds columns, as opposed to each id's tags."""
    if not all(isinstance(name, str) and not is_single(data[name]) for name in data):
        return False
    found = _id_positions(tuple(data), kind)
    if not found or len({len(column) for column in data.values()}) > 1:
        return False
    # "book" may be an id, but not beside "title" or "genres".
    return _is_sure(list(data)[found[0]], kind) or any(map(is_content_name, data))


def _is_sure(name: str, kind: str) -> bool:
    return plain_name(name) in ("id", "key") or any(plain_name(name) in tier for tier in NAMES[kind][:4])


def _id_positions(header: tuple[str, ...], kind: str) -> list[int]:
    """`movie_id` or `item` is surer than `id`, which is surer than `isbn` or `title`."""
    found = named(header, kind)
    if found and any(plain_name(header[found[0]]) in tier for tier in NAMES[kind][:3]):
        return found
    return [k for k, name in enumerate(header) if plain_name(name) in ("id", "key")] or found


def id_position(frame: Frame, kind: str, advice: str = "name it with the `id` option") -> int:
    if not frame.header:
        return 0
    found = _id_positions(tuple(frame.header), kind)
    first = next((k for k, name in enumerate(frame.header) if not is_row_label(name)), 0)
    indexed = not frame.header[0] and first > 0  # as pandas saves an index that has no name
    if found and (plain_name(frame.header[found[0]]) not in TITLES or (found[0] == first and not indexed)):
        return found[0]
    if indexed and not plain_name(frame.header[first]).endswith("id"):
        ids, rows = Ids.encode(frame.column(first))
        if len(ids) == len(rows) > 1 and not is_content_name(frame.header[first]):
            raise InputError(
                f"in {frame.source}, column 0, which has no name, and {frame.label(first)} could both be "
                f"the {kind} id; {advice}"
            )
        return 0
    other = named(tuple(frame.header), "user" if kind == "item" else "item")
    if first in other or is_content_name(frame.header[first]):
        raise InputError(f"found no {kind} id in {frame.source}: {listing(frame)}; {advice}")
    return first


def _title_position(fields: dict[int, Field], chosen: set[int]) -> int | None:
    for wanted in TITLES:
        for k, field in fields.items():
            if field.name is not None and plain_name(field.name) == wanted:
                return k
    for k, field in fields.items():
        if field.name is None and k not in chosen and field.looks_like_titles(alone=len(fields) == 1):
            return k
    return None
