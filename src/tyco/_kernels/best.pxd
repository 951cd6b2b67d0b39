# The n best of a stream, in a heap whose root is the worst kept. Of equal scores the lower index wins.

from libc.stdint cimport int32_t, int64_t


cdef struct Best:
    float* score
    int32_t* index
    int64_t size
    int64_t room


cdef inline bint worse(float score, int32_t index, float other, int32_t other_index) noexcept nogil:
    return (score < other) | ((score == other) & (index > other_index))


cdef inline void sink(Best* best, int64_t size, int64_t place, float score, int32_t index) noexcept nogil:
    cdef int64_t child = 2 * place + 1
    while child < size:
        if child + 1 < size:
            child += worse(best.score[child + 1], best.index[child + 1], best.score[child], best.index[child])
        if not worse(best.score[child], best.index[child], score, index):
            break
        best.score[place] = best.score[child]
        best.index[place] = best.index[child]
        place = child
        child = 2 * place + 1
    best.score[place] = score
    best.index[place] = index


cdef inline void offer(Best* best, float score, int32_t index) noexcept nogil:
    """Keep this one if it is among the best so far. `room` must be at least 1."""
    cdef int64_t place = best.size, parent
    if place == best.room:
        if worse(best.score[0], best.index[0], score, index):
            sink(best, best.size, 0, score, index)
        return
    best.size += 1
    while place > 0:
        parent = (place - 1) >> 1
        if not worse(score, index, best.score[parent], best.index[parent]):
            break
        best.score[place] = best.score[parent]
        best.index[place] = best.index[parent]
        place = parent
    best.score[place] = score
    best.index[place] = index


cdef inline void sort_descending(Best* best) noexcept nogil:
    cdef int64_t end
    cdef float score
    cdef int32_t index
    for end in range(best.size - 1, 0, -1):
        score, index = best.score[end], best.index[end]
        best.score[end], best.index[end] = best.score[0], best.index[0]
        sink(best, end, 0, score, index)
