/* Bandwidth, arithmetic, and contention on one cell.
 * Owns: a thread, one quad, addition or turn of 256 FMAs per grid stride.
 * Traffic: copying, 16 B read and written per quad, coalesced; adding, one address. */
#include "backend/probe.h"
#include "device.cuh"

namespace wf
{
namespace
{

constexpr unsigned block_threads = 256;

__global__ void __launch_bounds__(block_threads)
    copy_quads(float4 *to, const float4 *from, size_t n)
{
    for (size_t i = size_t{blockIdx.x} * block_threads + threadIdx.x; i < n;
         i += size_t{gridDim.x} * block_threads)
        to[i] = from[i];
}

template <typename T>
__global__ void __launch_bounds__(block_threads) add_to_cell(void *cell, bool is_atomic, uint32_t n)
{
    volatile T *racing = static_cast<T *>(cell);
    for (uint32_t i = blockIdx.x * block_threads + threadIdx.x; i < n;
         i += gridDim.x * block_threads) {
        if (is_atomic)
            atomicAdd(static_cast<T *>(cell), T{1});
        else
            *racing = *racing + 1;
    }
}

constexpr unsigned n_chains = 8, steps_at_once = 32;

__global__ void __launch_bounds__(block_threads) run_chains(float *cell, size_t n_turns)
{
    float chains[n_chains], total = 0;
#pragma unroll
    for (unsigned i = 0; i < n_chains; i++)
        chains[i] = static_cast<float>(i + 2);
    for (size_t turn = size_t{blockIdx.x} * block_threads + threadIdx.x; turn < n_turns;
         turn += size_t{gridDim.x} * block_threads) {
#pragma unroll
        for (unsigned i = 0; i < steps_at_once * n_chains; i++)
            chains[i % n_chains] = chains[i % n_chains] * 0.5f + 0.5f;
    }
#pragma unroll
    for (const float chain : chains)
        total += chain;
    if (threadIdx.x == 0) atomicAdd(cell, total);
}

void multiply_add(wf_device *device, wf_stream stream, float *cell, uint64_t n)
{
    const size_t n_turns = n / n_chains / steps_at_once;
    WF_LAUNCH(device, stream, run_chains, wf_div_up(n_turns, block_threads), block_threads, cell,
              n_turns);
}

void copy(wf_device *device, wf_stream stream, float *to, const float *from, size_t n_floats)
{
    WF_LAUNCH(device, stream, copy_quads, wf_div_up(n_floats / 4, block_threads), block_threads,
              reinterpret_cast<float4 *>(to), reinterpret_cast<const float4 *>(from), n_floats / 4);
}

void add_ones(wf_device *device, wf_stream stream, void *cell, wf_cell_type type, bool is_atomic,
              uint32_t n)
{
    const auto kernel = type == WF_CELL_INT     ? add_to_cell<int>
                        : type == WF_CELL_FLOAT ? add_to_cell<float>
                                                : add_to_cell<double>;
    WF_LAUNCH(device, stream, kernel, wf_div_up(n, block_threads), block_threads, cell, is_atomic,
              n);
}

} // namespace

const wf_probe_kernels cuda_probe = {copy, add_ones, multiply_add};

} // namespace wf
