/* Walker's alias method: a draw from any discrete distribution for one table look-up. */
#pragma once

#include "core/portable.h"
#include "warpfit.h"

WF_BEGIN_C

typedef struct __attribute__((aligned(8))) wf_alias {
    uint32_t keep_below; /* The share of this slot, out of 2^32, that is its own. */
    uint32_t other;      /* The owner of the rest. */
} wf_alias;

/* Fills n slots from n weights, which it overwrites. Their sum must be positive. */
wf_status wf_alias_build(wf_alias *table, double *weights, uint32_t n, wf_error *err);

/* The high half of bits * n picks the slot, and the low half the side of it. */
static inline WF_HD uint32_t wf_alias_draw(const wf_alias *table, uint32_t n, uint32_t bits)
{
    uint64_t scaled = (uint64_t)bits * n;
    uint32_t slot = (uint32_t)(scaled >> 32);
    wf_alias entry = table[slot];
    /* A branch would be guessed wrong often, and so keep the next look-ups from overlapping. */
    uint32_t is_own = -(uint32_t)((uint32_t)scaled < entry.keep_below);
    return (slot & is_own) | (entry.other & ~is_own);
}

WF_END_C
