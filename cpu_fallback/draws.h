/* Random draws, several in a vector. */
#pragma once

#include "core/random.h"
#include "core/size.h"
#include "simd.h"

#include <string.h>

/* The products of the even lanes, each filling its own lane and the next. */
WF_INLINE wf_ivec wf_multiply_evens(wf_ivec a, wf_ivec b)
{
#if WF_LANES == 16 && defined(__AVX512F__)
    return (wf_ivec)_mm512_mul_epu32((__m512i)a, (__m512i)b);
#elif WF_LANES == 8 && defined(__AVX2__)
    return (wf_ivec)_mm256_mul_epu32((__m256i)a, (__m256i)b);
#else
    typedef uint64_t pairs __attribute__((vector_size(4 * WF_LANES)));
    return (wf_ivec)(((pairs)a & UINT32_MAX) * ((pairs)b & UINT32_MAX));
#endif
}

/* Replaces n counters by their wf_philox, and overwrites those up to a multiple of WF_LANES. The
 * four words of each lie in four lanes, so that a round is one product and two shuffles. */
WF_INLINE void wf_philox_many(wf_bits *bits, size_t n, uint64_t key)
{
#define WF_EVEN_WORDS(lane, of_two) ((lane) % 2 ? 0 : (int32_t)(of_two)[(lane) / 2 % 2])
#define WF_REVERSED(lane, unused) ((lane) ^ 3)
    typedef uint64_t pairs __attribute__((vector_size(4 * WF_LANES)));
    typedef uint32_t words __attribute__((vector_size(4 * WF_LANES)));
    const uint32_t factors[] = WF_PHILOX_FACTORS, bumps[] = WF_PHILOX_BUMPS;
    const uint32_t halves[] = {(uint32_t)key, (uint32_t)(key >> 32)};
    for (size_t first = 0; first < n; first += WF_LANES) {
        wf_ivec states[4], keys = {WF_EACH_LANE(WF_EVEN_WORDS, halves)};
        memcpy(states, bits + first, sizeof states);
        for (int round = 0; round < 10; round++) {
            WF_UNROLL
            for (size_t i = 0; i < 4; i++) {
                const wf_ivec products =
                    wf_multiply_evens(states[i], (wf_ivec){WF_EACH_LANE(WF_EVEN_WORDS, factors)});
                states[i] =
                    __builtin_shufflevector(products, products, WF_EACH_LANE(WF_REVERSED, 0)) ^
                    ((wf_ivec)((pairs)states[i] >> 32) ^ keys);
            }
            keys = (wf_ivec)((words)keys + (words)(wf_ivec){WF_EACH_LANE(WF_EVEN_WORDS, bumps)});
        }
        memcpy(bits + first, states, sizeof states);
    }
}

/* Makes n draws, draw i at position + i x position_step and part + i x part_step. */
WF_INLINE void wf_draw_many(wf_draws draws, uint64_t position, uint32_t position_step,
                            uint32_t part, uint32_t part_step, uint32_t n, uint32_t *bits)
{
    for (uint32_t first = 0; first < n; first += WF_LANES) {
        wf_bits block[WF_LANES];
        for (uint32_t i = first; i < first + WF_LANES; i++)
            block[i - first] = wf_draw_counter(draws, position + (uint64_t)i * position_step,
                                               part + i * part_step);
        wf_philox_many(block, WF_LANES, draws.seed);
        memcpy(bits + 4 * (size_t)first, block, WF_MIN(n - first, WF_LANES) * sizeof *block);
    }
}
