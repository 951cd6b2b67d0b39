"""The neighbourhood sums of every target at once, which is what a top-N list needs.

An anchor's neighbours are visited from the nearest down. Each adds its row of `given` (neighbours × targets)
to the targets that have fewer than k so far, so one sort serves all targets. The neighbours that count are
those that nearest.pxd would choose.
"""

from cython.parallel cimport prange, threadid
from libc.math cimport fabsf
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from tyco._kernels.nearest cimport SPARE, Sparse, list_marked, sparse


cdef struct Request:
    Sparse given
    const float* bases
    int64_t n
    int64_t targets
    int32_t k
    float floor


def scratch_size(int64_t n, int64_t targets):
    """The floats that one thread needs."""
    return 4 * n + 2 * targets + SPARE


cdef int64_t descending(const float* similarity, int64_t n, float floor, uint64_t* keys) noexcept nogil:
    """Fill `keys` with the neighbours above `floor`, nearest first, each in a key's low half. It needs 2n."""
    cdef uint64_t* spare = keys + n
    cdef uint32_t starts[4][256]
    cdef uint32_t bits, before
    cdef int64_t place, kept = 0, digit
    for place in range(n):
        memcpy(&bits, similarity + place, 4)
        bits = bits if bits >> 31 else 0x7FFFFFFF - bits
        keys[kept] = <uint64_t>bits << 32 | <uint64_t>place
        kept += (similarity[place] > floor) & (similarity[place] != 0)
    if kept < 2:
        return kept
    memset(starts, 0, sizeof(starts))
    for place in range(kept):
        for digit in range(4):
            starts[digit][keys[place] >> (32 + 8 * digit) & 255] += 1
    for digit in range(4):  # a radix sort is stable, so ties go to the first
        before = 0
        for place in range(256):
            starts[digit][place], before = before, before + starts[digit][place]
        for place in range(kept):
            bits = keys[place] >> (32 + 8 * digit) & 255
            spare[starts[digit][bits]] = keys[place]
            starts[digit][bits] += 1
        keys, spare = spare, keys
    return kept


cdef void answer(Request r, const float* similarity, float* memory, float* weighted, float* weight) noexcept nogil:
    cdef uint64_t* keys = <uint64_t*>memory
    cdef int32_t* room = <int32_t*>(memory + 4 * r.n)
    cdef int32_t* wanted = room + r.targets
    cdef const int32_t* index
    cdef const float* value
    cdef int64_t rank, neighbour, first, size, done, entry, found, target, unfilled = r.targets
    cdef float near, base
    cdef uint32_t marks
    for target in range(r.targets):
        room[target], weighted[target], weight[target] = r.k, 0, 0
    for rank in range(descending(similarity, r.n, r.floor, keys)):
        neighbour = <uint32_t>keys[rank]
        first, found = r.given.offsets[neighbour], 0
        index, value = r.given.index + first, r.given.value + first
        # Popular targets fill early, so most entries are only looked at.
        size, done = min(r.given.offsets[neighbour + 1] - first, r.targets), 0
        while done < size:
            marks = 0
            for entry in range(min(size - done, 32) - 1, -1, -1):
                marks = 2 * marks + (room[index[done + entry]] > 0)
            found += list_marked(marks, done, wanted + found)
            done += 32
        near, base = similarity[neighbour], r.bases[neighbour]
        for entry in range(found):
            target = index[wanted[entry]]
            weighted[target] += near * (value[wanted[entry]] - base)
            weight[target] += fabsf(near)
            room[target] -= 1
            unfilled -= room[target] == 0
        if unfilled == 0:
            return


def sums(
    const float[:, ::1] similarity, given, const float[::1] bases, int32_t k, float floor, float[:, ::1] scratch,
    float[:, ::1] weighted, float[:, ::1] weight, int64_t start, int64_t stop, int threads,
):
    """For each anchor and target, Σ sim · (value − base) and Σ |sim| over the k nearest who hold that target."""
    cdef Request r = Request(sparse(given), &bases[0], similarity.shape[1], weight.shape[1], k, floor)
    cdef int64_t row
    for row in prange(start, stop, nogil=True, num_threads=threads, schedule="dynamic"):
        answer(r, &similarity[row, 0], &scratch[threadid(), 0], &weighted[row, 0], &weight[row, 0])
