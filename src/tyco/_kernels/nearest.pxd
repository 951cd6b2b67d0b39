# Choosing one query's neighbours among its candidates. Every neighbour model and explanation chooses here.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy


cdef enum:
    SPARE = 40
    AHEAD = 8  # addresses that a scattering loop finds before it stores to any, for `list_marked`'s reason


cdef struct Sparse:
    const int64_t* offsets
    const int32_t* index
    const float* value


cdef struct Shortlist:
    # Each needs room for all the candidates and SPARE more.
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


cdef inline int64_t list_marked(uint32_t marks, int64_t first, int32_t* out) noexcept nogil:
    """Write first + each set bit's position, and return how many. It may write one place more.

    Listing from a mask keeps loads out of this loop. A processor may hold a load until the addresses of
    earlier stores are known, which stalls the usual load, test and store at every step.
    """
    cdef int64_t found = 0
    cdef int bit
    while marks:
        for bit in range(8):
            out[found] = <int32_t>(first + bit)
            found += marks >> bit & 1
        marks >>= 8
        first += 8
    return found


cdef inline float cut_at(float* values, int64_t count, int64_t k, float low) noexcept nogil:
    """A limit that exactly k values reach, once the later ones of a tie are struck out. More reach `low`.

    Bisection's counting passes vectorise; a heap would mispredict at every step.
    """
    cdef float high = 1.0001, middle = (low + high) / 2
    cdef int64_t place, found, spare = k
    while low < middle < high:
        found = at_least(values, count, middle)
        if found == k:
            return middle
        low = middle if found > k else low
        high = high if found > k else middle
        spare = spare if found > k else k - found
        middle = (low + high) / 2
    for place in range(count):
        if low <= values[place] < high:
            spare -= 1
            values[place] = values[place] if spare >= 0 else -INFINITY
    return low


cdef inline int64_t nearest(
    const float* similarity, const int32_t* lookup, int64_t count, int64_t k, float floor, Shortlist out,
) noexcept nogil:
    """List the k highest similarities that exceed `floor` and are not 0, in order of place; ties go to the first.

    Candidate c has similarity[lookup[c]], or similarity[c] without `lookup`. All lie in [−1, 1].
    """
    cdef float* values = out.similarity
    cdef int64_t place, block, chosen = 0, padded = (count + 31) & ~31
    cdef float value, cut = max(floor, -1)
    cdef uint32_t marks, bit
    for place in range(32):
        values[max(padded - 32, 0) + place] = -INFINITY
    if lookup:
        for place in range(count):
            values[place] = similarity[lookup[place]]
    else:
        memcpy(values, similarity, count * sizeof(float))
    for place in range(count):
        value = values[place]
        values[place] = value if (value > floor) & (value != 0) else -INFINITY
    if count > k and at_least(values, padded, cut) > k:
        cut = cut_at(values, padded, k, cut)
    for block in range(padded >> 5):
        marks = 0
        for bit in range(32):
            marks |= <uint32_t>(values[32 * block + bit] >= cut) << bit
        chosen += list_marked(marks, 32 * block, out.place + chosen)
    for place in range(chosen):
        values[place] = values[out.place[place]]
    return chosen
