"""Gaussian posteriors over θ = (bias, factors) for each row, given those of the columns that it rated.

A standardised rating is z = θ·x + c + noise, where the column has bias c and x = (1, its factors).
With w the column's noise precision, τ the row's, and Λ the prior's precision:

    G = Σ w E[x xᵀ]     h = Σ w E[(z − c) x]
    covariance = (Λ + τ G)⁻¹     mean = covariance (Λ prior_mean + τ h)     error = Σ w E[(z − c − θ·x)²]

Of a covariance only `variance` (its diagonal) and `coupling` (the bias's row) are kept. They and the means
are [rows, size], size being a multiple of 8. Eight rows are inverted at once, one in each lane.
"""

from cython.parallel cimport prange, threadid
from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from tyco._kernels.lanes cimport add, fill, fma, lanes, load, mul, store, sub, total

cdef enum:
    CHUNK = 128  # entries packed at a time, so that they stay in the first-level cache


cdef struct Problem:
    const int64_t* offsets
    const int32_t* index
    const float* value
    const uint8_t* hidden
    float centre
    float shrink
    const float* other_mean
    const float* other_variance
    const float* other_coupling
    const float* other_precision
    float doubt
    const float* prior_mean
    const float* prior_precision
    const float* precision
    float* mean
    float* variance
    float* coupling
    float* error
    int64_t size


cdef struct Space:
    float* packed  # [CHUNK, size]: √w x
    float* gram  # [size, size]
    float* sums  # [3, size]: h without the coupling, Σ w variance, Σ w coupling
    float* matrix  # [size, size, 8], lower triangle
    float* pull  # [size, 8]: h
    float* right  # [size, 8]
    float* column  # [size, 8]


def scratch_size(int64_t size):
    """The floats that one thread needs."""
    return size * (CHUNK + 9 * size + 27) + 32


cdef Space laid_out(float* scratch, int64_t size) noexcept nogil:
    cdef Space space
    space.packed = scratch + (16 - (<size_t>scratch >> 2) % 16)  # on a cache line
    space.gram = space.packed + CHUNK * size
    space.sums = space.gram + size * size
    space.matrix = space.sums + 3 * size
    space.pull = space.matrix + 8 * size * size
    space.right = space.pull + 8 * size
    space.column = space.right + 8 * size
    return space


cdef inline void add_tile(
    const float* down, const float* across, int64_t count, int64_t size, float* gram,
) noexcept nogil:
    cdef lanes sums[8]
    cdef lanes x
    cdef int64_t entry
    cdef int i
    for i in range(8):
        sums[i] = load(gram + i * size)
    for entry in range(count):
        x = load(across + entry * size)
        for i in range(8):
            sums[i] = fma(fill(down[entry * size + i]), x, sums[i])
    for i in range(8):
        store(gram + i * size, sums[i])


cdef inline void pack(
    const Problem* p, const Space* space, const int64_t* place, const float* weight, const float* root,
    const float* target, int64_t count, int64_t first, const int blocks,
) noexcept nogil:
    """Fill `blocks` × 8 columns of `packed` from `first` on, and add to those of the sums."""
    cdef const float* mean = p.other_mean + first
    cdef const float* variance = p.other_variance + first
    cdef const float* coupling = p.other_coupling + first
    cdef float* packed = space.packed + first
    cdef int64_t size = p.size, entry, at
    cdef lanes sums[3][2]
    cdef lanes x
    cdef int kind, block
    for kind in range(3):
        for block in range(blocks):
            sums[kind][block] = fill(0)
    for entry in range(count):
        for block in range(blocks):
            at = place[entry] + 8 * block
            x = load(mean + at)
            store(packed + entry * size + 8 * block, mul(fill(root[entry]), x))
            sums[0][block] = fma(fill(target[entry]), x, sums[0][block])
            sums[1][block] = fma(fill(weight[entry]), load(variance + at), sums[1][block])
            sums[2][block] = fma(fill(weight[entry]), load(coupling + at), sums[2][block])
    for kind in range(3):
        for block in range(blocks):
            add_to(space.sums + kind * size + first + 8 * block, sums[kind][block])


cdef float add_chunk(const Problem* p, const Space* space, int64_t first, int64_t last) noexcept nogil:
    """Add entries first..last to the gram and the sums; return Σ w (z − c)²."""
    cdef int64_t place[CHUNK]
    cdef float weight[CHUNK]
    cdef float root[CHUNK]
    cdef float target[CHUNK]
    cdef int64_t size = p.size, count = 0, entry, block, across
    cdef float gap, squares = 0, pull_on_bias = space.sums[0]
    for entry in range(first, last):
        if p.hidden and p.hidden[entry]:
            continue
        place[count] = p.index[entry] * size
        weight[count] = p.other_precision[p.index[entry]]
        gap = (p.value[entry] - p.centre) * p.shrink - p.other_mean[place[count]]
        target[count] = weight[count] * gap
        squares += target[count] * gap
        pull_on_bias += target[count]
        count += 1
    for entry in range(count):
        root[entry] = sqrtf(weight[entry])
    for block in range(0, size - 8, 16):  # a whole cache line in each pass
        pack(p, space, place, weight, root, target, count, block, 2)
    if size % 16:
        pack(p, space, place, weight, root, target, count, size - 8, 1)
    space.sums[0] = pull_on_bias
    for entry in range(count):
        space.packed[entry * size] = root[entry]
    for block in range(0, size, 8):
        for across in range(0, block + 8, 8):
            add_tile(
                space.packed + block, space.packed + across, count, size, space.gram + block * size + across
            )
    return squares


cdef inline void add_to(float* sums, lanes more) noexcept nogil:
    store(sums, add(load(sums), more))


cdef float gather(const Problem* p, const Space* space, int64_t row, int lane) noexcept nogil:
    """Put the row's G, h and prior mean in its lane; return Σ w E[(z − c)²]."""
    cdef int64_t size = p.size, i, j, first = p.offsets[row], last = p.offsets[row + 1]
    cdef double squares = 0
    memset(space.gram, 0, (size + 3) * size * sizeof(float))
    while first < last:
        squares += add_chunk(p, space, first, min(first + CHUNK, last))
        first += CHUNK
    for i in range(1, size):
        space.gram[i * size + i] += p.doubt * space.sums[size + i]
        space.sums[i] -= p.doubt * space.sums[2 * size + i]
    for i in range(size):
        space.pull[8 * i + lane] = space.sums[i]
        space.column[8 * i + lane] = p.prior_mean[row * size + i]
        for j in range(i + 1):
            space.matrix[8 * (i * size + j) + lane] = space.gram[i * size + j]
    return <float>squares + p.doubt * space.sums[size]


cdef inline float* cell(float* matrix, int64_t size, int64_t i, int64_t j) noexcept nogil:
    return matrix + 8 * (i * size + j if j <= i else j * size + i)


cdef void sweep(float* matrix, float* column, int64_t size) noexcept nogil:
    """Turn eight positive definite matrices into minus their inverses, by Gauss-Jordan steps."""
    cdef float reciprocal[8]
    cdef int64_t pivot, i, j
    cdef lanes inverse, even, odd, x
    cdef float* line
    for pivot in range(size):
        for i in range(size):
            store(column + 8 * i, load(cell(matrix, size, i, pivot)))
        for i in range(8):
            reciprocal[i] = -1 / max(column[8 * pivot + i], <float>1e-3)
        inverse = load(reciprocal)
        for i in range(0, size, 2):  # two lines share each load; the cell past the diagonal is never read
            even, odd = mul(load(column + 8 * i), inverse), mul(load(column + 8 * i + 8), inverse)
            line = matrix + 8 * i * size
            for j in range(0, 8 * i + 16, 8):
                x = load(column + j)
                store(line + j, fma(even, x, load(line + j)))
                store(line + 8 * size + j, fma(odd, x, load(line + 8 * size + j)))
        for i in range(size):
            store(cell(matrix, size, i, pivot), mul(load(column + 8 * i), sub(fill(0), inverse)))
        store(cell(matrix, size, pivot, pivot), inverse)


cdef void solve_eight(const Problem* p, const Space* space, int64_t first, int live, float* sums) noexcept nogil:
    cdef int64_t size = p.size, i, j, at
    cdef float squares[8]
    cdef float precision[8]
    cdef float counted[8]
    cdef float fitted[8]
    cdef float cross[8]
    cdef int lane
    cdef lanes value, prior, moment, trace = fill(0), along = fill(0), covariance
    if live < 8:
        memset(space.matrix, 0, 8 * size * (size + 3) * sizeof(float))
    for lane in range(8):
        precision[lane], counted[lane] = 1, 0
        if lane < live:
            precision[lane] = p.precision[first + lane]
            counted[lane] = p.offsets[first + lane + 1] > p.offsets[first + lane]
            squares[lane] = gather(p, space, first + lane, lane)
    for i in range(size):
        value = mul(load(precision), load(space.pull + 8 * i))
        for j in range(size):
            value = fma(fill(p.prior_precision[i * size + j]), load(space.column + 8 * j), value)
        store(space.right + 8 * i, value)
        for j in range(i + 1):
            at = i * size + j
            prior = fill(p.prior_precision[at])
            store(space.matrix + 8 * at, fma(load(precision), load(space.matrix + 8 * at), prior))
        if i + 1 < size:
            store(space.matrix + 8 * (i * size + i + 1), fill(0))
    sweep(space.matrix, space.column, size)
    for i in range(size):
        value = fill(0)
        for j in range(size):
            value = fma(load(cell(space.matrix, size, i, j)), load(space.right + 8 * j), value)
        store(space.column + 8 * i, sub(fill(0), value))
    # τ tr(G E[θθᵀ]) = size + mean·right − tr(Λ E[θθᵀ]), which spares a copy of G.
    for i in range(size):
        value = load(space.column + 8 * i)
        along = fma(value, load(space.pull + 8 * i), along)
        trace = fma(value, load(space.right + 8 * i), trace)
        for j in range(i + 1):
            at = i * size + j
            covariance = sub(fill(0), load(space.matrix + 8 * at))
            sums[at] += total(mul(covariance, load(counted)))
            moment = fma(value, load(space.column + 8 * j), covariance)
            trace = fma(fill((-1 if i == j else -2) * p.prior_precision[at]), moment, trace)
    store(fitted, trace)
    store(cross, along)
    for lane in range(live):
        p.error[first + lane] = max(
            squares[lane] - 2 * cross[lane] + (size + fitted[lane]) / precision[lane], <float>0
        )
        for i in range(size):
            at = (first + lane) * size + i
            p.mean[at] = space.column[8 * i + lane]
            p.variance[at] = -space.matrix[8 * (i * size + i) + lane]
            p.coupling[at] = -space.matrix[8 * i * size + lane]


cdef void solve_rows(const Problem* p, float* scratch, int64_t first, int64_t last, float* sums) noexcept nogil:
    cdef Space space = laid_out(scratch, p.size)
    while first < last:
        solve_eight(p, &space, first, <int>min(last - first, 8), sums)
        first += 8


def solve(
    const int64_t[::1] offsets, const int32_t[::1] index, const float[::1] value, const uint8_t[::1] hidden,
    float centre, float deviation,
    const float[:, ::1] other_mean, const float[:, ::1] other_variance, const float[:, ::1] other_coupling,
    const float[::1] other_precision, float doubt,
    const float[:, ::1] prior_mean, const float[:, ::1] prior_precision, const float[::1] precision,
    float[:, ::1] mean, float[:, ::1] variance, float[:, ::1] coupling, float[::1] error,
    float[:, ::1] covariance_sums, int64_t rows_a_task, float[:, ::1] scratch,
    int64_t start, int64_t stop, int threads,
):
    """Solve the rows of tasks start..stop, leaving out the `hidden` entries (None for none).

    `doubt` scales the columns' covariances. Each task sums the covariances (lower triangle) of its rows
    that have entries in its own line of `covariance_sums`, so that their total does not depend on the threads.
    """
    cdef Problem p = Problem(
        &offsets[0], &index[0], &value[0], NULL, centre, 1 / deviation,
        &other_mean[0, 0], &other_variance[0, 0], &other_coupling[0, 0], &other_precision[0], doubt,
        &prior_mean[0, 0], &prior_precision[0, 0], &precision[0],
        &mean[0, 0], &variance[0, 0], &coupling[0, 0], &error[0], mean.shape[1],
    )
    cdef int64_t task, rows = mean.shape[0]
    if hidden is not None:
        p.hidden = &hidden[0]
    for task in prange(start, stop, nogil=True, num_threads=threads, schedule="dynamic"):
        solve_rows(
            &p, &scratch[threadid(), 0], task * rows_a_task, min((task + 1) * rows_a_task, rows),
            &covariance_sums[task, 0],
        )
