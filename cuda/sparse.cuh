/* One sparse row times one tile of a dense matrix, by a warp. */
#pragma once

#include "backend/sparse.h"
#include "core/size.h"
#include "warp.cuh"

namespace wf
{

/* The entries from first up to end, times one quad of b for each lane. The lanes load 32 entries
 * together and broadcast them, so nothing is reduced, and eight rows of b are in flight at once. */
__device__ inline float4 run_times_quad(wf_sparse a, uint64_t first, uint64_t end, wf_matrix b,
                                        uint32_t quad)
{
    constexpr unsigned in_flight = 8;
    float4 sum = {};
    for (; first < end; first += warp_lanes) {
        const unsigned n = WF_MIN(end - first, warp_lanes);
        const uint64_t own = first + WF_MIN(lane_index(), n - 1);
        const uint32_t column = a.columns[own];
        const float value = lane_index() >= n ? 0 : a.values ? a.values[own] : 1;
        for (unsigned done = 0; done < n; done += in_flight) {
            float4 rows[in_flight];
#pragma unroll
            for (unsigned i = 0; i < in_flight; i++)
                rows[i] = quads_of(b, __shfl_sync(all_lanes, column, done + i))[quad];
#pragma unroll
            for (unsigned i = 0; i < in_flight; i++)
                sum = add_scaled(sum, __shfl_sync(all_lanes, value, done + i), rows[i]);
        }
    }
    return sum;
}

__device__ inline float4 row_times_quad(wf_sparse a, uint32_t row, wf_matrix b, uint32_t quad)
{
    float4 sum = {};
    const uint64_t end = a.starts[row + 1];
    for (uint64_t first = a.starts[row]; first < end; first += WF_SPARSE_RUN)
        sum = add_scaled(sum, 1,
                         run_times_quad(a, first, WF_MIN(first + WF_SPARSE_RUN, end), b, quad));
    return sum;
}

} // namespace wf
