/* A sparse matrix times a dense one.
 * Owns: a lane, one quad of a tile of 128 columns. A short row gets a warp. A long one, such as a
 *   hub's, would keep that warp at work long after the others, so it gets a block, whose warps sum
 *   a run each. Either way the runs are added in their order, and the bits are the same.
 * Traffic: for each entry, 8 B and a row of the dense matrix, coalesced; memory bound. */
#include "sparse.cuh"

#include "device.cuh"
#include "overlap.cuh"
#include "transpose.cuh"

namespace wf
{
namespace
{

constexpr unsigned short_threads = 128, short_warps = short_threads / warp_lanes;
constexpr unsigned long_threads = 512, long_warps = long_threads / warp_lanes;

/* It has runs for over half of a block's warps. */
__device__ bool is_long(wf_sparse a, size_t row)
{
    return a.starts[row + 1] - a.starts[row] > long_warps / 2 * WF_SPARSE_RUN;
}

/* A tile at a time. Lanes past the last quad repeat it, because the shuffles need them all. */
template <auto times_quad>
__device__ void multiply_row(wf_sparse a, uint32_t row, wf_matrix b, wf_matrix product,
                             bool gets_sum)
{
    const uint32_t n_quads = b.stride / 4;
    for (uint32_t left = 0; left < n_quads; left += warp_lanes) {
        const uint32_t quad = left + lane_index();
        const float4 sum = times_quad(a, row, b, WF_MIN(quad, n_quads - 1));
        if (gets_sum && quad < n_quads) quads_of(product, row)[quad] = sum;
    }
}

__global__ void __launch_bounds__(short_threads, 6)
    multiply_short_rows(wf_sparse a, wf_matrix b, wf_matrix product)
{
    for (size_t row = blockIdx.x * short_warps + warp_index(); row < a.n_rows;
         row += gridDim.x * short_warps)
        if (!is_long(a, row)) multiply_row<row_times_quad>(a, row, b, product, true);
}

/* As row_times_quad, by the whole block. Its first warp gets the sum. */
__device__ float4 long_row_times_quad(wf_sparse a, uint32_t row, wf_matrix b, uint32_t quad)
{
    __shared__ float4 of_runs[long_warps][warp_lanes];
    float4 sum = {};
    const uint64_t end = a.starts[row + 1];
    for (uint64_t first = a.starts[row]; first < end; first += long_warps * WF_SPARSE_RUN) {
        const uint64_t own = first + warp_index() * WF_SPARSE_RUN;
        of_runs[warp_index()][lane_index()] =
            run_times_quad(a, own, WF_MIN(own + WF_SPARSE_RUN, end), b, quad);
        __syncthreads();
        for (unsigned run = 0; warp_index() == 0 && run < long_warps; run++)
            sum = add_scaled(sum, 1, of_runs[run][lane_index()]);
        __syncthreads();
    }
    return sum;
}

/* Hubs lie side by side, so rows are dealt round the blocks. Each looks at 32 at once. */
__global__ void __launch_bounds__(long_threads, 1)
    multiply_long_rows(wf_sparse a, wf_matrix b, wf_matrix product)
{
    for (size_t first = blockIdx.x; first < a.n_rows; first += gridDim.x * warp_lanes) {
        const size_t own = first + lane_index() * gridDim.x;
        for (unsigned found = __ballot_sync(all_lanes, own < a.n_rows && is_long(a, own)); found;
             found &= found - 1) {
            const uint32_t row = first + (__ffs(static_cast<int>(found)) - 1) * gridDim.x;
            multiply_row<long_row_times_quad>(a, row, b, product, warp_index() == 0);
        }
    }
}

void multiply(wf_device *device, wf_stream stream, wf_sparse a, wf_matrix b, wf_matrix product)
{
    WF_LAUNCH(device, stream, multiply_short_rows, wf_div_up(a.n_rows, short_warps), short_threads,
              a, b, product);
    WF_LAUNCH(device, stream, multiply_long_rows, a.n_rows, long_threads, a, b, product);
}

} // namespace

const wf_sparse_kernels cuda_sparse = {multiply, transpose_bytes, transpose, take_changes,
                                       merge_changes};

} // namespace wf
