"""User typicality from ratings (CSR by user) and item typicality w[items, groups]:

    v(u, x) = (s_r + s_f) / 2,   s_r = Σ w · R / (N(u, x) · R_max),   s_f = N(u, x) / Σ_z N(u, z)

N(u, x) is the fuzzy count Σ w, or the plain count of rated items with w > 0.
"""

from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t, uint8_t

from tyco._kernels.lanes cimport add, fill, fma, if_ne, lanes, load, store


cdef struct Ratings:
    const int32_t* item
    const float* rating
    const uint8_t* skip
    const float* w
    int64_t width
    float zero
    bint fuzzy


cdef inline void add_up(
    const Ratings* given, int64_t first, int64_t last, int64_t column,
    float* rated, float* count, const int blocks,
) noexcept nogil:
    cdef lanes weighted[3]
    cdef lanes counted[3]
    cdef lanes w, rating
    cdef int64_t entry
    cdef int block
    for block in range(blocks):
        weighted[block] = counted[block] = fill(0)
    for entry in range(first, last):
        if given.skip != NULL and given.skip[entry]:
            continue
        rating = fill(given.rating[entry] - given.zero)
        for block in range(blocks):
            w = load(given.w + given.item[entry] * given.width + column + 8 * block)
            weighted[block] = fma(w, rating, weighted[block])
            counted[block] = add(counted[block], w if given.fuzzy else if_ne(w, fill(0), fill(1)))
    for block in range(blocks):
        store(rated + column + 8 * block, weighted[block])
        store(count + column + 8 * block, counted[block])


cdef void one_user(
    const Ratings* given, int64_t first, int64_t last, float top, float* scratch, float* out, int64_t groups,
) noexcept nogil:
    cdef float* rated = scratch
    cdef float* count = scratch + given.width
    cdef int64_t column = 0, group
    cdef float everything = 0
    while given.width - column >= 24:
        add_up(given, first, last, column, rated, count, 3)
        column += 24
    while column < given.width:
        add_up(given, first, last, column, rated, count, 1)
        column += 8
    for group in range(groups):
        everything += count[group]
    for group in range(groups):
        out[group] = 0
        if count[group] > 0:
            out[group] = (rated[group] / count[group] / top + count[group] / everything) / 2


def of_users(
    const int64_t[::1] offsets, const int32_t[::1] item, const float[::1] rating, const uint8_t[::1] skip,
    const float[:, ::1] w, float zero, float highest, bint fuzzy, float[:, ::1] scratch, float[:, ::1] out,
    int64_t start, int64_t stop, int threads,
):
    """Fill out[users, groups], leaving out the ratings that `skip` marks (None for none).

    R is rating − zero. w is padded with zeros to a multiple of 8 groups; scratch is [threads, 2 · that].
    """
    cdef int64_t user
    cdef Ratings given
    given.item, given.rating, given.skip = &item[0], &rating[0], NULL
    given.w, given.width, given.zero, given.fuzzy = &w[0, 0], w.shape[1], zero, fuzzy
    if skip is not None:
        given.skip = &skip[0]
    for user in prange(start, stop, nogil=True, num_threads=threads, schedule="dynamic", chunksize=32):
        one_user(
            &given, offsets[user], offsets[user + 1], highest - zero,
            &scratch[threadid(), 0], &out[user, 0], out.shape[1],
        )
