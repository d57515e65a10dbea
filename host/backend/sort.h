/* What a driver must reserve for a kernel that sorts. */
#pragma once

#include "backend/device.h"
#include "core/size.h"

#define WF_SORT_MAX_PAIRS ((size_t)INT32_MAX) /* The Thrust of early CUDA 12 counts in ints. */

/* Enough to sort n pairs of a 64-bit key and a 64-bit value, on any device. A radix sort needs a
 * second copy of the pairs, 1 KB of counters per tile of 1,024 or more, and a few histograms. */
static inline size_t wf_sort_scratch_bytes(size_t n)
{
    return (2 * sizeof(uint64_t) + 1) * n + 32 * WF_KIB;
}
