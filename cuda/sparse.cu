/* A sparse matrix times a dense one.
 * Owns: a warp, one row's tile of 128 columns per grid stride; a lane, one quad of it. Nothing is
 *   shared, and the order of every sum is fixed.
 * Traffic: for each entry, 8 B and a row of the dense matrix, coalesced; memory bound. */
#include "sparse.cuh"

#include "device.cuh"

namespace wf
{
namespace
{

constexpr unsigned block_threads = 128;
constexpr unsigned block_warps = block_threads / warp_lanes;

__host__ __device__ uint32_t n_tiles_of(wf_matrix matrix)
{
    return wf_div_up(matrix.stride / 4, warp_lanes);
}

__global__ void __launch_bounds__(block_threads, 4)
    multiply_rows(wf_sparse a, wf_matrix b, wf_matrix product)
{
    const uint32_t n_quads = b.stride / 4, n_tiles = n_tiles_of(b);
    for (size_t task = size_t{blockIdx.x} * block_warps + warp_index();
         task < size_t{a.n_rows} * n_tiles; task += size_t{gridDim.x} * block_warps) {
        const uint32_t row = task / n_tiles, quad = task % n_tiles * warp_lanes + lane_index();
        const float4 sum = row_times_quad(a, row, b, WF_MIN(quad, n_quads - 1));
        if (quad < n_quads) quads_of(product, row)[quad] = sum;
    }
}

void multiply(wf_device *device, wf_stream stream, wf_sparse a, wf_matrix b, wf_matrix product)
{
    WF_LAUNCH(device, stream, multiply_rows,
              wf_div_up(size_t{a.n_rows} * n_tiles_of(b), block_warps), block_threads, a, b,
              product);
}

} // namespace

const wf_sparse_kernels cuda_sparse = {multiply};

} // namespace wf
