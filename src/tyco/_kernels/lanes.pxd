cdef extern from "lanes.h" nogil:
    ctypedef struct lanes:
        pass
    lanes load "lanes_load" (const float* source)
    void store "lanes_store" (float* target, lanes a)
    lanes fill "lanes_fill" (float x)
    lanes add "lanes_add" (lanes a, lanes b)
    lanes sub "lanes_sub" (lanes a, lanes b)
    lanes mul "lanes_mul" (lanes a, lanes b)
    lanes larger "lanes_max" (lanes a, lanes b)
    lanes fma "lanes_fma" (lanes a, lanes b, lanes c)  # a · b + c
    lanes root "lanes_sqrt" (lanes a)
    lanes if_ge "lanes_if_ge" (lanes a, lanes b, lanes x)  # x where a ≥ b, else 0
    lanes if_eq "lanes_if_eq" (lanes a, lanes b, lanes x)  # x where a = b, else 0
    lanes if_ne "lanes_if_ne" (lanes a, lanes b, lanes x)  # x where a ≠ b, else 0
    bint any_ge "lanes_any_ge" (lanes a, lanes b)
    float total "lanes_sum" (lanes a)
    void add_four "lanes_add_four" (float* to, const float* slope, float x, const float* step)
    void prefetch(const void* address)


cdef inline float dot(const float* a, const float* b, Py_ssize_t width) noexcept nogil:
    """Over the whole lanes of `width`."""
    cdef lanes sums = fill(0)
    cdef Py_ssize_t block
    for block in range(width >> 3):
        sums = fma(load(a + 8 * block), load(b + 8 * block), sums)
    return total(sums)
