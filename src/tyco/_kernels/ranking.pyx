"""The n highest of each row of scores[rows, columns], descending, ties by column."""

from cython.parallel cimport prange
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t

from tyco._kernels.best cimport Best, offer, sort_descending
from tyco._kernels.lanes cimport any_ge, fill, load


def strike(float[:, ::1] scores, const int32_t[::1] user, const int64_t[::1] offsets, const int32_t[::1] index):
    """Rule out, in row r, the columns that sparse row user[r] holds; -1 holds none."""
    cdef int64_t row, entry
    with nogil:
        for row in range(user.shape[0]):
            if user[row] >= 0:
                for entry in range(offsets[user[row]], offsets[user[row] + 1]):
                    scores[row, index[entry]] = -INFINITY


cdef void top_of_row(
    const float* scores, int64_t columns, const uint8_t* allowed, int32_t* out_index, float* out_score, int64_t n,
) noexcept nogil:
    cdef Best best
    cdef int64_t column = 0, stop
    cdef float floor = -INFINITY
    best.score, best.index, best.size, best.room = out_score, out_index, 0, n
    while column < columns:
        stop = min(column + 8, columns)
        if stop - column < 8 or any_ge(load(scores + column), fill(floor)):
            while column < stop:
                if scores[column] > floor and (allowed == NULL or allowed[column]):
                    offer(&best, scores[column], <int32_t>column)
                    if best.size == n:
                        floor = out_score[0]
                column += 1
        column = stop
    sort_descending(&best)
    for column in range(best.size, n):
        out_index[column] = -1


def top(
    const float[:, ::1] scores, const uint8_t[::1] allowed, int32_t[:, ::1] out_index, float[:, ::1] out_score,
    int64_t start, int64_t stop, int threads,
):
    """Fill out[rows, n] from the `allowed` columns (None for all); a short list ends in -1."""
    cdef int64_t row
    cdef const uint8_t* mask = NULL
    if allowed is not None:
        mask = &allowed[0]
    if out_index.shape[1] == 0:
        return
    for row in prange(start, stop, nogil=True, num_threads=threads, schedule="static"):
        top_of_row(&scores[row, 0], scores.shape[1], mask, &out_index[row, 0], &out_score[row, 0], out_index.shape[1])
