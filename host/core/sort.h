/* Sorting 64-bit keys, which hold two 32-bit things where one is to be sorted by the other. */
#pragma once

#include "core/portable.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

WF_BEGIN_C

/* Rising, by their bytes from first_byte up, and otherwise in the order given. scratch has room for
 * as many. */
void wf_sort_keys(uint64_t *keys, uint64_t *scratch, size_t n, unsigned first_byte);

static inline WF_HD uint64_t wf_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static inline WF_HD uint32_t wf_high(uint64_t pair)
{
    return (uint32_t)(pair >> 32);
}

static inline WF_HD uint32_t wf_low(uint64_t pair)
{
    return (uint32_t)pair;
}

/* How many of n rising keys are under a bound, by bisection. */
static inline WF_HD size_t wf_count_below(const uint64_t *keys, size_t n, uint64_t bound)
{
    size_t count = 0;
    for (; n > 0; n /= 2)
        count += (n - n / 2) * (keys[count + n / 2] < bound);
    return count;
}

/* The bits of floats that are not negative sort as the floats do. */
static inline WF_HD uint32_t wf_bits_of_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline WF_HD float wf_float_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

WF_END_C
