/* Arithmetic on sizes. Sums and products saturate, so that an overflow is an allocation that
 * fails rather than one that is too small. */
#pragma once

#include "core/portable.h"

#include <stddef.h>
#include <stdint.h>

#define WF_COUNT(array) (sizeof(array) / sizeof *(array))
#define WF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WF_MAX(a, b) ((a) > (b) ? (a) : (b))

#define WF_KIB ((size_t)1 << 10)
#define WF_MIB ((size_t)1 << 20)

static inline size_t wf_size_add(size_t a, size_t b)
{
    return a > SIZE_MAX - b ? SIZE_MAX : a + b;
}

static inline size_t wf_size_mul(size_t a, size_t b)
{
    return b != 0 && a > SIZE_MAX / b ? SIZE_MAX : a * b;
}

static inline WF_HD size_t wf_div_up(size_t n, size_t step)
{
    return n / step + (n % step != 0);
}

static inline WF_HD size_t wf_round_up(size_t n, size_t step)
{
    return wf_div_up(n, step) * step;
}

/* Where a part starts, of n things that are cut into parts as equal as can be. */
static inline WF_HD uint64_t wf_part_start(uint64_t n, uint32_t part, uint32_t n_parts)
{
    return n / n_parts * part + n % n_parts * part / n_parts;
}
