"""What the processor and the OpenMP runtime offer."""

cimport openmp
from cython.parallel cimport parallel, threadid


cdef extern from *:
    """
    #if defined(_M_X64)
    #include <intrin.h>
    static int tyco_has_avx2(void) {
        int basic[4], extended[4];
        const int fma_and_osxsave = (1 << 12) | (1 << 27);
        __cpuid(basic, 1);
        __cpuidex(extended, 7, 0);
        return (basic[2] & fma_and_osxsave) == fma_and_osxsave
            && (_xgetbv(0) & 6) == 6 && (extended[1] & (1 << 5));
    }
    #elif defined(__x86_64__)
    #define tyco_has_avx2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    #else
    #define tyco_has_avx2() 0
    #endif
    """
    bint tyco_has_avx2()


def has_avx2():
    return tyco_has_avx2()


def thread_limit():
    """OpenMP's limit for the calling thread, which threadpoolctl and OMP_NUM_THREADS set."""
    return openmp.omp_get_max_threads()


def threads_started(int threads):
    """How many threads really run when `threads` are asked for."""
    cdef int started[1]
    with nogil, parallel(num_threads=threads):
        if threadid() == 0:
            started[0] = openmp.omp_get_num_threads()
    return started[0]
