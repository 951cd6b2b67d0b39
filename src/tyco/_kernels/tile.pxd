# The one test of who is a neighbour, shared by the lists and the predictions so that they agree at γ.
#
# A point is a vector followed by one more number, h. For all three similarities
#     gap(a, b) = h_a + h_b − a · b
# is half the squared distance; for unit vectors that is 1 − cosine. Neighbours have gap ≤ limit.
# Askers lie across the lanes and the other users pass one at a time, so each pair is summed in one order
# whatever else is in the batch.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from tyco._kernels.lanes cimport add, fill, fma, if_eq, if_ge, lanes, larger, load, mul, prefetch, root, store, sub


cdef enum:
    TILE = 16  # askers in one tile
    CHUNK = 128  # other users in one chunk, which stays in the first-level cache


cdef struct Rule:
    float limit
    int squarings  # similarity = polynomial(√gap), squared this often; -1 for 1 − gap
    float polynomial[5]


cdef struct Chunk:
    const float* point[CHUNK]
    float h[CHUNK]
    float tag[CHUNK]
    int size  # padded to a multiple of 8 with users who are nobody's neighbour


cdef inline Rule rule_from(const float* numbers) noexcept nogil:
    cdef Rule rule
    cdef int power
    rule.limit, rule.squarings = numbers[0], <int>numbers[1]
    for power in range(5):
        rule.polynomial[power] = numbers[2 + power]
    return rule


cdef inline float tag_of(int32_t user) noexcept nogil:
    """A float that differs for each user number, so that lanes can compare them."""
    cdef int32_t bits = user + 0x00800001
    cdef float tag
    memcpy(&tag, &bits, 4)
    return tag


cdef inline void put_asker(float* tile, int lane, const float* point, int32_t itself, int64_t size) noexcept nogil:
    """A tile is [size + 2, TILE]: the negated vectors, then h, then the tags. NULL fills an unused lane."""
    cdef int64_t axis
    for axis in range(size):
        tile[axis * TILE + lane] = -point[axis] if point != NULL else 0
    tile[size * TILE + lane] = point[size] if point != NULL else INFINITY
    tile[(size + 1) * TILE + lane] = tag_of(itself)


cdef inline void gather(
    Chunk* chunk, const float* points, int64_t size, const int32_t* users, int64_t first, int64_t last,
) noexcept nogil:
    """The next chunk of users[first:last]; with `users` NULL, of the numbers first to last."""
    cdef int place, count = <int>min(<int64_t>CHUNK, last - first)
    cdef int32_t user
    for place in range(count):
        user = users[first + place] if users != NULL else <int32_t>(first + place)
        chunk.point[place] = points + user * (size + 1)
        prefetch(chunk.point[place])
        chunk.h[place] = chunk.point[place][size]
        chunk.tag[place] = tag_of(user)
    chunk.size = (count + 7) & ~7
    for place in range(count, chunk.size):
        chunk.point[place], chunk.h[place], chunk.tag[place] = points, INFINITY, 0


cdef inline void measure(
    const float* tile, int64_t size, const Chunk* chunk, float* block, const int halves,
) noexcept nogil:
    """block[CHUNK, TILE] = the gaps from the first `halves` × 8 askers; infinite from a user to themselves."""
    cdef int first = 0, other, half, pair
    cdef int64_t axis
    cdef lanes value
    cdef lanes gaps[8]
    while first < chunk.size:
        for pair in range(8):
            gaps[pair] = add(load(tile + size * TILE + 8 * (pair % halves)), fill(chunk.h[first + pair // halves]))
        for axis in range(size):
            for other in range(8 // halves):
                value = fill(chunk.point[first + other][axis])
                for half in range(halves):
                    pair = other * halves + half
                    gaps[pair] = fma(load(tile + axis * TILE + 8 * half), value, gaps[pair])
        for pair in range(8):
            other, half = first + pair // halves, pair % halves
            value = if_eq(load(tile + (size + 1) * TILE + 8 * half), fill(chunk.tag[other]), fill(INFINITY))
            store(block + other * TILE + 8 * half, larger(gaps[pair], value))
        first += 8 // halves


cdef inline lanes if_near(const Rule* rule, lanes gap, lanes value) noexcept nogil:
    return if_ge(fill(rule.limit), gap, value)


cdef inline lanes weigh(const Rule* rule, lanes gap) noexcept nogil:
    """The similarity at a gap: positive for a neighbour, else 0."""
    cdef int _
    if rule.squarings < 0:
        return if_near(rule, gap, sub(fill(1), gap))
    cdef lanes x = root(gap)
    cdef lanes y = fma(fill(rule.polynomial[4]), x, fill(rule.polynomial[3]))
    y = fma(fma(y, x, fill(rule.polynomial[2])), x, fill(rule.polynomial[1]))
    y = fma(y, x, fill(rule.polynomial[0]))
    for _ in range(rule.squarings):
        y = mul(y, y)
    return if_near(rule, gap, y)
