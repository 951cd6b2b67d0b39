"""Stochastic gradient descent for SVD++, user by user, in time linear in the ratings.

    rating(u, i) ≈ q[i] · s,   s = p[u] + Σ y[j] / √n   over the n items j that u rated

A rating's gradient moves p[u] and the sum by the same step, so only s is followed through a user's ratings,
and its whole movement is handed to p[u] and the y[j] afterwards.

p[users, width], q[items, width] and y[items, width] have a width that is a multiple of 8. The biases ride
along: p[u] starts (bias, 1), q[i] starts (1, bias) and y[j] starts (0, 0). The ones and zeros never move.
"""

from libc.math cimport powf, sqrtf
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from tyco._kernels.lanes cimport add, fill, fma, lanes, load, mul, store, total

cdef enum:
    BATCH = 4  # ratings that share one s, so that their dot products overlap in the processor
    ERROR_CAP = 4  # in standard deviations; an uncapped outlier makes the descent diverge

cdef enum:  # the rows of scratch[7, width]; a step is x ← KEEP · x + RATE · gradient, column by column
    S, MOVED, S_RATE, S_KEEP, S_BATCH_KEEP, Q_RATE, Q_KEEP


cdef void set_steps(float* scratch, int64_t width, float rate, float keep, bint moves_items) noexcept nogil:
    cdef int64_t column
    for column in range(width):
        scratch[S_RATE * width + column] = 2 * rate if moves_items and column > 1 else rate * (column != 1)
        scratch[S_KEEP * width + column] = keep if column != 1 else 1
        scratch[S_BATCH_KEEP * width + column] = powf(keep, BATCH) if column != 1 else 1
        scratch[Q_RATE * width + column] = rate * (column != 0)
        scratch[Q_KEEP * width + column] = keep if column != 0 else 1


cdef inline void step(
    const int32_t* index, const float* rating, float* q, float* scratch,
    const int64_t width, const int batch, const bint moves_items,
) noexcept nogil:
    cdef lanes error[BATCH]
    cdef float* row[BATCH]
    cdef lanes s, pull, push, keep, item
    cdef float cap = ERROR_CAP
    cdef int64_t column = 0
    cdef int k
    for k in range(batch):
        row[k] = q + index[k] * width
        error[k] = fill(0)
    while column < width:
        s = load(scratch + S * width + column)
        for k in range(batch):
            error[k] = fma(s, load(row[k] + column), error[k])
        column += 8
    for k in range(batch):
        error[k] = fill(min(max(rating[k] - total(error[k]), -cap), cap))
    column = 0
    while column < width:
        s = load(scratch + S * width + column)
        push = mul(s, load(scratch + Q_RATE * width + column))
        keep = load(scratch + Q_KEEP * width + column)
        pull = fill(0)
        for k in range(batch):
            item = load(row[k] + column)
            pull = fma(error[k], item, pull)
            if moves_items:
                store(row[k] + column, fma(error[k], push, mul(keep, item)))
        s = mul(s, load(scratch + (S_KEEP if batch == 1 else S_BATCH_KEEP) * width + column))
        store(scratch + S * width + column, fma(pull, load(scratch + S_RATE * width + column), s))
        column += 8


cdef inline void sweep(
    const int32_t* index, const float* rating, int64_t n, float* q, float* scratch,
    const int64_t width, const bint moves_items,
) noexcept nogil:
    cdef int64_t entry = 0
    while entry + BATCH <= n:
        step(index + entry, rating + entry, q, scratch, width, BATCH, moves_items)
        entry += BATCH
    while entry < n:
        step(index + entry, rating + entry, q, scratch, width, 1, moves_items)
        entry += 1


cdef inline void learn_user(
    const int32_t* index, const float* rating, int64_t n, float* p, float* q, float* y, float* scratch,
    float keep, const int64_t width,
) noexcept nogil:
    cdef float* s = scratch + S * width
    cdef float* moved = scratch + MOVED * width
    cdef float share = 1 / sqrtf(n), kept = powf(keep, n)
    cdef int64_t column, entry, block
    cdef lanes summed
    for block in range(width // 8):
        summed = fill(0)
        for entry in range(n):
            summed = add(summed, load(y + index[entry] * width + 8 * block))
        summed = fma(summed, fill(share), load(p + 8 * block))
        store(s + 8 * block, summed)
        store(moved + 8 * block, summed)
    sweep(index, rating, n, q, scratch, width, True)
    p[0], moved[0], moved[1] = s[0], 0, 0
    for column in range(2, width):
        moved[column] = (s[column] - kept * moved[column]) / 2
        p[column] = kept * p[column] + moved[column]
    for block in range(width // 8):
        summed = mul(load(moved + 8 * block), fill(share))
        for entry in range(n):
            column = index[entry] * width + 8 * block
            store(y + column, fma(load(y + column), fill(kept), summed))


def learn(
    const int64_t[::1] offsets, const int32_t[::1] index, const float[::1] rating, const int64_t[::1] order,
    float[:, ::1] p, float[:, ::1] q, float[:, ::1] y, float[:, ::1] scratch, float rate, float keep,
    int64_t start, int64_t stop,
):
    """One step for each rating of the users order[start:stop]. `keep` is 1 - rate · regularisation."""
    cdef int64_t place, user, first, n, width = p.shape[1]
    with nogil:
        set_steps(&scratch[0, 0], width, rate, keep, True)
        for place in range(start, stop):
            user = order[place]
            first, n = offsets[user], offsets[user + 1] - offsets[user]
            if n > 0:
                learn_user(
                    &index[first], &rating[first], n,
                    &p[user, 0], &q[0, 0], &y[0, 0], &scratch[0, 0], keep, width,
                )


def fold_in(
    const int64_t[::1] offsets, const int32_t[::1] index, const float[::1] rating,
    float[:, ::1] p, const float[:, ::1] q, float[:, ::1] scratch, float rate, float keep,
    int64_t start, int64_t stop,
):
    """The same steps for users start..stop, on rating ≈ q[i] · p[u], with the items held still."""
    cdef int64_t user, first, width = p.shape[1]
    with nogil:
        set_steps(&scratch[0, 0], width, rate, keep, False)
        for user in range(start, stop):
            first = offsets[user]
            memcpy(&scratch[S, 0], &p[user, 0], width * sizeof(float))
            sweep(
                &index[first], &rating[first], offsets[user + 1] - first,
                <float*>&q[0, 0], &scratch[0, 0], width, False,
            )
            memcpy(&p[user, 0], &scratch[S, 0], width * sizeof(float))
