# Choosing one query's neighbours among its candidates. Every neighbour model and explanation chooses here.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t


cdef struct Sparse:
    const int64_t* offsets
    const int32_t* index
    const float* value


cdef struct Shortlist:
    # Each needs room for all the candidates and eight more.
    float* similarity
    int32_t* place


cdef inline Sparse sparse(rows):
    """Pointers into a `Rows`, good for as long as the caller holds it."""
    cdef const int64_t[::1] offsets = rows.offsets
    cdef const int32_t[::1] index = rows.index
    cdef const float[::1] value = rows.value
    return Sparse(&offsets[0], &index[0], &value[0])


cdef inline int32_t at_least(const float* values, int64_t count, float limit) noexcept nogil:
    cdef int32_t found = 0
    cdef int64_t place
    for place in range(count):
        found += values[place] >= limit
    return found


cdef inline int64_t nearest(
    const float* similarity, const int32_t* lookup, int64_t count, int64_t k, float floor, Shortlist out,
) noexcept nogil:
    """List the k highest similarities that exceed `floor` and are not 0, in order of place; ties go to the first.

    Candidate c has similarity[lookup[c]], or similarity[c] without `lookup`. All lie in [−1, 1].
    The cut is found by bisection, whose counting passes vectorise; a heap would mispredict at every step.
    """
    cdef int64_t place, kept = 0, chosen = 0, found, spare = k
    cdef float value, middle, low = max(floor, -1), high = 1.0001
    cdef bint tied
    for place in range(count):
        value = similarity[lookup[place] if lookup else place]
        out.similarity[kept] = value
        out.place[kept] = <int32_t>place
        kept += (value > floor) & (value != 0)
    if kept <= k:
        return kept

    for place in range(8):
        out.similarity[kept + place] = -INFINITY
    middle = (low + high) / 2
    while low < middle < high:
        found = at_least(out.similarity, (kept + 7) & ~7, middle)
        if found > k:
            low = middle
        else:
            high, spare = middle, k - found
            if spare == 0:
                break
        middle = (low + high) / 2

    for place in range(kept):
        value = out.similarity[place]
        out.similarity[chosen] = value
        out.place[chosen] = out.place[place]
        tied = (value >= low) & (value < high)
        chosen += (value >= high) | (tied & (spare > 0))
        spare -= tied
    return chosen
