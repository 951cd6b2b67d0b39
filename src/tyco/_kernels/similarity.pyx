"""Neighbour lists: for each asker, the other users whose similarity reaches γ (see tile.pxd).

askers[n, size + 1] and points[users, size + 1] are points; itself[n] is each asker's row of points, or -1.
"""

from cython.parallel cimport prange, threadid
from libc.float cimport FLT_MIN
from libc.stdint cimport int32_t, int64_t

from tyco._kernels.best cimport Best, offer, sort_descending
from tyco._kernels.lanes cimport any_ge, load, store
from tyco._kernels.tile cimport CHUNK, TILE, Chunk, Rule, gather, measure, put_asker, rule_from, weigh

TILE_ASKERS = TILE


cdef struct Job:
    const float* points
    int64_t size
    const int32_t* candidates
    int64_t n_candidates
    Rule rule


cdef inline void fill_block(
    const Job* job, const float* tile, const Chunk* chunk, float* block, const int halves,
) noexcept nogil:
    """block[CHUNK, TILE] = the similarities of a tile to a chunk."""
    cdef Rule rule = job.rule
    cdef int other, half
    measure(tile, job.size, chunk, block, halves)
    for other in range(chunk.size):
        for half in range(halves):
            store(block + other * TILE + 8 * half, weigh(&rule, load(block + other * TILE + 8 * half)))


cdef inline int32_t candidate(const Job* job, int64_t place) noexcept nogil:
    return job.candidates[place] if job.candidates != NULL else <int32_t>place


cdef void count_block(const float* block, int others, int askers, Best* lists) noexcept nogil:
    cdef int32_t found[TILE]
    cdef int other, lane
    for lane in range(TILE):
        found[lane] = 0
    for other in range(others):
        for lane in range(TILE):
            found[lane] += block[other * TILE + lane] > 0
    for lane in range(askers):
        lists[lane].size += found[lane]


cdef void append_block(
    const Job* job, int64_t first, const float* block, int others, int askers, Best* lists,
) noexcept nogil:
    cdef int other, lane
    cdef int64_t size, room
    cdef float* score
    cdef int32_t* index
    for lane in range(askers):
        size, room, score, index = lists[lane].size, lists[lane].room, lists[lane].score, lists[lane].index
        for other in range(others):
            if size == room:
                break
            # Written whether or not it is kept: half of all pairs are, which no branch predictor can guess.
            score[size] = block[other * TILE + lane]
            index[size] = candidate(job, first + other)
            size += block[other * TILE + lane] > 0
        lists[lane].size = size


cdef void offer_block(
    const Job* job, int64_t first, const float* block, int others, int askers, Best* lists, float* floor,
) noexcept nogil:
    cdef int other, half, lane
    for other in range(others):
        for half in range((askers + 7) // 8):
            if any_ge(load(block + other * TILE + 8 * half), load(floor + 8 * half)):
                for lane in range(8 * half, min(askers, 8 * half + 8)):
                    if block[other * TILE + lane] >= floor[lane]:
                        offer(&lists[lane], block[other * TILE + lane], candidate(job, first + other))
                        if lists[lane].size == lists[lane].room:
                            floor[lane] = lists[lane].score[0]


cdef void list_tile(
    const Job* job, const float* askers, const int32_t* itself, int n, bint nearest, const int64_t* offsets,
    int32_t* out_index, float* out_similarity, int64_t* out_count, float* tile,
) noexcept nogil:
    cdef Chunk chunk
    cdef Best lists[TILE]
    cdef float block[CHUNK * TILE]
    cdef float floor[TILE]
    cdef int lane, others
    cdef int64_t first = 0
    for lane in range(TILE):
        floor[lane], lists[lane].size = FLT_MIN, 0
        if lane >= n:
            put_asker(tile, lane, NULL, -1, job.size)
            continue
        put_asker(tile, lane, askers + lane * (job.size + 1), itself[lane], job.size)
        if offsets != NULL:
            lists[lane].score, lists[lane].index = out_similarity + offsets[lane], out_index + offsets[lane]
            lists[lane].room = offsets[lane + 1] - offsets[lane]
    while first < job.n_candidates:
        gather(&chunk, job.points, job.size, job.candidates, first, job.n_candidates)
        others = <int>min(<int64_t>CHUNK, job.n_candidates - first)
        if n > 8 or offsets == NULL:
            fill_block(job, tile, &chunk, block, 2)
        else:
            fill_block(job, tile, &chunk, block, 1)
        if offsets == NULL:
            count_block(block, others, n, lists)
        elif nearest:
            offer_block(job, first, block, others, n, lists, floor)
        else:
            append_block(job, first, block, others, n, lists)
        first += CHUNK
    for lane in range(n):
        if nearest:
            sort_descending(&lists[lane])
        out_count[lane] = lists[lane].size


def neighbours(
    const float[:, ::1] askers, const int32_t[::1] itself, const float[:, ::1] points,
    const int32_t[::1] candidates, const float[::1] rule, bint nearest, const int64_t[::1] offsets,
    int32_t[::1] out_index, float[::1] out_similarity, int64_t[::1] out_count, float[:, ::1] scratch,
    int64_t start, int64_t stop, int threads,
):
    """For tiles start..stop, list each asker's neighbours among `candidates` (None for all users).

    `offsets` gives each list its room; with None, neighbours are only counted. A list holds the first
    neighbours that fit or, with `nearest` (and room for at least one), the most similar, descending.
    scratch is [threads, (size + 2) · TILE_ASKERS].
    """
    cdef Job job
    cdef int64_t tile, first
    cdef bint counting = offsets is None
    job.points, job.size, job.rule = &points[0, 0], points.shape[1] - 1, rule_from(&rule[0])
    job.candidates, job.n_candidates = NULL, points.shape[0]
    if candidates is not None:
        job.candidates, job.n_candidates = &candidates[0], candidates.shape[0]
    for tile in prange(start, stop, nogil=True, num_threads=threads, schedule="dynamic"):
        first = tile * TILE
        list_tile(
            &job, &askers[first, 0], &itself[first], <int>min(<int64_t>TILE, askers.shape[0] - first), nearest,
            <const int64_t*>NULL if counting else <const int64_t*>&offsets[first],
            &out_index[0], &out_similarity[0], &out_count[first], &scratch[threadid(), 0],
        )
