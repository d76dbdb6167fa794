/* `vec`: WIDTH values of type `real`, with C's arithmetic operators. */
#ifndef RF_SIMD_H
#define RF_SIMD_H

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if RF_BITS == 64
typedef double real;
typedef uint64_t real_bits;
#define EPSILON DBL_EPSILON
#define PACKED(name) name##_pd
#else
typedef float real;
typedef uint32_t real_bits;
#define EPSILON FLT_EPSILON
#define PACKED(name) name##_ps
#endif

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define X86(name) PACKED(_mm512_##name)
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define X86(name) PACKED(_mm256_##name)
#else
#define VECTOR_BYTES 16
#define X86(name) PACKED(_mm_##name)
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
#define REGISTERS 32
#else
#define REGISTERS 16
#endif

#if defined(__GNUC__) || defined(__clang__)
typedef real vec __attribute__((vector_size(VECTOR_BYTES)));
typedef real_bits vec_bits __attribute__((vector_size(VECTOR_BYTES)));
#define INLINE static inline __attribute__((always_inline, unused))
#ifdef __x86_64__
#define X86_VECTORS
#include <immintrin.h>
#endif
#else
typedef real vec;
typedef real_bits vec_bits;
#define INLINE static inline
#endif

enum { WIDTH = sizeof(vec) / sizeof(real) };

typedef union {
    vec all;
    vec_bits bits;
    real lane[WIDTH];
} lanes;

INLINE vec splat(real value) { return value - (vec){0}; }

INLINE vec load(const real *from)
{
    vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void store(real *to, vec v) { memcpy(to, &v, sizeof v); }

/* Reads the `count` values that exist, which may be more or fewer than WIDTH; the rest are 0. */
INLINE vec load_some(const real *from, ptrdiff_t count)
{
    if (count >= WIDTH)
        return load(from);
    lanes v = {0};
    for (int i = 0; i < count; i++)
        v.lane[i] = from[i];
    return v.all;
}

INLINE void store_some(real *to, vec v, ptrdiff_t count)
{
    if (count >= WIDTH)
        store(to, v);
    else
        memcpy(to, &v, (size_t)count * sizeof(real));
}

INLINE vec lane_numbers(void)
{
    lanes v;
    for (int i = 0; i < WIDTH; i++)
        v.lane[i] = (real)i;
    return v.all;
}

INLINE real lane_sum(vec v)
{
#if defined(X86_VECTORS) && VECTOR_BYTES == 64
    return X86(reduce_add)(v);
#else
    lanes sum = {v};
    for (int half = WIDTH / 2; half > 0; half /= 2)
        for (int i = 0; i < half; i++)
            sum.lane[i] += sum.lane[i + half];
    return sum.lane[0];
#endif
}

#ifdef X86_VECTORS
INLINE vec vec_sqrt(vec a) { return X86(sqrt)(a); }
INLINE vec vec_min(vec a, vec b) { return X86(min)(a, b); }
INLINE vec vec_max(vec a, vec b) { return X86(max)(a, b); }
#else
#define BY_LANE(expression)              \
    lanes x = {a}, y = {b};              \
    for (int i = 0; i < WIDTH; i++)      \
        y.lane[i] = (real)(expression);  \
    return y.all
INLINE vec vec_sqrt(vec a) { vec b = a; BY_LANE(sqrt(x.lane[i])); }
INLINE vec vec_min(vec a, vec b) { BY_LANE(x.lane[i] < y.lane[i] ? x.lane[i] : y.lane[i]); }
INLINE vec vec_max(vec a, vec b) { BY_LANE(x.lane[i] > y.lane[i] ? x.lane[i] : y.lane[i]); }
#endif

#endif
