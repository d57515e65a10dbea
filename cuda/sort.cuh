/* Sorting, and summing runs of equal keys, for the other files of the backend. Like a launch, these
 * do nothing on a device that has failed, and leave their own failure in the device. */
#pragma once

#include "backend/sort.h"

namespace wf
{

/* Queues a stable sort of n pairs by rising key, in place. Here and below, n is at most
 * WF_SORT_MAX_PAIRS, and d_scratch has wf_sort_scratch_bytes(n). */
void sort_by_key(wf_device *device, wf_stream stream, uint64_t *d_keys, uint64_t *d_values,
                 size_t n, void *d_scratch);

/* Writes each run of equal keys as one key and the sum of its values, and returns how many runs
 * there are, or 0 on failure. To know that, the host waits for the stream. No arrays overlap. */
size_t sum_by_key(wf_device *device, wf_stream stream, const uint64_t *d_keys,
                  const uint64_t *d_values, size_t n, uint64_t *d_run_keys, uint64_t *d_sums,
                  void *d_scratch);

} // namespace wf
