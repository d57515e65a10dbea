/* Dense products by cuBLAS, and the kernel that widens floats for the one in double precision.
 * Owns: a thread, two values per grid stride; nothing is shared.
 * Traffic: 4 B read and 8 B written per value, coalesced; memory bound.
 *
 * mma_alone is one warp, and shows whether a GPU lays out warp_mma's operands as we think. */
#include "backend/dense.h"
#include "cublas.cuh"
#include "mma.cuh"

namespace wf
{
namespace
{

constexpr unsigned block_threads = 256;
constexpr uint32_t tile_rows = 32768;

__global__ void __launch_bounds__(block_threads) widen(const float2 *from, double2 *to, size_t n)
{
    for (size_t i = size_t{blockIdx.x} * block_threads + threadIdx.x; i < n;
         i += size_t{gridDim.x} * block_threads)
        to[i] = {from[i].x, from[i].y};
}

size_t n_scratch(const wf_device *device, wf_matrix a)
{
    return size_t{WF_MIN(a.n_rows, tile_rows)} * a.stride;
}

void add_gram(wf_device *device, wf_stream stream, wf_matrix a, double *scratch, double *gram)
{
    for (uint32_t first = 0; first < a.n_rows; first += tile_rows) {
        const uint32_t n_rows = WF_MIN(a.n_rows - first, tile_rows);
        const size_t n_pairs = size_t{n_rows} * a.stride / 2;
        WF_LAUNCH(device, stream, widen, wf_div_up(n_pairs, block_threads), block_threads,
                  reinterpret_cast<const float2 *>(wf_row(a, first)),
                  reinterpret_cast<double2 *>(scratch), n_pairs);
        cublas_add_gram(device, stream, scratch, n_rows, a.stride, gram);
    }
}

void transform(wf_device *device, wf_stream stream, wf_matrix a, const float *t, float *product)
{
    cublas_dot_rows(device, stream, a.values, a.n_rows, t, a.stride, a.stride, product);
}

__global__ void __launch_bounds__(warp_lanes) mma_alone(const float *a, const float *b, float *c)
{
    const unsigned g = lane_index() / 4, t = lane_index() % 4;
    const auto at = [](unsigned row, unsigned column) { return 8 * row + column; };
    float *upper = c + at(g, 2 * t), *lower = c + at(g + 8, 2 * t);
    float4 sums = {upper[0], upper[1], lower[0], lower[1]};
    warp_mma(sums, {a[at(g, t)], a[at(g + 8, t)], a[at(g, t + 4)], a[at(g + 8, t + 4)]},
             {b[at(t, g)], b[at(t + 4, g)]});
    upper[0] = sums.x;
    upper[1] = sums.y;
    lower[0] = sums.z;
    lower[1] = sums.w;
}

bool multiply_fragments(wf_device *device, wf_stream stream, const float *a, const float *b,
                        float *c)
{
    if (as_cuda(device)->code_version < first_mma_version) return false;
    WF_LAUNCH(device, stream, mma_alone, 1, warp_lanes, a, b, c);
    return true;
}

} // namespace

const wf_dense_kernels cuda_dense = {n_scratch, add_gram, transform, multiply_fragments};

} // namespace wf
