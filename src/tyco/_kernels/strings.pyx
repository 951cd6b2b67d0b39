"""Many UTF-8 strings in one buffer: string k is data[starts[k]:stops[k]]. Order is by bytes."""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcmp, memcpy

cdef struct Entry:  # one row of `sort`'s scratch
    uint64_t head
    int64_t address
    int64_t size
    int64_t number


cdef inline int compare(const uint8_t* a, int64_t a_size, const uint8_t* b, int64_t b_size) noexcept nogil:
    cdef int sign = memcmp(a, b, min(a_size, b_size))
    return sign if sign else (a_size > b_size) - (a_size < b_size)


cdef int compare_entries(const void* left, const void* right) noexcept nogil:
    cdef const Entry* a = <const Entry*>left
    cdef const Entry* b = <const Entry*>right
    if a.head != b.head:
        return -1 if a.head < b.head else 1
    return compare(<const uint8_t*><size_t>a.address, a.size, <const uint8_t*><size_t>b.address, b.size)


def decode(const uint8_t[::1] data, const int64_t[::1] starts, const int64_t[::1] stops):
    cdef int64_t k
    return [
        PyUnicode_DecodeUTF8(<char*>&data[starts[k]], stops[k] - starts[k], "replace")
        for k in range(starts.shape[0])
    ]


def gather(const uint8_t[::1] data, const int64_t[::1] starts, const int64_t[::1] offsets, uint8_t[::1] out):
    """Copy string k to out[offsets[k]:offsets[k + 1]]."""
    cdef int64_t k
    with nogil:
        for k in range(starts.shape[0]):
            memcpy(&out[offsets[k]], &data[starts[k]], offsets[k + 1] - offsets[k])


def fingerprint(
    const uint8_t[::1] data, const int64_t[::1] starts, const int64_t[::1] stops, uint64_t seed,
    int64_t[::1] out,
):
    """A 64-bit hash of each string."""
    cdef int64_t k, at
    cdef uint64_t state, word
    with nogil:
        for k in range(starts.shape[0]):
            state, at = (seed + stops[k] - starts[k]) * 0x9E3779B97F4A7C15ULL, starts[k]
            while at + 8 <= stops[k]:
                memcpy(&word, &data[at], 8)
                state = (state ^ word) * 0xD6E8FEB86659FD93ULL
                state ^= state >> 32
                at += 8
            word = 0
            while at < stops[k]:
                word = word << 8 | data[at]
                at += 1
            state = (state ^ word) * 0xD6E8FEB86659FD93ULL
            out[k] = <int64_t>(state ^ state >> 32)


def match(
    const uint8_t[::1] data, const int64_t[::1] starts, const int64_t[::1] stops, const int32_t[::1] codes,
    int64_t[::1] first,
):
    """Set first[c], at first -1, to the first string with code c. Returns whether equal codes mean equal text."""
    cdef int64_t k, other
    cdef bint same = True
    with nogil:
        for k in range(starts.shape[0]):
            other = first[codes[k]]
            if other < 0:
                first[codes[k]] = k
            elif compare(&data[starts[k]], stops[k] - starts[k], &data[starts[other]], stops[other] - starts[other]):
                same = False
    return same


def sort(const uint8_t[::1] data, const int64_t[::1] offsets, int64_t[:, ::1] scratch):
    """Leave the strings' numbers, in ascending order of text, in the last of scratch's four columns."""
    cdef int64_t k, at, count = scratch.shape[0], shared = offsets[1] - offsets[0]
    cdef Entry* entries = <Entry*>&scratch[0, 0]
    with nogil:
        # Most comparisons are settled by the eight bytes after the prefix that all share, with no cache miss.
        for k in range(count):
            shared = min(shared, offsets[k + 1] - offsets[k])
            while memcmp(&data[offsets[0]], &data[offsets[k]], shared):
                shared >>= 1
        for k in range(count):
            entries[k] = Entry(0, <int64_t><size_t>&data[offsets[k]], offsets[k + 1] - offsets[k], k)
            for at in range(offsets[k] + shared, offsets[k] + shared + 8):
                entries[k].head = entries[k].head << 8 | (data[at] if at < offsets[k + 1] else 0)
        qsort(entries, count, sizeof(Entry), compare_entries)


def search(const uint8_t[::1] data, const int64_t[::1] offsets, bytes text):
    """The place of `text` among ascending strings, or -1."""
    cdef const uint8_t* wanted = text
    cdef int64_t size = len(text), low = 0, high = offsets.shape[0] - 1, middle
    cdef int sign
    while low < high:
        middle = (low + high) >> 1
        sign = compare(&data[offsets[middle]], offsets[middle + 1] - offsets[middle], wanted, size)
        if sign == 0:
            return middle
        if sign < 0:
            low = middle + 1
        else:
            high = middle
    return -1


cdef inline bint read_integer(const uint8_t* text, int64_t size, int64_t* out) noexcept nogil:
    cdef bint negative = size > 0 and text[0] == c"-"
    cdef uint64_t value = 0
    cdef uint8_t digit
    cdef int64_t at
    if size > 2 and text[size - 2] == c"." and text[size - 1] == c"0":
        size -= 2
    if not 0 < size - negative <= 19 or (text[negative] == c"0" and size > 1):
        return False
    for at in range(negative, size):
        digit = text[at] - c"0"
        if digit > 9:
            return False
        value = value * 10 + digit
    if value > <uint64_t>INT64_MAX + negative:
        return False
    out[0] = <int64_t>(0 - value if negative else value)
    return True


def integers(
    const uint8_t[::1] data, const int64_t[::1] starts, const int64_t[::1] stops,
    int64_t[::1] out, uint8_t[::1] plain,
):
    """Read the strings that spell a 64-bit integer as Python does, with or without ".0", and mark them."""
    cdef int64_t k
    with nogil:
        for k in range(starts.shape[0]):
            plain[k] = read_integer(&data[starts[k]], stops[k] - starts[k], &out[k])
