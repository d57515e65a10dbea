/* Bandwidth, arithmetic, atomics, and the cost of a launch.
 * Owns: a thread, one quad, addition or turn of 256 FMAs per grid stride.
 * Traffic: copying, 16 B read and written per quad, coalesced; adding to a cell, one address;
 * adding to rows, one float4 atomic per quad, coalesced within a row, as word2vec does. */
#include "backend/probe.h"
#include "device.cuh"
#include "warp.cuh"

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

__global__ void __launch_bounds__(block_threads) add_to_quads(wf_matrix matrix, uint32_t n_draws)
{
    const uint32_t n_quads = row_quads(matrix);
    for (uint32_t i = blockIdx.x * block_threads + threadIdx.x; i < n_draws * n_quads;
         i += gridDim.x * block_threads)
        atomic_add_scaled(quads_of(matrix, wf_scattered_row(matrix, i / n_quads)) + i % n_quads, 1,
                          {1, 1, 1, 1});
}

void add_to_rows(wf_device *device, wf_stream stream, wf_matrix matrix, uint32_t n_draws)
{
    WF_LAUNCH(device, stream, add_to_quads,
              wf_div_up(size_t{n_draws} * row_quads(matrix), block_threads), block_threads, matrix,
              n_draws);
}

/* The addition is plain, so launches that overlap further than they may lose some. */
__global__ void __launch_bounds__(block_threads) count_launch(void *count)
{
    await_last_launch();
    if (blockIdx.x == 0 && threadIdx.x == 0) ++*static_cast<uint32_t *>(count);
}

/* As many as a round of word2vec has tiles, on an H100. */
unsigned n_idle_blocks(wf_device *device)
{
    return 4 * as_cuda(device)->n_multiprocessors;
}

/* NULL on failure. */
cudaGraphExec_t chain_launches(wf_device *device, void *count, uint32_t n_launches)
{
    cudaGraph_t graph;
    if (!WF_CUDA(device, cudaGraphCreate(&graph, 0))) return nullptr;
    void *arguments[] = {&count};
    const cudaKernelNodeParams kernel = {reinterpret_cast<void *>(count_launch),
                                         n_idle_blocks(device), block_threads, 0, arguments};
    cudaGraphNode_t node = nullptr;
    for (uint32_t i = 0; i < n_launches && device->failure.status == WF_OK; i++) {
        cudaGraphNode_t before = node;
        WF_CUDA(device, cudaGraphAddKernelNode(&node, graph, before ? &before : nullptr,
                                               before ? 1 : 0, &kernel));
    }
    cudaGraphExec_t chain = nullptr;
    if (device->failure.status == WF_OK)
        WF_CUDA(device, cudaGraphInstantiateWithFlags(&chain, graph, 0));
    WF_CUDA(device, cudaGraphDestroy(graph));
    return chain;
}

void run_as_graph(wf_device *device, wf_stream stream, const wf_empty_rounds *rounds)
{
    cudaGraphExec_t chain = chain_launches(device, rounds->count, 2 * rounds->n_rounds);
    if (!chain) return;
    WF_CUDA(device, cudaGraphUpload(chain, as_cuda(device)->streams[stream]));
    device->runtime->record(device, stream, rounds->began);
    WF_CUDA(device, cudaGraphLaunch(chain, as_cuda(device)->streams[stream]));
    device->runtime->record(device, stream, rounds->ended);
    WF_CUDA(device, cudaGraphExecDestroy(chain)); /* CUDA lets it finish first. */
}

void run_empty_rounds(wf_device *device, wf_stream stream, const wf_empty_rounds *rounds)
{
    if (rounds->launching == WF_LAUNCH_AS_GRAPH) return run_as_graph(device, stream, rounds);
    const block_shape block = block_threads;
    device->runtime->record(device, stream, rounds->began);
    for (uint32_t i = 0; i < 2 * rounds->n_rounds; i++)
        WF_LAUNCH(device, stream, count_launch, n_idle_blocks(device),
                  rounds->launching == WF_LAUNCH_OVERLAPPED ? block.early() : block, rounds->count);
    device->runtime->record(device, stream, rounds->ended);
}

} // namespace

const wf_probe_kernels cuda_probe = {copy, add_ones, multiply_add, add_to_rows, run_empty_rounds};

} // namespace wf
