"""Whole rows of left · rightᵀ, with right held as tiles[tile, dimension, 16 columns].

Each cell is one chain of multiply-adds in order of dimension, so its bits do not depend on the batch.
"""

from cython.parallel cimport prange
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from tyco._kernels.lanes cimport fill, fma, lanes, load, store


cdef inline void block(
    const float* left, const float* tiles, int64_t width, float* out, int64_t stride,
    const int rows, const int count,
) noexcept nogil:
    """`rows` rows by `count` tiles, in eight registers at most."""
    cdef lanes sums[8]
    cdef const float* columns
    cdef int64_t dimension
    cdef int row, half
    for half in range(2 * rows * count):
        sums[half] = fill(0)
    for dimension in range(width):
        for row in range(rows):
            for half in range(2 * count):
                columns = tiles + 16 * ((half >> 1) * width + dimension) + 8 * (half & 1)
                sums[2 * count * row + half] = fma(
                    fill(left[row * width + dimension]), load(columns), sums[2 * count * row + half]
                )
    for row in range(rows):
        for half in range(2 * count):
            store(out + row * stride + 8 * half, sums[2 * count * row + half])


cdef void some_rows(
    const float* left, int64_t rows, const float* tiles, int64_t width, float* out, int64_t columns,
) noexcept nogil:
    cdef float ragged[64]
    cdef int64_t first = 0, row, tile
    cdef const float* four
    while first < columns:  # four tiles at a time stay in cache while the rows pass over them
        four, row = tiles + first * width, 0
        while row + 4 <= rows and first + 64 <= columns:
            for tile in range(4):
                block(
                    left + row * width, four + 16 * tile * width, width,
                    out + row * columns + first + 16 * tile, columns, 4, 1,
                )
            row += 4
        for row in range(row, rows):
            block(left + row * width, four, width, ragged, 0, 1, 4)
            memcpy(out + row * columns + first, ragged, min(64, columns - first) * sizeof(float))
        first += 64


def products(
    const float[:, ::1] left, const float[:, :, ::1] tiles, float[:, ::1] out,
    int64_t start, int64_t stop, int threads,
):
    """out[r, c] = left[r] · right[c]. The number of tiles is a multiple of 4."""
    cdef int64_t first
    for first in prange(start, stop, 16, nogil=True, num_threads=threads, schedule="static"):
        some_rows(
            &left[first, 0], min(16, stop - first), &tiles[0, 0, 0], left.shape[1],
            &out[first, 0], out.shape[1],
        )
