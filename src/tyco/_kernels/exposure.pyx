"""Who rates what, in a few dimensions.

X[user, item] holds each rating's `interest`. Item i's vector is row place[i]; items without one share
the last row, which is zero.
"""

from cython.parallel cimport prange, threadid
from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t

from tyco._kernels.lanes cimport fill, fma, lanes, load, store


cdef inline float interest(float rating, float mean, float slope) noexcept nogil:
    return min(max(<float>1 + slope * (rating - mean), <float>0.25), <float>2)


def energies(
    const int64_t[::1] offsets, const int32_t[::1] index, const float[::1] value, float mean, float slope,
    const int32_t[::1] place, const float[::1] user_weight, const float[::1] item_weight,
    double[::1] of_user, double[::1] of_item,
    int64_t start, int64_t stop,
):
    """Add the row and column sums of user_weight · X² · item_weight to `of_user` and `of_item`."""
    cdef int64_t user, entry
    cdef double energy, running
    with nogil:
        for user in range(start, stop):
            running = 0
            for entry in range(offsets[user], offsets[user + 1]):
                energy = interest(value[entry], mean, slope)
                energy = energy * energy * user_weight[user] * item_weight[place[index[entry]]]
                running += energy
                of_item[place[index[entry]]] += energy
            of_user[user] += running


cdef void pass_through(
    const int32_t* index, const float* value, int64_t entries, float mean, float slope,
    const int32_t* place, float weight, const float* source, float* target,
) noexcept nogil:
    cdef lanes sums[4]
    cdef lanes amount
    cdef int64_t entry, at
    cdef int part
    for part in range(4):
        sums[part] = fill(0)
    for entry in range(entries):
        amount, at = fill(weight * interest(value[entry], mean, slope)), 32 * <int64_t>place[index[entry]]
        for part in range(4):
            sums[part] = fma(amount, load(source + at + 8 * part), sums[part])
    for entry in range(entries):
        amount, at = fill(interest(value[entry], mean, slope)), 32 * <int64_t>place[index[entry]]
        for part in range(4):
            store(target + at + 8 * part, fma(amount, sums[part], load(target + at + 8 * part)))


def co_rated(
    const int64_t[::1] offsets, const int32_t[::1] index, const float[::1] value, float mean, float slope,
    const int32_t[::1] place, const float[::1] user_weight, const int32_t[::1] users,
    const float[:, :, ::1] source, float[:, :, ::1] target,
    int64_t start, int64_t stop, int threads,
):
    """target += Xᵀ · diag(user_weight) · X · source, over users[start:stop].

    Both are [bands, places, 32]. A thread takes whole bands of 32 columns, so no users × columns array
    is formed and every sum runs in the users' order.
    """
    cdef int64_t band, row, user
    for band in prange(source.shape[0], nogil=True, num_threads=threads, schedule="static", chunksize=1):
        for row in range(start, stop):
            user = users[row]
            pass_through(
                &index[offsets[user]], &value[offsets[user]], offsets[user + 1] - offsets[user], mean, slope,
                &place[0], user_weight[user], &source[band, 0, 0], &target[band, 0, 0],
            )


cdef inline void add_vector(float amount, const float* vector, int64_t width, float* out) noexcept nogil:
    cdef int64_t part
    for part in range(width // 8):
        store(out + 8 * part, fma(fill(amount), load(vector + 8 * part), load(out + 8 * part)))


def profiles(
    const int64_t[::1] offsets, const int32_t[::1] index, const float[::1] value, float mean, float slope,
    const int32_t[::1] place, const float[::1] item_weight, const int32_t[::1] users,
    const float[:, ::1] vectors, float[:, ::1] out,
    int64_t start, int64_t stop, int threads,
):
    """out[r] += X[users[r]] · diag(item_weight) · vectors, whose width is a multiple of 8."""
    cdef int64_t row, entry, at
    for row in prange(start, stop, nogil=True, num_threads=threads, schedule="dynamic", chunksize=16):
        for entry in range(offsets[users[row]], offsets[users[row] + 1]):
            at = place[index[entry]]
            add_vector(
                interest(value[entry], mean, slope) * item_weight[at], &vectors[at, 0], vectors.shape[1],
                &out[row, 0],
            )


cdef void set_chance(
    const float* affinity, const int32_t* place, const float* floor, float* chance, int64_t items,
) noexcept nogil:
    cdef int64_t item
    for item in range(items):
        chance[item] = floor[item] + max(affinity[place[item]], <float>0)


cdef inline void add_links(
    float amount, const int32_t* near, const float* link, int64_t count, float* chance,
) noexcept nogil:
    cdef int64_t place
    for place in range(count):
        chance[near[place]] += amount * link[place]


cdef void times_liking(const float* chance, float slope, float* taste, int64_t items) noexcept nogil:
    cdef int64_t item
    cdef float x
    for item in range(items):
        x = slope * taste[item]
        taste[item] = chance[item] * (<float>0.5 + <float>0.5 * x / sqrtf(<float>1 + x * x))


def weigh(
    const int64_t[::1] offsets, const int32_t[::1] index, const float[::1] value, float mean, float slope,
    const int32_t[::1] place, const int32_t[::1] users, const float[:, ::1] affinity, const float[::1] floor,
    const int32_t[:, ::1] near, const float[:, ::1] link, float liking_slope,
    float[:, ::1] taste, float[:, ::1] scratch,
    int64_t start, int64_t stop, int threads,
):
    """taste[r, i] ← chance · (1 + x / √(1 + x²)) / 2, with x = liking_slope · taste[r, i].

    chance = floor[i] + max(affinity[r, place[i]], 0) + Σ X[users[r], j] · link[j, k], over near[j, k] = i.
    The second factor has a logistic curve's shape and needs no exponential. `scratch` is [threads, items].
    """
    cdef int64_t row, item, entry
    cdef float* chance
    for row in prange(start, stop, nogil=True, num_threads=threads, schedule="dynamic", chunksize=4):
        chance = &scratch[threadid(), 0]
        set_chance(&affinity[row, 0], &place[0], &floor[0], chance, taste.shape[1])
        for entry in range(offsets[users[row]], offsets[users[row] + 1]):
            item = index[entry]
            add_links(interest(value[entry], mean, slope), &near[item, 0], &link[item, 0], link.shape[1], chance)
        times_liking(chance, liking_slope, &taste[row, 0], taste.shape[1])
