"""Numbering integer keys through a hash table, and finding the pairs that are rated twice."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

ctypedef fused key_t:
    int32_t
    int64_t


def number(
    const key_t[::1] keys, int32_t[::1] slots, int64_t[::1] distinct, int64_t count, bint add,
    int32_t[::1] out, int64_t start, int64_t stop,
):
    """out[k] = the place of keys[k] in distinct[:count]; an absent key is appended if `add`, else gives -1.

    `slots` holds those places, or -1; its size is a power of two above that of `distinct`.
    Returns (the row reached, the new count): it stops early when `distinct` is full.
    """
    cdef uint64_t mask = slots.shape[0] - 1, slot
    cdef int shift = 64
    cdef int64_t row = start, key
    cdef int32_t place
    with nogil:
        while mask >> (64 - shift):
            shift -= 1
        while row < stop:
            key = keys[row]
            slot = (<uint64_t>key * 0x9E3779B97F4A7C15ULL) >> shift  # spreads runs of ids without collisions
            place = slots[slot]
            while place >= 0 and distinct[place] != key:
                slot = (slot + 1) & mask
                place = slots[slot]
            if place < 0 and add:
                if count == distinct.shape[0]:
                    break
                place = <int32_t>count
                slots[slot] = place
                distinct[count] = key
                count += 1
            out[row] = place
            row += 1
    return row, count


def relabel(int32_t[::1] numbers, const int32_t[::1] new):
    """numbers[k] = new[numbers[k]] in place; -1 stays."""
    cdef int64_t row
    with nogil:
        for row in range(numbers.shape[0]):
            if numbers[row] >= 0:
                numbers[row] = new[numbers[row]]


def group(const int32_t[::1] user, int64_t[::1] cursor, int32_t[::1] order, int64_t start, int64_t stop):
    """Append row numbers start..stop to their users' lists; cursor[u] is user u's next free place."""
    cdef int64_t row
    with nogil:
        for row in range(start, stop):
            order[cursor[user[row]]] = <int32_t>row
            cursor[user[row]] += 1


def mark_overridden(
    const int64_t[::1] offsets, const int32_t[::1] order, const int32_t[::1] item, const double[::1] time,
    int32_t[::1] latest, uint8_t[::1] overridden, int64_t start, int64_t stop,
):
    """Among the rows of one user and item, mark all but the latest: by `time` if given, else by row.

    latest[i], at first -1, is the place in `order` of item i's best row so far.
    """
    cdef int64_t user, place
    cdef int32_t row, rival
    cdef bint timed = time is not None
    with nogil:
        for user in range(start, stop):
            for place in range(offsets[user], offsets[user + 1]):
                row = order[place]
                if latest[item[row]] >= offsets[user]:
                    rival = order[latest[item[row]]]
                    if timed and time[row] < time[rival]:
                        overridden[row] = 1
                        continue
                    overridden[rival] = 1
                latest[item[row]] = <int32_t>place
