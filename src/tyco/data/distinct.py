"""Distinct integers and distinct pairs, found in time linear in the rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tyco._kernels import numbering
from tyco.arrays import Doubles, Flags, Longs, Numbers
from tyco.data.rows import SERIAL, offsets_of, tally


def _table(known: Longs, room: int) -> tuple[Numbers, Longs]:
    """A hash table that holds `known` and has room for `room` keys in all."""
    slots, distinct = np.full(2 << room.bit_length(), -1, np.int32), np.empty(room, np.int64)
    numbering.number(known, slots, distinct, 0, True, np.empty(len(known), np.int32), 0, len(known))
    return slots, distinct


def _keys(integers: NDArray[Any]) -> NDArray[Any]:
    return np.ascontiguousarray(integers, np.int32 if integers.dtype == np.int32 else np.int64)


def first_seen(integers: NDArray[Any]) -> tuple[Longs, Numbers]:
    """The distinct values in order of appearance, and each row's place among them."""
    keys, codes, count = _keys(integers), np.empty(len(integers), np.int32), 0
    slots, distinct = _table(np.zeros(0, np.int64), min(len(keys), 2**14 - 1))
    for row, stop, _ in SERIAL.slabs(len(keys), 20):
        while row < stop:
            if count == len(distinct) < len(keys):
                slots, distinct = _table(distinct, min(len(keys), 4 * count + 3))
            row, count = numbering.number(keys, slots, distinct, count, True, codes, row, stop)
    return distinct[:count], codes


def ranks_of(order: NDArray[Any]) -> Numbers:
    """The inverse of a permutation."""
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order), dtype=np.int32)
    return ranks


def ascending(integers: NDArray[Any]) -> tuple[Longs, Numbers]:
    """What `np.unique(integers, return_inverse=True)` gives, sorting only the distinct values."""
    distinct, codes = first_seen(integers)
    order = distinct.argsort()
    numbering.relabel(codes, ranks_of(order))
    return distinct[order], codes


def places_in(known: Longs, integers: NDArray[Any]) -> Numbers:
    """Each value's place in the ascending array `known`, or -1."""
    if 16 * len(integers) < len(known):  # too few to repay a table
        places = known.searchsorted(integers).astype(np.int32)
        places[known.take(places, mode="clip") != integers] = -1
        return places
    keys, places = _keys(integers), np.empty(len(integers), np.int32)
    slots, distinct = _table(known, len(known))
    for start, stop, _ in SERIAL.slabs(len(keys), 20):
        numbering.number(keys, slots, distinct, len(known), False, places, start, stop)
    return places


def overridden(user: Numbers, item: Numbers, time: Doubles | None, shape: tuple[int, int]) -> Flags:
    """The rows for whose pair there is a later one: by time where both have one, else by row."""
    offsets = offsets_of(tally(user, shape[0]))
    cursor, order = offsets.copy(), np.empty_like(user)
    for start, stop, _ in SERIAL.slabs(len(user), 20):
        numbering.group(user, cursor, order, start, stop)
    latest, marks = np.full(shape[1], -1, np.int32), np.zeros(len(user), np.uint8)
    for start, stop, _ in SERIAL.slabs(offsets, 20):
        numbering.mark_overridden(offsets, order, item, time, latest, marks, start, stop)
    return marks.view(np.bool_)
