"""Similarities over what two sparse rows share, and the neighbourhood sums on them, with no n × n array.

An anchor (a row of `anchors`, a × m) is compared with neighbours (rows of `neighbours`, n × m, whose
transpose is `columns`). Each shared column adds (1, x, y, x², y², xy) to that neighbour's moments:

    pearson = (N Σxy − Σx Σy) / √((N Σx² − (Σx)²)(N Σy² − (Σy)²)) · min(N, damping) / damping,    dot = Σxy

Under `overlap`, damping is the geometric mean of the two rows' lengths.
Dense group vectors are mixed in, as (1 − share) · that + share · their dot product, or appended as further
shared columns. models/knn/similarity.py defines the `Similarity` that these kernels take.
"""

from cython.parallel cimport prange, threadid
from libc.math cimport fabs, fabsf, sqrtf
from libc.stdint cimport int32_t, int64_t, uintptr_t
from libc.string cimport memset

from tyco._kernels.lanes cimport add, dot, fill, fma, lanes, load, mul, store, total
from tyco._kernels.nearest cimport AHEAD, SPARE, Shortlist, Sparse, nearest, sparse

cdef enum:
    CHUNK = 128  # neighbours finished at a time, so that their moments stay in the first cache

# A co-rating adds left · right, where left = (1, x, 1, x, y, x) and right = (1, 1, y, x, y, y).
cdef float[8] LEFT_ONE = [1, 0, 1, 0, 0, 0, 0, 0]
cdef float[8] LEFT_X = [0, 1, 0, 1, 0, 1, 0, 0]
cdef float[8] LEFT_Y = [0, 0, 0, 0, 1, 0, 0, 0]
cdef float[8] RIGHT_ONE = [1, 1, 0, 0, 0, 0, 0, 0]
cdef float[8] RIGHT_X = [0, 0, 0, 1, 0, 0, 0, 0]
cdef float[8] RIGHT_Y = [0, 0, 1, 0, 1, 1, 0, 0]


cdef struct Measure:
    Sparse anchors
    Sparse neighbours
    Sparse columns
    int64_t n
    const int32_t* itself
    bint pearson
    float unit  # values count as value · unit + shift, which keeps the squares small and whole stars exact
    float shift
    float damping
    bint overlap
    const float* anchor_groups
    const float* groups
    int64_t width
    float share
    int appended


cdef struct Scratch:
    float* moments  # n × 8, all zero between anchors
    float* row
    Shortlist shortlist
    int32_t* marks  # for each column, 1 + its place in the anchor's row; all zero between anchors


cdef struct Terms:
    lanes left
    lanes left_y
    lanes right
    lanes right_y


def scratch_size(int64_t n, int64_t m):
    """The floats that one thread needs, all zero at first."""
    return 11 * n + m + 2 * SPARE + 16


cdef Scratch scratch_at(float* memory, int64_t n) noexcept nogil:
    cdef Scratch scratch
    scratch.moments = <float*>((<uintptr_t>memory + 63) & ~<uintptr_t>63)
    scratch.row = scratch.moments + 8 * n
    scratch.shortlist.similarity = scratch.row + n
    scratch.shortlist.place = <int32_t*>(scratch.shortlist.similarity + n + SPARE)
    scratch.marks = scratch.shortlist.place + n + SPARE
    return scratch


cdef Measure measure_of(similarity):
    cdef Measure m
    cdef const int32_t[::1] itself = similarity.itself
    cdef const float[:, ::1] anchor_groups, groups
    m.anchors, m.neighbours = sparse(similarity.anchors), sparse(similarity.neighbours)
    m.columns, m.n = sparse(similarity.columns), len(similarity.neighbours)
    m.itself = NULL
    if itself is not None:
        m.itself = &itself[0]
    m.pearson, m.unit, m.shift, m.damping, m.overlap = False, 1, 0, 0, False
    if similarity.pearson is not None:
        m.pearson = True
        m.unit, m.shift, m.damping, m.overlap = similarity.pearson
    m.anchor_groups, m.groups, m.width, m.share, m.appended = NULL, NULL, 0, 0, 0
    if similarity.groups is not None:
        anchor_groups, groups, m.share, m.appended = similarity.groups
        m.anchor_groups, m.groups, m.width = &anchor_groups[0, 0], &groups[0, 0], groups.shape[1]
    return m


cdef inline Terms terms_of(const Measure* m, float value) noexcept nogil:
    cdef Terms terms
    cdef lanes x = fill(value * m.unit + m.shift), unit = fill(m.unit), shift = fill(m.shift)
    terms.left = fma(x, load(LEFT_X), fma(shift, load(LEFT_Y), load(LEFT_ONE)))
    terms.right = fma(x, load(RIGHT_X), fma(shift, load(RIGHT_Y), load(RIGHT_ONE)))
    terms.left_y, terms.right_y = mul(unit, load(LEFT_Y)), mul(unit, load(RIGHT_Y))
    return terms


cdef inline void co_rate(float* moments, Terms terms, float value) noexcept nogil:
    cdef lanes y = fill(value)
    store(moments, fma(fma(y, terms.left_y, terms.left), fma(y, terms.right_y, terms.right), load(moments)))


cdef void scatter(const Measure* m, int64_t first, int64_t last, float* moments) noexcept nogil:
    """Every neighbour's moments with the anchor whose entries are first..last."""
    cdef const int32_t* index = m.columns.index
    cdef const float* value = m.columns.value
    cdef int64_t own, entry, end, column, k
    cdef int64_t neighbour[AHEAD]
    cdef Terms terms
    for own in range(first, last):
        column, terms = m.anchors.index[own], terms_of(m, m.anchors.value[own])
        entry, end = m.columns.offsets[column], m.columns.offsets[column + 1]
        while entry + AHEAD <= end:
            for k in range(AHEAD):
                neighbour[k] = index[entry + k]
            for k in range(AHEAD):
                co_rate(moments + 8 * neighbour[k], terms, value[entry + k])
            entry += AHEAD
        for k in range(entry, end):
            co_rate(moments + 8 * <int64_t>index[k], terms, value[k])


cdef int64_t scatter_cost(const Measure* m, int64_t first, int64_t last) noexcept nogil:
    cdef int64_t own, cost = 0
    for own in range(first, last):
        cost += m.columns.offsets[m.anchors.index[own] + 1] - m.columns.offsets[m.anchors.index[own]]
    return cost


cdef void clear(const Measure* m, int64_t first, int64_t last, float* moments) noexcept nogil:
    cdef int64_t own, entry, column
    if scatter_cost(m, first, last) > m.n // 2:
        memset(moments, 0, 8 * m.n * sizeof(float))
        return
    for own in range(first, last):
        column = m.anchors.index[own]
        for entry in range(m.columns.offsets[column], m.columns.offsets[column + 1]):
            store(moments + 8 * <int64_t>m.columns.index[entry], fill(0))


cdef void intersect(
    const Measure* m, int64_t first, const int32_t* marks, int64_t neighbour, float* moments,
) noexcept nogil:
    """One neighbour's moments, from its own row. They equal `scatter`'s, bit for bit."""
    cdef int64_t entry, mark
    store(moments, fill(0))
    for entry in range(m.neighbours.offsets[neighbour], m.neighbours.offsets[neighbour + 1]):
        mark = marks[m.neighbours.index[entry]]
        if mark:
            co_rate(moments, terms_of(m, m.anchors.value[first + mark - 1]), m.neighbours.value[entry])


cdef void full_weight(
    const Measure* m, int64_t anchor, const int32_t* numbers, int64_t count, float* out,
) noexcept nogil:
    """The co-ratings that each neighbour needs for their correlation to count in full."""
    cdef const int64_t* offsets = m.neighbours.offsets
    cdef float own = m.anchors.offsets[anchor + 1] - m.anchors.offsets[anchor] + m.appended
    cdef int64_t place
    if m.overlap:
        for place in range(count):
            out[place] = offsets[numbers[place] + 1] - offsets[numbers[place]] + m.appended
        for place in range(count):
            out[place] = sqrtf(own * out[place])
    else:
        for place in range(count):
            out[place] = m.damping


cdef void correlate(const float* moments, int64_t count, float* out) noexcept nogil:
    """`out` comes holding `full_weight`."""
    # Products of floats are exact in double precision, so fusing them or not gives the same bits.
    cdef int64_t place
    cdef double n, x, y
    cdef float shared, noise, spread_x, spread_y, joint, r, least
    for place in range(count):
        shared, least = moments[8 * place], max(out[place], 1)
        n, x, y = shared, moments[8 * place + 1], moments[8 * place + 2]
        spread_x = <float>(n * moments[8 * place + 3] - x * x)
        spread_y = <float>(n * moments[8 * place + 4] - y * y)
        joint = <float>(n * moments[8 * place + 5] - x * y)
        r = joint / sqrtf(spread_x * spread_y)
        # A spread or a correlation within the rounding error of the sums is none at all.
        noise = shared * min(shared * <float>2e-7, <float>1e-2)
        r = r if (spread_x > noise * moments[8 * place + 3]) & (spread_y > noise * moments[8 * place + 4]) else 0
        r = r if fabsf(r) > <float>1e-5 else 0
        out[place] = max(min(r, 1), -1) * (min(shared, least) / least)


cdef inline float summed(const float* a, int64_t width) noexcept nogil:
    cdef lanes sums = fill(0)
    cdef int64_t block
    for block in range(width >> 3):
        sums = add(load(a + 8 * block), sums)
    return total(sums)


cdef void finish(
    const Measure* m, int64_t anchor, float* moments, const int32_t* numbers, int64_t count, float* out,
) noexcept nogil:
    """The similarities of the neighbours `numbers`, whose moments lie side by side."""
    cdef const float* own = m.anchor_groups + anchor * m.width
    cdef const float* other
    cdef int64_t place
    cdef float own_sum, own_square
    cdef int32_t itself = m.itself[anchor] if m.itself else <int32_t>anchor
    if m.appended:
        own_sum, own_square = summed(own, m.width), dot(own, own, m.width)
        for place in range(count):
            other = m.groups + numbers[place] * m.width
            moments[8 * place] += m.appended
            moments[8 * place + 1] += own_sum
            moments[8 * place + 2] += summed(other, m.width)
            moments[8 * place + 3] += own_square
            moments[8 * place + 4] += dot(other, other, m.width)
            moments[8 * place + 5] += dot(own, other, m.width)
    if m.pearson:
        full_weight(m, anchor, numbers, count, out)
        correlate(moments, count, out)
    else:
        for place in range(count):
            out[place] = max(min(moments[8 * place + 5], 1), -1)
    if m.share:
        for place in range(count):
            other = m.groups + numbers[place] * m.width
            out[place] = <float>(<double>(<float>1 - m.share) * out[place] + <double>m.share * dot(own, other, m.width))
        for place in range(count):
            out[place] = max(min(out[place], 1), -1)
    for place in range(count):
        out[place] = 0 if numbers[place] == itself else out[place]


cdef void whole_row(const Measure* m, int64_t anchor, float* moments, float* out) noexcept nogil:
    cdef int32_t numbers[CHUNK]
    cdef int64_t done = 0, count, place
    scatter(m, m.anchors.offsets[anchor], m.anchors.offsets[anchor + 1], moments)
    while done < m.n:
        count = min(m.n - done, <int64_t>CHUNK)
        for place in range(count):
            numbers[place] = <int32_t>(done + place)
        finish(m, anchor, moments + 8 * done, numbers, count, out + done)
        memset(moments + 8 * done, 0, 8 * count * sizeof(float))
        done += count


cdef void some_of_row(
    const Measure* m, int64_t anchor, const Scratch* scratch, bint scattered, const int32_t* numbers, int64_t size,
) noexcept nogil:
    """scratch.row[c] = the similarity of numbers[c]."""
    cdef float moments[8 * CHUNK]
    cdef int64_t done = 0, count, place
    while done < size:
        count = min(size - done, <int64_t>CHUNK)
        for place in range(count):
            if scattered:
                store(moments + 8 * place, load(scratch.moments + 8 * <int64_t>numbers[done + place]))
            else:
                intersect(m, m.anchors.offsets[anchor], scratch.marks, numbers[done + place], moments + 8 * place)
        finish(m, anchor, moments, numbers + done, count, scratch.row + done)
        done += count


cdef struct Request:
    Sparse candidates
    const float* bases
    const int32_t* target
    const int64_t* order
    int64_t k
    float floor
    float* weighted
    float* weight
    int32_t* count


cdef bint worth_scattering(const Measure* m, const Request* r, int64_t begin, int64_t end, int64_t cost) noexcept nogil:
    """Whether reading these queries' candidates' own rows would cost more than `cost`."""
    cdef int64_t query, entry, target, neighbour
    for query in range(begin, end):
        target = r.target[r.order[query]]
        for entry in range(r.candidates.offsets[target], r.candidates.offsets[target + 1]):
            neighbour = r.candidates.index[entry]
            cost -= 8 + 3 * (m.neighbours.offsets[neighbour + 1] - m.neighbours.offsets[neighbour])
            if cost < 0:
                return True
    return False


cdef void answer(
    const Measure* m, const Request* r, int64_t anchor, int64_t begin, int64_t end, Scratch scratch,
) noexcept nogil:
    """The sums for queries begin..end, which share one anchor, by the cheapest of three routes."""
    cdef int64_t first = m.anchors.offsets[anchor], last = m.anchors.offsets[anchor + 1]
    cdef int64_t asked = 0, query, target, entry, start, size, chosen, place
    cdef double weighted, weight, similarity
    cdef float base
    cdef const int32_t* numbers
    if last - first < 1 + m.pearson and not m.width:
        return
    for query in range(begin, end):
        target = r.target[r.order[query]]
        asked += r.candidates.offsets[target + 1] - r.candidates.offsets[target]
    cdef bint whole = asked >= m.n
    cdef bint scattered = whole or worth_scattering(m, r, begin, end, scatter_cost(m, first, last))
    if whole:
        whole_row(m, anchor, scratch.moments, scratch.row)
    elif scattered:
        scatter(m, first, last, scratch.moments)
    else:
        for entry in range(first, last):
            scratch.marks[m.anchors.index[entry]] = <int32_t>(1 + entry - first)

    for query in range(begin, end):
        target = r.target[r.order[query]]
        start = r.candidates.offsets[target]
        # Only a forged model file could hold a row with more entries than there are neighbours.
        numbers, size = r.candidates.index + start, min(r.candidates.offsets[target + 1] - start, m.n)
        if whole:
            chosen = nearest(scratch.row, numbers, size, r.k, r.floor, scratch.shortlist)
        else:
            some_of_row(m, anchor, &scratch, scattered, numbers, size)
            chosen = nearest(scratch.row, NULL, size, r.k, r.floor, scratch.shortlist)
        weighted = weight = 0
        for place in range(chosen):
            entry, similarity = start + scratch.shortlist.place[place], scratch.shortlist.similarity[place]
            base = r.bases[r.candidates.index[entry]] if r.bases else 0
            weighted += similarity * (r.candidates.value[entry] - base)
            weight += fabs(similarity)
        r.weighted[r.order[query]] = <float>weighted
        r.weight[r.order[query]] = <float>weight
        r.count[r.order[query]] = <int32_t>chosen

    if not scattered:
        for entry in range(first, last):
            scratch.marks[m.anchors.index[entry]] = 0
    elif not whole:
        clear(m, first, last, scratch.moments)


def rows(
    similarity, const int32_t[::1] anchors, float[:, ::1] scratch, float[:, ::1] out,
    int64_t start, int64_t stop, int threads,
):
    """out[r] = the similarity of anchors[r] to every neighbour, and 0 to itself."""
    cdef Measure m = measure_of(similarity)
    cdef int64_t row
    for row in prange(start, stop, nogil=True, num_threads=threads, schedule="dynamic", chunksize=4):
        whole_row(&m, anchors[row], scratch_at(&scratch[threadid(), 0], m.n).moments, &out[row, 0])


def sums(
    similarity, batches, candidates, const float[::1] bases, int64_t k, float floor, float[:, ::1] scratch, out,
    int64_t start, int64_t stop, int threads,
):
    """For each query, Σ sim · (value − bases[c]), Σ |sim| and the count over its k nearest candidates c.

    A query's candidates are its target's row of `candidates`. `out` starts at zero; start..stop count batches.
    """
    cdef Measure m = measure_of(similarity)
    cdef const int32_t[::1] anchor = batches.anchor, target = batches.target
    cdef const int64_t[::1] offsets = batches.offsets, order = batches.order
    cdef float[::1] weighted = out.weighted, weight = out.weight
    cdef int32_t[::1] count = out.count
    cdef Request r
    r.candidates, r.bases = sparse(candidates), NULL
    if bases is not None:
        r.bases = &bases[0]
    r.target, r.order, r.k, r.floor = &target[0], &order[0], k, floor
    r.weighted, r.weight, r.count = &weighted[0], &weight[0], &count[0]
    cdef int64_t batch
    for batch in prange(start, stop, nogil=True, num_threads=threads, schedule="dynamic", chunksize=2):
        answer(&m, &r, anchor[batch], offsets[batch], offsets[batch + 1], scratch_at(&scratch[threadid(), 0], m.n))
