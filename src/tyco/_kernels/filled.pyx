"""Neighbourhoods on a matrix whose gaps were filled, where a neighbour need not have rated the target.

Neighbour v's filled value for target t is table[group[v], t], unless `real` (targets × neighbours) holds a
rating there. Without groups it is table[v, t], which may be NaN for none. Each anchor's possible neighbours
are a row of `lists`.
"""

from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t

from tyco._kernels.nearest cimport SPARE, Shortlist, Sparse, nearest, sparse


cdef struct Matrix:
    Sparse real
    const float* table
    int64_t group_step
    int64_t target_step
    const int32_t* group
    const float* means
    bint relative  # the table holds deviations from the neighbour's mean, not ratings
    float real_weight
    float filled_weight


cdef struct Request:
    const int32_t* target
    const int64_t* order
    int64_t k
    float* weighted
    float* weight
    int32_t* count


def scratch_size(int64_t n):
    """The floats that one thread needs, all zero at first."""
    return 8 * n + 2 * SPARE


cdef Shortlist shortlist_at(float* memory, int64_t n) noexcept nogil:
    return Shortlist(memory, <int32_t*>(memory + n + SPARE))


cdef void answer(
    const Matrix* m, const Request* r, const int32_t* numbers, const float* similarity, int64_t size,
    int64_t begin, int64_t end, float* memory, int64_t n,
) noexcept nogil:
    cdef Shortlist shortlist = shortlist_at(memory, n)
    cdef float* weights = memory + 2 * (n + SPARE)
    cdef float* deviations = weights + n
    cdef float* leaders_similarity = deviations + n
    cdef float* real_weights = leaders_similarity + n  # by neighbour; 0 for those who are not listed
    cdef int32_t* leaders = <int32_t*>(real_weights + n)
    cdef int32_t* places = leaders + n  # by neighbour; 1 + their place among the leaders, or 0
    cdef const float* column
    cdef int64_t query, target, place, entry, chosen, rater, used
    cdef double weighted, weight
    cdef float value
    # The k nearest have a value for every target, so another can get in only by the greater weight of a real one.
    cdef bint settled = m.group != NULL and m.real_weight >= m.filled_weight
    cdef int64_t leading = nearest(similarity, NULL, size, r.k if settled else size, 0, shortlist)
    for place in range(leading):
        leaders[place], leaders_similarity[place] = numbers[shortlist.place[place]], shortlist.similarity[place]
        places[leaders[place]] = <int32_t>(place + 1)
    for place in range(size):
        real_weights[numbers[place]] = similarity[place] * m.real_weight

    for query in range(begin, end):
        target, used = r.target[r.order[query]], leading
        column = m.table + target * m.target_step
        for place in range(leading):
            value = column[(m.group[leaders[place]] if m.group else leaders[place]) * m.group_step]
            deviations[place] = value if m.relative else value - m.means[leaders[place]]
            weights[place] = leaders_similarity[place] * m.filled_weight * (value == value)
        if m.real.offsets:
            for entry in range(m.real.offsets[target], m.real.offsets[target + 1]):
                rater = m.real.index[entry]
                if places[rater] or (real_weights[rater] > 0 and used < n):  # a forged row could repeat raters
                    place = places[rater] - 1 if places[rater] else used
                    used += place == used
                    deviations[place], weights[place] = m.real.value[entry] - m.means[rater], real_weights[rater]
        chosen = nearest(weights, NULL, used, r.k, 0, shortlist)
        weighted = weight = 0
        for place in range(chosen):
            weighted += <double>shortlist.similarity[place] * deviations[shortlist.place[place]]
            weight += shortlist.similarity[place]
        r.weighted[r.order[query]] = <float>weighted
        r.weight[r.order[query]] = <float>weight
        r.count[r.order[query]] = <int32_t>chosen

    for place in range(size):
        places[numbers[place]], real_weights[numbers[place]] = 0, 0


def sums(
    matrix, lists, batches, int64_t k, float[:, ::1] scratch, out, int64_t start, int64_t stop, int threads,
):
    """For each query, Σ w · (value − mean), Σ w and the count over the k neighbours of highest w.

    w is the similarity times the weight of a real or a filled value. start..stop count batches.
    """
    cdef const float[:, :] table = matrix.table
    cdef const float[::1] means = matrix.means
    cdef const int32_t[::1] group = matrix.group, anchor = batches.anchor, target = batches.target
    cdef const int64_t[::1] offsets = batches.offsets, order = batches.order
    cdef float[::1] weighted = out.weighted, weight = out.weight
    cdef int32_t[::1] count = out.count
    cdef Sparse listed = sparse(lists)
    cdef Matrix m
    cdef Request r
    m.real.offsets = NULL
    if matrix.real is not None:
        m.real = sparse(matrix.real)
    m.table, m.group_step, m.target_step = &table[0, 0], table.strides[0] // 4, table.strides[1] // 4
    m.group, m.means, m.relative = NULL, &means[0], matrix.relative
    if group is not None:
        m.group = &group[0]
    m.real_weight, m.filled_weight = matrix.real_weight, matrix.filled_weight
    r.target, r.order, r.k = &target[0], &order[0], k
    r.weighted, r.weight, r.count = &weighted[0], &weight[0], &count[0]
    cdef int64_t batch, first, n = means.shape[0]
    for batch in prange(start, stop, nogil=True, num_threads=threads, schedule="dynamic", chunksize=2):
        first = listed.offsets[anchor[batch]]
        answer(
            &m, &r, listed.index + first, listed.value + first, min(listed.offsets[anchor[batch] + 1] - first, n),
            offsets[batch], offsets[batch + 1], &scratch[threadid(), 0], n,
        )


cdef void keep_row(float* row, int64_t n, int64_t k, float floor, Shortlist shortlist) noexcept nogil:
    cdef int64_t place, chosen = nearest(row, NULL, n, k, floor, shortlist)
    for place in range(n):
        row[place] = 0
    for place in range(chosen):
        row[shortlist.place[place]] = shortlist.similarity[place]


def keep_nearest(
    float[:, ::1] similarity, int64_t k, float floor, float[:, ::1] scratch, int64_t start, int64_t stop, int threads,
):
    """Zero all but the k highest similarities above `floor` in each row."""
    cdef int64_t row, n = similarity.shape[1]
    for row in prange(start, stop, nogil=True, num_threads=threads, schedule="static"):
        keep_row(&similarity[row, 0], n, k, floor, shortlist_at(&scratch[threadid(), 0], n))
