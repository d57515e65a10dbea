/* The Wang-hash initialiser.
 * Owns: a thread, one quad per grid stride; nothing is shared.
 * Traffic: 16 B written per quad, coalesced; memory bound. */
#include "device.cuh"
#include "warp.cuh"

namespace wf
{
namespace
{

constexpr unsigned block_threads = 256;

__global__ void __launch_bounds__(block_threads)
    init_matrix(wf_matrix matrix, uint64_t seed, float scale)
{
    const uint32_t n_quads = matrix.stride / 4;
    const size_t step = size_t{gridDim.x} * block_threads;
    for (size_t i = size_t{blockIdx.x} * block_threads + threadIdx.x;
         i < size_t{matrix.n_rows} * n_quads; i += step) {
        const uint32_t row = i / n_quads, column = 4 * (i % n_quads);
        quads_of(matrix, 0)[i] = {wf_initial_value(matrix, row, column, seed, scale),
                                  wf_initial_value(matrix, row, column + 1, seed, scale),
                                  wf_initial_value(matrix, row, column + 2, seed, scale),
                                  wf_initial_value(matrix, row, column + 3, seed, scale)};
    }
}

void init(wf_device *device, wf_stream stream, wf_matrix matrix, uint64_t seed, float scale)
{
    const size_t n_quads = size_t{matrix.n_rows} * (matrix.stride / 4);
    WF_LAUNCH(device, stream, init_matrix, wf_div_up(n_quads, block_threads), block_threads, matrix,
              seed, scale);
}

} // namespace

void read_code_version(cuda_device *gpu)
{
    cudaFuncAttributes attributes = {};
    WF_CUDA(gpu, cudaFuncGetAttributes(&attributes, reinterpret_cast<const void *>(init_matrix)));
    gpu->code_version = attributes.ptxVersion;
}

const wf_matrix_kernels cuda_matrix = {init};

} // namespace wf
