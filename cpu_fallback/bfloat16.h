/* Vectors of bfloat16, which is the upper half of a float. A lane holds two, and one instruction
 * adds both of their products to a float. Only for 16 lanes. */
#pragma once

#include "simd.h"

typedef uint32_t wf_twins __attribute__((vector_size(64), may_alias));
typedef uint16_t wf_halves __attribute__((vector_size(64)));

/* The values of a and then of b, each rounded to the nearest. */
WF_INLINE wf_twins wf_narrow(wf_vec a, wf_vec b)
{
#ifdef __AVX512BF16__
    return (wf_twins)_mm512_cvtne2ps_pbh(b, a);
#else
#define WF_UPPER_HALF(lane, from) (2 * (lane) + 1 + (from))
    const wf_twins x = (wf_twins)a, y = (wf_twins)b;
    return (wf_twins)__builtin_shufflevector(
        (wf_halves)(x + 0x7fff + (x >> 16 & 1)), (wf_halves)(y + 0x7fff + (y >> 16 & 1)),
        WF_EACH_LANE(WF_UPPER_HALF, 0), WF_EACH_LANE(WF_UPPER_HALF, 32));
#endif
}

/* The same, but each lane holds its own value of a and of b. */
WF_INLINE wf_twins wf_zip(wf_vec a, wf_vec b)
{
#define WF_OF_BOTH(lane, unused) (lane), (lane) + 16
    const wf_halves both = (wf_halves)wf_narrow(a, b);
    return (wf_twins)__builtin_shufflevector(both, both, WF_EACH_LANE(WF_OF_BOTH, 0));
}

WF_INLINE wf_twins wf_splat_twin(const wf_twins *from, size_t lane)
{
    return (*from)[lane] + (wf_twins){0};
}

WF_INLINE wf_vec wf_add_products(wf_vec sums, wf_twins a, wf_twins b)
{
#ifdef __AVX512BF16__
    return _mm512_dpbf16_ps(sums, (__m512bh)a, (__m512bh)b);
#else
    return sums + (wf_vec)(a & 0xffff0000) * (wf_vec)(b & 0xffff0000) +
           (wf_vec)(a << 16) * (wf_vec)(b << 16);
#endif
}
