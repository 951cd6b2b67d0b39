"""What taste leaves unexplained in ratings, and the neighbourhood sums over it.

Users and items are rows (bias, factors) of `user_mean` and `item_mean`, whose width is a multiple of 8 and
whose last row stands for number -1. taste = both biases + factors · factors, and
residual = (rating − centre) / deviation − taste.
"""

from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t

from tyco._kernels.best cimport Best, offer, sort_descending
from tyco._kernels.lanes cimport add_four, dot

cdef enum:
    SCALES = 8  # of time, one in each lane
    QUERIES_A_TASK = 256
    TIMED_RATINGS = 4096


cdef struct Fit:
    const int64_t* offsets
    const int32_t* index
    const float* value
    float centre
    float shrink
    const float* row_mean
    const float* column_mean
    int64_t size


cdef inline float taste(const Fit* fit, int64_t row, int64_t column) noexcept nogil:
    cdef const float* a = fit.row_mean + row * fit.size
    cdef const float* b = fit.column_mean + column * fit.size
    return dot(a, b, fit.size) - a[0] * b[0] + a[0] + b[0]


cdef inline float residual(const Fit* fit, int64_t row, int64_t entry) noexcept nogil:
    return (fit.value[entry] - fit.centre) * fit.shrink - taste(fit, row, fit.index[entry])


def residuals(
    const int64_t[::1] offsets, const int32_t[::1] index, const float[::1] value, float centre, float deviation,
    const float[:, ::1] row_mean, const float[:, ::1] column_mean, float[::1] out,
    int64_t start, int64_t stop, int threads,
):
    """The residual of every entry of the rows, which may be users or items."""
    cdef Fit fit = Fit(
        &offsets[0], &index[0], &value[0], centre, 1 / deviation,
        &row_mean[0, 0], &column_mean[0, 0], column_mean.shape[1],
    )
    cdef int64_t row, entry
    for row in prange(start, stop, nogil=True, num_threads=threads, schedule="dynamic", chunksize=32):
        for entry in range(offsets[row], offsets[row + 1]):
            out[entry] = residual(&fit, row, entry)


cdef void lay_out(const Fit* fit, int64_t user, float* board, bint clear) noexcept nogil:
    """board[item] = (residual, 1) for each item that the user rated, or zeros again."""
    cdef int64_t entry, item
    if user >= 0:
        for entry in range(fit.offsets[user], fit.offsets[user + 1]):
            item = fit.index[entry]
            board[2 * item] = 0 if clear else residual(fit, user, entry)
            board[2 * item + 1] = not clear


cdef void sum_near(const float* board, const int32_t* near, const float* weight, int64_t k, float* out) noexcept nogil:
    cdef float weighted = 0, summed = 0
    cdef int64_t place
    for place in range(k):
        weighted += weight[place] * board[2 * <int64_t>near[place]]
        summed += weight[place] * board[2 * <int64_t>near[place] + 1]
    out[0], out[1] = weighted, summed


cdef void sum_recent(
    const Fit* fit, const double* times, int64_t user, int64_t item, double time, const float* board,
    const float* scales, float shrink, float* out,
) noexcept nogil:
    cdef float weighted[SCALES]
    cdef float summed[SCALES]
    cdef float squared_scales[SCALES]
    cdef float gap, weight, own
    cdef int64_t entry = fit.offsets[user], end = fit.offsets[user + 1], lane
    cdef int64_t stride = (end - entry + TIMED_RATINGS - 1) // TIMED_RATINGS
    for lane in range(SCALES):
        weighted[lane], summed[lane] = 0, shrink
        squared_scales[lane] = scales[lane] * scales[lane]
    while entry < end:
        gap = <float>(times[entry] - time)
        if gap == gap and fit.index[entry] != item:
            own = board[2 * <int64_t>fit.index[entry]]
            for lane in range(SCALES):
                weight = squared_scales[lane] / (squared_scales[lane] + gap * gap)
                weighted[lane] += weight * own
                summed[lane] += weight
        entry += stride
    for lane in range(SCALES):
        out[lane] = weighted[lane] / summed[lane]


def own_ratings(
    const int64_t[::1] offsets, const int32_t[::1] index, const float[::1] value, float centre, float deviation,
    const float[:, ::1] user_mean, const float[:, ::1] item_mean,
    const int32_t[:, ::1] near, const float[:, ::1] near_weight,
    const double[::1] times, const float[::1] scales, float time_shrink,
    const int64_t[::1] order, const int32_t[::1] user, const int32_t[::1] item, const double[::1] time,
    float[:, ::1] out, float[:, ::1] out_recent, float[:, ::1] boards,
    int64_t start, int64_t stop, int threads,
):
    """For queries order[start:stop], best sorted by user: out[q] = (taste, Σ weight · residual, Σ weight)
    over the item's `near` items that the user rated.

    Unless `time` is None, out_recent[q, s] = Σ w · residual / (Σ w + time_shrink) over the user's other ratings,
    with w = 1 / (1 + (time apart / scale s)²). Of over 4,096 ratings, evenly spaced ones stand for all.
    `boards` is [threads, 2 × items], all zeros, and is left so.
    """
    cdef Fit fit = Fit(
        &offsets[0], &index[0], &value[0], centre, 1 / deviation,
        &user_mean[0, 0], &item_mean[0, 0], item_mean.shape[1],
    )
    cdef int64_t task, place, q, u, i, shown
    cdef int64_t tasks = (stop - start + QUERIES_A_TASK - 1) // QUERIES_A_TASK, k = near.shape[1]
    cdef bint timed = time is not None
    cdef float* board
    for task in prange(tasks, nogil=True, num_threads=threads, schedule="dynamic"):
        board = &boards[threadid(), 0]
        shown = -1
        for place in range(start + task * QUERIES_A_TASK, min(start + (task + 1) * QUERIES_A_TASK, stop)):
            q = order[place]
            u = user[q]
            i = item[q]
            if u != shown and (timed or k > 0):
                lay_out(&fit, shown, board, True)
                lay_out(&fit, u, board, False)
                shown = u
            out[q, 0] = taste(&fit, u if u >= 0 else user_mean.shape[0] - 1, i if i >= 0 else item_mean.shape[0] - 1)
            if i >= 0:
                sum_near(board, &near[i, 0], &near_weight[i, 0], k, &out[q, 1])
            if timed and u >= 0:
                sum_recent(&fit, &times[0], u, i, time[q], board, &scales[0], time_shrink, &out_recent[q, 0])
        lay_out(&fit, shown, board, True)


cdef struct Tally:  # over the common raters of two items
    float product
    float raters
    float company
    float last_company  # outlives the clearing of the other three


cdef struct Pairing:
    const float* direction
    const float* rarity
    const float* user_weight
    int64_t size
    float damping
    float agreement
    float alignment


cdef inline void consider(const Pairing* p, int64_t item, int64_t other, Tally* tally, Best* best) noexcept nogil:
    cdef float both = tally.raters, overlap, lift
    if both == 0:
        return
    overlap = both * p.rarity[item] * p.rarity[other]
    lift = 1 + p.agreement * tally.product / (both + p.damping)
    tally[0] = Tally(0, 0, 0, tally.company * (both - 1) / both)
    if other == item or (best.size == best.room and overlap * fourth(lift + p.alignment) < best.score[0]):
        return
    lift += p.alignment * dot(p.direction + item * p.size, p.direction + other * p.size, p.size)
    offer(best, overlap * fourth(lift), <int32_t>other)


cdef inline float fourth(float x) noexcept nogil:
    x = x * x if x > 0 else 0
    return x * x


cdef inline void add_rater(
    float own, float weight, const int32_t* item, const float* value, int64_t count, Tally* board,
) noexcept nogil:
    cdef float[4] slope = [own, 0, 0, 0]
    cdef float[4] step = [0, 1, weight, 0]
    cdef int64_t entry
    for entry in range(count):
        add_four(&board[item[entry]].product, slope, value[entry], step)


cdef void find_nearest(
    const Fit* users, const Fit* items, const Pairing* p, int64_t item, int64_t n_items, Tally* board, Best best,
    float* company,
) noexcept nogil:
    cdef int64_t rater, user, entry, other, first, count, visited = 0
    for rater in range(items.offsets[item], items.offsets[item + 1]):
        user = items.index[rater]
        first, count = users.offsets[user], users.offsets[user + 1] - users.offsets[user]
        add_rater(items.value[rater], p.user_weight[user], users.index + first, users.value + first, count, board)
        visited += count
    if visited > n_items:
        for other in range(n_items):
            consider(p, item, other, board + other, &best)
    else:
        for rater in range(items.offsets[item], items.offsets[item + 1]):
            for entry in range(users.offsets[items.index[rater]], users.offsets[items.index[rater] + 1]):
                consider(p, item, users.index[entry], board + users.index[entry], &best)
    sort_descending(&best)
    for entry in range(best.size):
        company[entry] = board[best.index[entry]].last_company


def nearest_items(
    const int64_t[::1] user_offsets, const int32_t[::1] user_index, const float[::1] user_value,
    const int64_t[::1] item_offsets, const int32_t[::1] item_index, const float[::1] item_value,
    const float[:, ::1] direction, const float[::1] rarity, float damping, float agreement, float alignment,
    const float[::1] user_weight, const int32_t[::1] item,
    int32_t[:, ::1] near, float[:, ::1] closeness, float[:, ::1] company, float[:, ::1] boards,
    int64_t start, int64_t stop, int threads,
):
    """For each listed item i, the closest items j that share a rater, descending. Both sparse matrices hold residuals.

    closeness = n · rarity[i] · rarity[j] · (1 + agreement · Σ eᵢ eⱼ / (n + damping) + alignment · cosine)₊⁴,
    over their n common raters, with the cosine of their unit `direction`s.
    company = (n − 1) · their mean user_weight. `boards` is [threads, 4 × items], all zeros at the first call.
    """
    cdef Fit users, items
    users.offsets, users.index, users.value = &user_offsets[0], &user_index[0], &user_value[0]
    items.offsets, items.index, items.value = &item_offsets[0], &item_index[0], &item_value[0]
    cdef Pairing p = Pairing(
        &direction[0, 0], &rarity[0], &user_weight[0], direction.shape[1], damping, agreement, alignment
    )
    cdef int64_t row
    for row in prange(start, stop, nogil=True, num_threads=threads, schedule="dynamic", chunksize=8):
        find_nearest(
            &users, &items, &p, item[row], rarity.shape[0], <Tally*>&boards[threadid(), 0],
            Best(&closeness[row, 0], &near[row, 0], 0, near.shape[1]), &company[row, 0],
        )
