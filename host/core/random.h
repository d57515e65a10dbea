/* Random numbers as a function of (seed, purpose, epoch, position), never of a thread, so that any
 * backend, at any parallelism, draws the same ones. */
#pragma once

#include "core/portable.h"

#include <stdint.h>

/* These values are part of every result: append only. */
typedef enum wf_purpose {
    WF_DRAW_KEEP = 0,
    WF_DRAW_WIDTH = 1,
    WF_DRAW_NEGATIVE = 2,
    WF_DRAW_POINT = 3,
    WF_DRAW_GENERATED = 4,
    WF_DRAW_STEP = 5,
    WF_DRAW_NON_EDGE = 6,
} wf_purpose;

typedef struct wf_bits {
    uint32_t word[4];
} wf_bits;

/* Names one sequence of draws. */
typedef struct wf_draws {
    uint64_t seed;
    uint32_t epoch;
    wf_purpose purpose;
} wf_draws;

/* The Philox counter of a draw. part, below 2^24, tells apart the draws of one position. */
static inline WF_HD wf_bits wf_draw_counter(wf_draws draws, uint64_t position, uint32_t part)
{
    wf_bits counter = {{(uint32_t)position, (uint32_t)(position >> 32), draws.epoch,
                        part << 8 | (uint32_t)draws.purpose}};
    return counter;
}

#define WF_PHILOX_FACTORS                                                                          \
    {                                                                                              \
        0xD2511F53u, 0xCD9E8D57u                                                                   \
    }
#define WF_PHILOX_BUMPS                                                                            \
    {                                                                                              \
        0x9E3779B9u, 0xBB67AE85u                                                                   \
    } /* Of the key's halves, in each round. */

/* Philox4x32-10 (Salmon et al. 2011): the same bits as cuRAND's, which the GPU uses. */
static inline wf_bits wf_philox(wf_bits counter, uint64_t key)
{
    const uint32_t factors[] = WF_PHILOX_FACTORS, bumps[] = WF_PHILOX_BUMPS;
    uint32_t a = counter.word[0], b = counter.word[1], c = counter.word[2], d = counter.word[3];
    uint32_t key_low = (uint32_t)key, key_high = (uint32_t)(key >> 32);
    for (int round = 0; round < 10; round++) {
        uint64_t left = (uint64_t)a * factors[0], right = (uint64_t)c * factors[1];
        a = (uint32_t)(right >> 32) ^ b ^ key_low;
        b = (uint32_t)right;
        c = (uint32_t)(left >> 32) ^ d ^ key_high;
        d = (uint32_t)left;
        key_low += bumps[0];
        key_high += bumps[1];
    }
    wf_bits bits = {{a, b, c, d}};
    return bits;
}

/* Maps random bits to 0..n-1. */
static inline WF_HD uint32_t wf_below(uint32_t bits, uint32_t n)
{
    return (uint32_t)((uint64_t)bits * n >> 32);
}

/* Thomas Wang's 32-bit integer hash. */
static inline WF_HD uint32_t wf_wang_hash(uint32_t h)
{
    h = h ^ 61u ^ h >> 16;
    h *= 9u;
    h ^= h >> 4;
    h *= 0x27d4eb2du;
    return h ^ h >> 15;
}

/* The place of index in a shuffle of 0..n-1 that the key picks. A Feistel network permutes the
 * next even power of two, and is applied again until it lands below n. */
static inline WF_HD uint64_t wf_permute(uint64_t index, uint64_t n, uint64_t key)
{
    uint32_t half_bits = 1;
    while ((n - 1) >> half_bits >> half_bits)
        half_bits++;
    const uint32_t mask = UINT32_MAX >> (32 - half_bits);
    const uint32_t salt = wf_wang_hash((uint32_t)key ^ wf_wang_hash((uint32_t)(key >> 32)));
    do {
        uint32_t left = (uint32_t)(index >> half_bits), right = (uint32_t)index & mask;
        for (uint32_t round = 1; round <= 4; round++) {
            const uint32_t mixed = left ^ (wf_wang_hash(right + salt + round * 0x9E3779B9u) & mask);
            left = right;
            right = mixed;
        }
        index = (uint64_t)left << half_bits | right;
    } while (index >= n);
    return index;
}
