"""For each query (asker, item), over the asker's neighbours who rated the item (see tile.pxd):

    weighted = Σ sim · (rating − base[neighbour]),   weight = Σ sim,   count = Σ 1

Queries go item by item, so that a chunk of the item's raters is read once for many askers.
No list of neighbours is ever stored.
"""

from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from tyco._kernels.lanes cimport add, fill, fma, lanes, load, store
from tyco._kernels.tile cimport CHUNK, TILE, Chunk, Rule, gather, if_near, measure, put_asker, rule_from, weigh


cdef enum:
    BATCH = 256  # queries of one item that share each chunk of its raters
    BANDS = 40  # band b holds the gaps from 2^(b / 2 − 17), two bands to each power of two
    FIRST_BAND = (127 - 17) * 2  # the top bits of the float 2⁻¹⁷

BATCH_QUERIES = BATCH
GAP_BANDS = BANDS


def band_ends():
    """The gap at which each band ends."""
    return [2.0 ** (band // 2 - 17) * (1 + 0.5 * (band % 2)) for band in range(1, BANDS + 1)]


def plan(
    const int32_t[::1] item, const int32_t[::1] order, const int64_t[::1] rater_offsets,
    int64_t[::1] starts, int64_t[::1] work,
):
    """Cut the queries, taken in `order`, into batches of one item. Returns their number.

    starts[b] is where batch b begins in `order`, and work[b] counts the pairs before it.
    """
    cdef int64_t batches = 0, place = 0, end, n = order.shape[0]
    cdef int32_t current
    with nogil:
        starts[0] = work[0] = 0
        while place < n:
            current, end = item[order[place]], place + 1
            while end < min(n, place + BATCH) and item[order[end]] == current:
                end += 1
            starts[batches + 1] = end
            work[batches + 1] = work[batches] + (end - place + 4) * (
                rater_offsets[current + 1] - rater_offsets[current] + 32
            )
            batches, place = batches + 1, end
    return batches


cdef struct Job:
    const float* askers
    const int32_t* itself
    const int32_t* asker
    const float* points
    int64_t size
    const int32_t* rater
    const float* rating
    const float* base
    Rule rule
    bint banded
    float* weighted
    float* weight
    int32_t* count


cdef inline void add_chunk(
    const Job* job, const float* tile, const Chunk* chunk, const float* deviation, double* totals, const int halves,
) noexcept nogil:
    """totals[3, TILE] += this chunk's weighted, weight and count."""
    cdef Rule rule = job.rule
    cdef float block[CHUNK * TILE]
    cdef lanes gap, similarity, weighted, weight, count
    cdef float parts[3][8]
    cdef int other, half, kind, lane
    measure(tile, job.size, chunk, block, halves)
    for half in range(halves):
        weighted = weight = count = fill(0)
        for other in range(chunk.size):
            gap = load(block + other * TILE + 8 * half)
            similarity = weigh(&rule, gap)
            weighted = fma(similarity, fill(deviation[other]), weighted)
            weight = add(similarity, weight)
            count = add(if_near(&rule, gap, fill(1)), count)
        store(parts[0], weighted)
        store(parts[1], weight)
        store(parts[2], count)
        for kind in range(3):
            for lane in range(8):
                totals[kind * TILE + 8 * half + lane] += parts[kind][lane]


cdef void add_chunk_by_band(
    const Job* job, const float* tile, const Chunk* chunk, const float* deviation, float* bands, int askers,
) noexcept nogil:
    """bands[askers ≤ 8, BANDS, 2] += this chunk's weighted and weight."""
    cdef Rule rule = job.rule
    cdef float block[CHUNK * TILE]
    cdef float similarity[CHUNK * 8]
    cdef int32_t band[CHUNK * 8]
    cdef float* cell
    cdef int other, lane, pair
    measure(tile, job.size, chunk, block, 1)
    for other in range(chunk.size):
        store(similarity + 8 * other, weigh(&rule, load(block + other * TILE)))
        memcpy(band + 8 * other, block + other * TILE, 8 * sizeof(float))
    for pair in range(8 * chunk.size):
        band[pair] = min(max((band[pair] >> 22) - <int>FIRST_BAND, 0), <int>BANDS - 1)
    for other in range(chunk.size):
        for lane in range(askers):
            cell = bands + 2 * (lane * BANDS + band[8 * other + lane])
            cell[0] += similarity[8 * other + lane] * deviation[other]
            cell[1] += similarity[8 * other + lane]


cdef void sum_batch(
    const Job* job, const int32_t* queries, int n, int64_t first, int64_t last, float* tiles,
) noexcept nogil:
    cdef Chunk chunk
    cdef float deviation[CHUNK]
    cdef double totals[BATCH * 3]
    cdef float bands[BATCH * BANDS * 2]
    cdef int64_t tile_size = (job.size + 2) * TILE, cell
    cdef int place, band
    cdef int32_t asker
    cdef float* tile
    cdef double* mine
    for place in range((n + 7) & ~7):
        tile = tiles + place // TILE * tile_size
        if place < n:
            asker = job.asker[queries[place]]
            put_asker(tile, place % TILE, job.askers + asker * (job.size + 1), job.itself[asker], job.size)
        else:
            put_asker(tile, place % TILE, NULL, -1, job.size)
    memset(totals, 0, (n + TILE - 1) // TILE * TILE * 3 * sizeof(double))
    memset(bands, 0, n * BANDS * 2 * sizeof(float) if job.banded else 0)

    while first < last:
        gather(&chunk, job.points, job.size, job.rater, first, last)
        for place in range(chunk.size):
            deviation[place] = 0
            if first + place < last:
                deviation[place] = job.rating[first + place] - job.base[job.rater[first + place]]
        place = 0
        while place < n:
            tile = tiles + place // TILE * tile_size + place % TILE
            if job.banded:
                add_chunk_by_band(job, tile, &chunk, deviation, bands + place * BANDS * 2, min(8, n - place))
            elif n - place > 8:
                add_chunk(job, tile, &chunk, deviation, totals + 3 * place, 2)
            else:
                add_chunk(job, tile, &chunk, deviation, totals + 3 * place, 1)
            place += 8 if job.banded else TILE
        first += CHUNK

    for place in range(n):
        if job.banded:
            for band in range(BANDS):
                cell = <int64_t>queries[place] * BANDS + band
                job.weighted[cell] = bands[2 * (place * BANDS + band)]
                job.weight[cell] = bands[2 * (place * BANDS + band) + 1]
        else:
            mine = totals + place // TILE * TILE * 3 + place % TILE
            job.weighted[queries[place]] = <float>mine[0]
            job.weight[queries[place]] = <float>mine[TILE]
            job.count[queries[place]] = <int32_t>mine[2 * TILE]


def sums(
    const float[:, ::1] askers, const int32_t[::1] itself, const int32_t[::1] asker, const int32_t[::1] item,
    const int32_t[::1] order, const int64_t[::1] starts,
    const float[:, ::1] points, const int64_t[::1] offsets, const int32_t[::1] rater, const float[::1] rating,
    const float[::1] base, const float[::1] rule,
    float[::1] weighted, float[::1] weight, int32_t[::1] count, float[:, ::1] scratch,
    int64_t start, int64_t stop, int threads,
):
    """The sums for batches start..stop of `plan`. scratch is [threads, (size + 2) · BATCH_QUERIES].

    With `count` None, weighted and weight are [queries · GAP_BANDS] and hold the sums within each band of
    gaps, which scores every γ in one pass.
    """
    cdef Job job
    cdef int64_t batch
    cdef int32_t current
    job.askers, job.itself, job.asker = &askers[0, 0], &itself[0], &asker[0]
    job.points, job.size, job.rule = &points[0, 0], points.shape[1] - 1, rule_from(&rule[0])
    job.rater, job.rating, job.base = &rater[0], &rating[0], &base[0]
    job.weighted, job.weight, job.banded = &weighted[0], &weight[0], count is None
    if count is not None:
        job.count = &count[0]
    for batch in prange(start, stop, nogil=True, num_threads=threads, schedule="dynamic", chunksize=4):
        current = item[order[starts[batch]]]
        sum_batch(
            &job, &order[starts[batch]], <int>(starts[batch + 1] - starts[batch]),
            offsets[current], offsets[current + 1], &scratch[threadid(), 0],
        )
