/* Eight floats side by side, for the inner tiles that a compiler will not keep in registers by itself. */
#ifndef TYCO_LANES_H
#define TYCO_LANES_H
#include <math.h>

#ifdef __AVX2__
#include <immintrin.h>
typedef __m256 lanes;
#define lanes_load _mm256_loadu_ps
#define lanes_store _mm256_storeu_ps
#define lanes_fill _mm256_set1_ps
#define lanes_add _mm256_add_ps
#define lanes_sub _mm256_sub_ps
#define lanes_mul _mm256_mul_ps
#define lanes_max _mm256_max_ps
#define lanes_fma _mm256_fmadd_ps
#define lanes_sqrt _mm256_sqrt_ps
#define lanes_if_ge(a, b, x) _mm256_and_ps(_mm256_cmp_ps(a, b, _CMP_GE_OQ), x)
#define lanes_if_eq(a, b, x) _mm256_and_ps(_mm256_cmp_ps(a, b, _CMP_EQ_OQ), x)
#define lanes_if_ne(a, b, x) _mm256_and_ps(_mm256_cmp_ps(a, b, _CMP_NEQ_OQ), x)
#define lanes_any_ge(a, b) _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GE_OQ))
#else
typedef struct { float at[8]; } lanes;
#define EACH_LANE(value) { lanes out; for (int l = 0; l < 8; l++) out.at[l] = (value); return out; }
static inline lanes lanes_load(const float *from) EACH_LANE(from[l])
static inline void lanes_store(float *to, lanes a) { for (int l = 0; l < 8; l++) to[l] = a.at[l]; }
static inline lanes lanes_fill(float x) EACH_LANE(x)
static inline lanes lanes_add(lanes a, lanes b) EACH_LANE(a.at[l] + b.at[l])
static inline lanes lanes_sub(lanes a, lanes b) EACH_LANE(a.at[l] - b.at[l])
static inline lanes lanes_mul(lanes a, lanes b) EACH_LANE(a.at[l] * b.at[l])
static inline lanes lanes_max(lanes a, lanes b) EACH_LANE(a.at[l] > b.at[l] ? a.at[l] : b.at[l])
static inline lanes lanes_fma(lanes a, lanes b, lanes c) EACH_LANE(a.at[l] * b.at[l] + c.at[l])
static inline lanes lanes_sqrt(lanes a) EACH_LANE(sqrtf(a.at[l]))
static inline lanes lanes_if_ge(lanes a, lanes b, lanes x) EACH_LANE(a.at[l] >= b.at[l] ? x.at[l] : 0.0f)
static inline lanes lanes_if_eq(lanes a, lanes b, lanes x) EACH_LANE(a.at[l] == b.at[l] ? x.at[l] : 0.0f)
static inline lanes lanes_if_ne(lanes a, lanes b, lanes x) EACH_LANE(a.at[l] != b.at[l] ? x.at[l] : 0.0f)
static inline int lanes_any_ge(lanes a, lanes b) {
    int any = 0;
    for (int l = 0; l < 8; l++) any |= a.at[l] >= b.at[l];
    return any;
}
#endif

static inline float lanes_sum(lanes a) {
    float x[8];
    lanes_store(x, a);
    return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
}

/* to[0..3] += slope · x + step */
static inline void lanes_add_four(float *to, const float *slope, float x, const float *step) {
#ifdef __AVX2__
    __m128 more = _mm_fmadd_ps(_mm_loadu_ps(slope), _mm_set1_ps(x), _mm_loadu_ps(step));
    _mm_storeu_ps(to, _mm_add_ps(_mm_loadu_ps(to), more));
#else
    for (int l = 0; l < 4; l++) to[l] += slope[l] * x + step[l];
#endif
}

#ifdef _MSC_VER
#define prefetch(address) ((void)(address))
#else
#define prefetch(address) __builtin_prefetch(address)
#endif
#endif
