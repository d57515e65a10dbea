/* Vectors of floats, as wide as the instruction set that this file is being compiled for.
 * The build defines WF_LANES (4, 8 or 16) and WF_ISA_SUFFIX. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __SSE__
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif

/* Gives a symbol the instruction set's suffix. */
#define WF_ISA(name) WF_ISA_JOIN(name, WF_ISA_SUFFIX)
#define WF_ISA_JOIN(name, suffix) WF_ISA_PASTE(name, suffix)
#define WF_ISA_PASTE(name, suffix) name##_##suffix

/* For functions whose arrays of vectors must become registers. */
#define WF_INLINE static inline __attribute__((always_inline))
/* For a loop that needs every register, and would lose some to a caller that it was part of. */
#define WF_APART static __attribute__((noinline))
#define WF_UNROLL _Pragma("GCC unroll 16")

typedef float wf_vec __attribute__((vector_size(4 * WF_LANES), may_alias));
typedef int32_t wf_ivec __attribute__((vector_size(4 * WF_LANES), may_alias));

/* f(lane, x) for each lane, as a list. */
#define WF_FOUR_LANES(f, x, from) f((from), x), f((from) + 1, x), f((from) + 2, x), f((from) + 3, x)
#if WF_LANES == 4
#define WF_EACH_LANE(f, x) WF_FOUR_LANES(f, x, 0)
#elif WF_LANES == 8
#define WF_EACH_LANE(f, x) WF_FOUR_LANES(f, x, 0), WF_FOUR_LANES(f, x, 4)
#else
#define WF_EACH_LANE(f, x)                                                                         \
    WF_FOUR_LANES(f, x, 0), WF_FOUR_LANES(f, x, 4), WF_FOUR_LANES(f, x, 8), WF_FOUR_LANES(f, x, 12)
#endif

WF_INLINE wf_vec wf_splat(float value)
{
    return value - (wf_vec){0};
}

WF_INLINE wf_ivec wf_lane_numbers(void)
{
#define WF_LANE_NUMBER(lane, unused) lane
    return (wf_ivec){WF_EACH_LANE(WF_LANE_NUMBER, 0)};
}

/* mask comes from a comparison. */
WF_INLINE wf_vec wf_select(wf_ivec mask, wf_vec yes, wf_vec no)
{
    return (wf_vec)((mask & (wf_ivec)yes) | (~mask & (wf_ivec)no));
}

/* A bit for each lane of such a mask. */
WF_INLINE unsigned wf_bits_of(wf_ivec mask)
{
#if WF_LANES == 16 && defined(__AVX512F__)
    return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask);
#elif WF_LANES == 8 && defined(__AVX__)
    return (unsigned)_mm256_movemask_ps((wf_vec)mask);
#else
    const wf_ivec bits = mask & 1 << wf_lane_numbers();
    int32_t all = 0;
    for (int lane = 0; lane < WF_LANES; lane++)
        all |= bits[lane];
    return (unsigned)all;
#endif
}

WF_INLINE wf_vec wf_abs(wf_vec x)
{
    return (wf_vec)((wf_ivec)x & INT32_MAX);
}

/* b, where a is NaN. */
WF_INLINE wf_vec wf_min(wf_vec a, wf_vec b)
{
#if WF_LANES == 16 && defined(__AVX512F__)
    return _mm512_min_ps(a, b);
#elif WF_LANES == 8 && defined(__AVX__)
    return _mm256_min_ps(a, b);
#else
    return wf_select(a < b, a, b);
#endif
}

WF_INLINE float wf_sum(wf_vec vec)
{
#define WF_SWAPPED(lane, distance) ((lane) ^ (distance) % WF_LANES)
#define WF_ADD_SWAPPED(distance)                                                                   \
    if (WF_LANES > (distance))                                                                     \
    vec += __builtin_shufflevector(vec, vec, WF_EACH_LANE(WF_SWAPPED, distance))
    WF_ADD_SWAPPED(8);
    WF_ADD_SWAPPED(4);
    WF_ADD_SWAPPED(2);
    WF_ADD_SWAPPED(1);
    return vec[0];
}

WF_INLINE wf_vec wf_root(wf_vec x)
{
    for (int lane = 0; lane < WF_LANES; lane++)
        x[lane] = sqrtf(x[lane]);
    return x;
}

/* To 4 parts in 10^4, which is enough for the size of a step. */
WF_INLINE wf_vec wf_inverse_root(wf_vec x)
{
#if WF_LANES == 16 && defined(__AVX512F__)
    return _mm512_rsqrt14_ps(x);
#elif WF_LANES == 8 && defined(__AVX__)
    return _mm256_rsqrt_ps(x);
#elif WF_LANES == 4 && defined(__SSE__)
    return _mm_rsqrt_ps(x);
#elif WF_LANES == 4 && defined(__ARM_NEON)
    const float32x4_t rough = vrsqrteq_f32(x); /* To 8 bits. */
    return rough * vrsqrtsq_f32(x * rough, rough);
#else
    return 1 / wf_root(x);
#endif
}

/* Squares of small gradients can be denormal, and each then costs some CPUs a hundred cycles. Makes
 * them zero on this thread, and returns the mode to restore. */
WF_INLINE unsigned wf_flush_denormals(void)
{
#ifdef __SSE__
    const unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON);
    return mode;
#else
    return 0;
#endif
}

WF_INLINE void wf_restore_denormals(unsigned mode)
{
#ifdef __SSE__
    _mm_setcsr(mode);
#endif
}

/* Asking for a row to write saves a second trip when another core has it. */
WF_INLINE void wf_prefetch_to_write(const float *values, size_t n)
{
    for (size_t at = 0; at < n; at += 16)
        __builtin_prefetch(values + at, 1);
}

WF_INLINE void wf_prefetch_to_read(const float *values, size_t n)
{
    for (size_t at = 0; at < n; at += 16)
        __builtin_prefetch(values + at, 0);
}

/* Loads a vector that two FMAs will use. GCC would rather load it again in each, and the loop would
 * then wait for loads, not arithmetic. */
WF_INLINE wf_vec wf_load_once(const wf_vec *from)
{
    wf_vec vec = *from;
#if defined(__FMA__) && defined(__x86_64__)
    __asm__("" : "+v"(vec));
#endif
    return vec;
}

/* Many vectors are summed at once by folding them in a tree, so that no lane is wasted. The first
 * level leaves partial sums of a in the even lanes, and of b in the odd ones. */
WF_INLINE wf_vec wf_fold_two(wf_vec a, wf_vec b)
{
#define WF_INTERLEAVED(lane, from)                                                                 \
    ((lane) % 2 * WF_LANES + (lane) / 4 * 4 + (lane) / 2 % 2 + (from))
    return __builtin_shufflevector(a, b, WF_EACH_LANE(WF_INTERLEAVED, 0)) +
           __builtin_shufflevector(a, b, WF_EACH_LANE(WF_INTERLEAVED, 2));
}

/* A later level adds the lanes that lie a distance apart. It keeps a's sums in the lanes without
 * that bit, and b's in the lanes with it. */
#define WF_OWN_LANE(lane, distance) ((lane) & (distance) ? WF_LANES + (lane) : (lane))
#define WF_FAR_LANE(lane, distance) (((lane) & (distance) ? WF_LANES : 0) + ((lane) ^ (distance)))
#define WF_FOLD(a, b, distance)                                                                    \
    (__builtin_shufflevector(a, b, WF_EACH_LANE(WF_OWN_LANE, distance)) +                          \
     __builtin_shufflevector(a, b, WF_EACH_LANE(WF_FAR_LANE, distance)))

/* The tree's first two levels. Each four lanes have partial sums of the four vectors. */
WF_INLINE wf_vec wf_fold_four(const wf_vec four[4])
{
    const wf_vec low = wf_fold_two(four[0], four[1]), high = wf_fold_two(four[2], four[3]);
    return WF_FOLD(low, high, 2);
}

/* Finishes the tree from WF_LANES / 4 results of wf_fold_four: lane i is the sum of vector i. */
WF_INLINE wf_vec wf_fold_fours(const wf_vec *fours)
{
#if WF_LANES == 4
    return fours[0];
#elif WF_LANES == 8
    return WF_FOLD(fours[0], fours[1], 4);
#else
    const wf_vec low = WF_FOLD(fours[0], fours[1], 4), high = WF_FOLD(fours[2], fours[3], 4);
    return WF_FOLD(low, high, 8);
#endif
}

/* The same, from WF_LANES / 2 results of wf_fold_two. */
WF_INLINE wf_vec wf_fold_pairs(const wf_vec *pairs)
{
    wf_vec fours[WF_LANES / 4];
    WF_UNROLL
    for (size_t i = 0; i < WF_LANES / 4; i++)
        fours[i] = WF_FOLD(pairs[2 * i], pairs[2 * i + 1], 2);
    return wf_fold_fours(fours);
}

/* e^x for x from -80 to 0, to 3 parts in 10^7. */
WF_INLINE wf_vec wf_exp(wf_vec x)
{
    /* Adding 1.5 x 2^23 leaves the nearest integer in the low bits. */
    const wf_vec shifted = x * 1.44269504f + 0x1.8p23f, r = x - (shifted - 0x1.8p23f) * 0.69314718f;
    const wf_vec r2 = r * r, high = (1 / 24.f + r * (1 / 120.f)) + r2 * (1 / 720.f);
    const wf_vec series = (1 + r) + r2 * (1 / 2.f + r * (1 / 6.f)) + r2 * r2 * high;
    return series * (wf_vec)(((wf_ivec)shifted + 127) << 23);
}

/* ln(1 + x) for x from 0 to 1, to 2 parts in 10^6, as 2 atanh(x / (2 + x)). */
WF_INLINE wf_vec wf_log1p(wf_vec x)
{
    const wf_vec z = x / (2 + x), z2 = z * z, z4 = z2 * z2;
    return z * ((2 + z2 * (2 / 3.f)) + z4 * (2 / 5.f + z2 * (2 / 7.f) + z4 * (2 / 9.f)));
}
