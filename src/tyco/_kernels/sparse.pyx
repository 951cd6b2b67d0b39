"""Sparse rows (CSR: offsets[rows + 1], index[entries], value[entries]) and their products."""

from cython.parallel cimport prange
from libc.stdint cimport int32_t, int64_t

from tyco._kernels.lanes cimport dot, fill, fma, lanes, load, store
from tyco._kernels.nearest cimport AHEAD, Sparse, sparse


def count(const int32_t[::1] key, int64_t[::1] counts):
    """counts[k] += how often k is in `key`."""
    cdef int64_t entry
    with nogil:
        for entry in range(key.shape[0]):
            counts[key[entry]] += 1


def scatter(
    const int32_t[::1] row, const int32_t[::1] column, const float[::1] value,
    int64_t[::1] cursor, int32_t[::1] out_index, float[::1] out_value,
    int64_t start, int64_t stop,
):
    """Append entries start..stop to their rows; cursor[r] is row r's next free place."""
    cdef int64_t entry, place
    with nogil:
        for entry in range(start, stop):
            place = cursor[row[entry]]
            cursor[row[entry]] = place + 1
            out_index[place] = column[entry]
            out_value[place] = value[entry]


def transpose(
    const int64_t[::1] offsets, const int32_t[::1] index, const float[::1] value,
    int64_t[::1] cursor, int32_t[::1] out_index, float[::1] out_value,
    int64_t start, int64_t stop,
):
    """Append rows start..stop to their columns; cursor[c] is column c's next free place."""
    cdef int64_t row, entry, place
    with nogil:
        for row in range(start, stop):
            for entry in range(offsets[row], offsets[row + 1]):
                place = cursor[index[entry]]
                cursor[index[entry]] = place + 1
                out_index[place] = <int32_t>row
                out_value[place] = value[entry]


def locate(
    const int64_t[::1] offsets, const int32_t[::1] index,
    const int32_t[::1] row, const int32_t[::1] column, int64_t[::1] out,
    int64_t start, int64_t stop, int threads,
):
    """out[p] = the place of (row[p], column[p]), or -1 - the place where it would be inserted."""
    cdef int64_t pair, low, high, middle
    for pair in prange(start, stop, nogil=True, num_threads=threads, schedule="static"):
        low = offsets[row[pair]]
        high = offsets[row[pair] + 1]
        while low < high:
            middle = (low + high) >> 1
            if index[middle] < column[pair]:
                low = middle + 1
            else:
                high = middle
        out[pair] = low if low < offsets[row[pair] + 1] and index[low] == column[pair] else -1 - low


cdef inline void add_columns(
    const int32_t* index, const float* value, int64_t entries,
    const float* dense, int64_t width, float* out, const int blocks,
) noexcept nogil:
    cdef lanes sums[4]
    cdef lanes weight
    cdef int64_t entry
    cdef int block
    for block in range(blocks):
        sums[block] = fill(0)
    for entry in range(entries):
        weight = fill(value[entry] if value else 1)
        for block in range(blocks):
            sums[block] = fma(weight, load(dense + index[entry] * width + 8 * block), sums[block])
    for block in range(blocks):
        store(out + 8 * block, sums[block])


cdef void multiply_row(
    const int32_t* index, const float* value, int64_t entries, const float* dense, int64_t width, float* out,
) noexcept nogil:
    cdef int64_t done = 0, entry
    cdef double exact
    while width - done >= 32:
        add_columns(index, value, entries, dense + done, width, out + done, 4)
        done += 32
    if width - done >= 16:
        add_columns(index, value, entries, dense + done, width, out + done, 2)
        done += 16
    if width - done >= 8:
        add_columns(index, value, entries, dense + done, width, out + done, 1)
        done += 8
    if 8 <= done < width:  # the last eight columns again, which covers the remainder
        add_columns(index, value, entries, dense + width - 8, width, out + width - 8, 1)
        return
    for done in range(done, width):
        exact = 0
        for entry in range(entries):
            exact += (value[entry] if value else 1) * dense[index[entry] * width + done]
        out[done] = <float>exact


def multiply(
    const int64_t[::1] offsets, const int32_t[::1] index, const float[::1] value,
    const float[:, ::1] dense, float[:, ::1] out,
    int64_t start, int64_t stop, int threads,
):
    """out[r] = Σ value · dense[index] over row r. With `value` None, every entry weighs 1."""
    cdef int64_t row
    cdef bint weighted = value is not None
    for row in prange(start, stop, nogil=True, num_threads=threads, schedule="dynamic", chunksize=16):
        multiply_row(
            &index[offsets[row]], &value[offsets[row]] if weighted else NULL,
            offsets[row + 1] - offsets[row], &dense[0, 0], dense.shape[1], &out[row, 0],
        )


def row_sums(
    const int64_t[::1] offsets, const float[::1] value, double[::1] out,
    int64_t start, int64_t stop, int threads,
):
    cdef int64_t row, entry
    cdef double running
    for row in prange(start, stop, nogil=True, num_threads=threads, schedule="dynamic", chunksize=64):
        running = 0
        for entry in range(offsets[row], offsets[row + 1]):
            running = running + value[entry]
        out[row] = running


cdef inline float ragged_dot(const float* left, const float* right, int64_t width) noexcept nogil:
    cdef float rest = 0
    cdef int64_t column
    for column in range(width - width % 8, width):
        rest += left[column] * right[column]
    return dot(left, right, width) + rest


def dots(
    const int64_t[::1] offsets, const int32_t[::1] index, const float[:, ::1] left, const float[:, ::1] right,
    float[::1] out, int64_t start, int64_t stop, int threads,
):
    """out[entry] = left[its row] · right[its column]"""
    cdef int64_t row, entry
    for row in prange(start, stop, nogil=True, num_threads=threads, schedule="dynamic", chunksize=64):
        for entry in range(offsets[row], offsets[row + 1]):
            out[entry] = ragged_dot(&left[row, 0], &right[index[entry], 0], left.shape[1])


cdef void product_row(const Sparse* left, const Sparse* right, float zero, int64_t row, float* out) noexcept nogil:
    cdef int64_t own, entry, end, k
    cdef int64_t column[AHEAD]
    cdef float factor
    for own in range(left.offsets[row], left.offsets[row + 1]):
        factor = left.value[own]
        entry, end = right.offsets[left.index[own]], right.offsets[left.index[own] + 1]
        while entry + AHEAD <= end:
            for k in range(AHEAD):
                column[k] = right.index[entry + k]
            for k in range(AHEAD):
                out[column[k]] += factor * (right.value[entry + k] - zero)
            entry += AHEAD
        for k in range(entry, end):
            out[right.index[k]] += factor * (right.value[k] - zero)


def product(left, right, float zero, float[:, ::1] out, int64_t start, int64_t stop, int threads):
    """out += left · right, for two sparse matrices, with the entries of `right` counted from `zero`."""
    cdef Sparse a = sparse(left), b = sparse(right)
    cdef int64_t row
    for row in prange(start, stop, nogil=True, num_threads=threads, schedule="dynamic", chunksize=4):
        product_row(&a, &b, zero, row, &out[row, 0])
