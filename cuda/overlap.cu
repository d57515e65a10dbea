/* Merging changes by the overlap rule. backend/sparse.h states it.
 *
 * subtract_rows subtracts two matrices, and measures each row of the difference.
 * Owns: a warp, one row per grid stride; a lane, one quad at a time.
 * Traffic: 48 B per quad, coalesced; memory bound.
 *
 * merge_rows adds to each row the changes that a sparse row lists.
 * Owns: a warp, one row per grid stride; a lane, one quad of a tile of 128 columns.
 * Traffic: for each entry, 8 B and a row of the changes, read twice if it has over 128 values. */
#include "overlap.cuh"

#include "device.cuh"
#include "sparse.cuh"

namespace wf
{
namespace
{

constexpr unsigned block_threads = 128, block_warps = block_threads / warp_lanes;

__global__ void __launch_bounds__(block_threads)
    subtract_rows(wf_matrix now, wf_matrix before, float *squares)
{
    for (size_t row = blockIdx.x * block_warps + warp_index(); row < now.n_rows;
         row += gridDim.x * block_warps) {
        float square = 0;
        for (uint32_t quad = lane_index(); quad < row_quads(now); quad += warp_lanes) {
            float4 *own = quads_of(before, row) + quad;
            const float4 change = *own = add_scaled(quads_of(now, row)[quad], -1, *own);
            square = add_dot(square, change, change);
        }
        square = warp_sum(square);
        if (lane_index() == 0) squares[row] = square;
    }
}

/* The sum is needed whole before any of it is added, and only its last tile is kept. */
__device__ void merge_row(wf_sparse a, uint32_t row, wf_matrix changes, float squares, float4 *to)
{
    const uint32_t n_quads = row_quads(changes), last = (n_quads - 1) / warp_lanes * warp_lanes;
    const auto tile_at = [&](uint32_t left) {
        return row_times_quad(a, row, changes, WF_MIN(left + lane_index(), n_quads - 1));
    };
    float4 sum;
    float square = 0;
    for (uint32_t left = 0; left <= last; left += warp_lanes) {
        sum = tile_at(left);
        if (left + lane_index() < n_quads) square = add_dot(square, sum, sum);
    }
    const float scale = wf_overlap_scale(squares, warp_sum(square));
    for (uint32_t left = last;; sum = tile_at(left -= warp_lanes)) {
        const uint32_t quad = left + lane_index();
        if (quad < n_quads) to[quad] = add_scaled(to[quad], scale, sum);
        if (left == 0) return;
    }
}

__global__ void __launch_bounds__(block_threads, 5)
    merge_rows(wf_sparse a, wf_matrix changes, const float *squares, wf_matrix rows)
{
    for (size_t row = blockIdx.x * block_warps + warp_index(); row < a.n_rows;
         row += gridDim.x * block_warps) {
        float sum = 0;
        for (uint64_t at = a.starts[row] + lane_index(); at < a.starts[row + 1]; at += warp_lanes)
            sum += squares[a.columns[at]];
        sum = warp_sum(sum);
        if (sum > 0) merge_row(a, row, changes, sum, quads_of(rows, row));
    }
}

} // namespace

void take_changes(wf_device *device, wf_stream stream, wf_matrix now, wf_matrix before,
                  float *squares)
{
    WF_LAUNCH(device, stream, subtract_rows, wf_div_up(now.n_rows, block_warps), block_threads, now,
              before, squares);
}

void merge_changes(wf_device *device, wf_stream stream, wf_sparse a, wf_matrix changes,
                   const float *squares, wf_matrix rows)
{
    WF_LAUNCH(device, stream, merge_rows, wf_div_up(a.n_rows, block_warps), block_threads, a,
              changes, squares, rows);
}

} // namespace wf
