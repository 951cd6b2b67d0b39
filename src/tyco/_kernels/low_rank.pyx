"""Cells of a matrix left · rightᵀ that is never formed. Every width is a multiple of 8."""

from cython.parallel cimport prange
from libc.stdint cimport int32_t, int64_t

from tyco._kernels.lanes cimport dot


def cells(
    const float[:, ::1] left, const float[:, ::1] right,
    const int32_t[::1] row, const int32_t[::1] column, float[::1] out,
    int64_t start, int64_t stop, int threads,
):
    """out[p] = left[row[p]] · right[column[p]]."""
    cdef int64_t pair
    for pair in prange(start, stop, nogil=True, num_threads=threads, schedule="static"):
        out[pair] = dot(&left[row[pair], 0], &right[column[pair], 0], left.shape[1])


def rows(
    const float[:, ::1] left, const float[:, ::1] right, const int32_t[::1] row, float[:, ::1] out,
    int64_t start, int64_t stop, int threads,
):
    """out[r, c] = left[row[r]] · right[c]."""
    cdef int64_t r, c
    for r in prange(start, stop, nogil=True, num_threads=threads, schedule="static"):
        for c in range(right.shape[0]):
            out[r, c] = dot(&left[row[r], 0], &right[c, 0], left.shape[1])
