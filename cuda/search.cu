/* The best k of each query's scores, after cuBLAS has found them all.
 * Owns: a block, one query per grid stride; a thread, every 256th row. Each thread holds its best
 *   row that is not yet taken, so a hit costs one reduction, and only its thread looks again.
 * Traffic: 8 B read per score, coalesced; memory bound. */
#include "cublas.cuh"
#include "warp.cuh"

namespace wf
{
namespace
{

constexpr unsigned block_threads = 256;
constexpr unsigned block_warps = block_threads / warp_lanes;

/* This thread's best row that is worse than a hit. Scores are loaded ahead of the comparisons,
 * whose branches would otherwise leave only one in flight. */
__device__ wf_hit best_after(const wf_search &search, uint32_t query, wf_hit taken)
{
    constexpr unsigned in_flight = 8;
    const float *dots = search.scratch + size_t{query} * search.n_rows;
    wf_hit best = wf_no_hit();
    for (uint32_t first = threadIdx.x; first < search.n_rows; first += in_flight * block_threads) {
        wf_hit hits[in_flight];
#pragma unroll
        for (unsigned i = 0; i < in_flight; i++) {
            const uint32_t wanted = first + i * block_threads;
            const uint32_t row = wanted < search.n_rows ? wanted : first; /* Twice does no harm. */
            hits[i] = {row, dots[row] * search.inverse_norms[row]};
        }
#pragma unroll
        for (const wf_hit hit : hits)
            if (wf_hit_is_better(hit, best) && wf_hit_is_better(taken, hit) &&
                !wf_is_excluded(&search, query, hit.row))
                best = hit;
    }
    return best;
}

/* Every thread gets the best. */
__device__ wf_hit block_best(wf_hit hit)
{
    __shared__ wf_hit of_warps[block_warps];
    for (unsigned distance = warp_lanes / 2; distance > 0; distance /= 2) {
        const wf_hit other = {__shfl_xor_sync(all_lanes, hit.row, distance),
                              __shfl_xor_sync(all_lanes, hit.cosine, distance)};
        if (wf_hit_is_better(other, hit)) hit = other;
    }
    if (lane_index() == 0) of_warps[warp_index()] = hit;
    __syncthreads();
    for (const wf_hit other : of_warps)
        if (wf_hit_is_better(other, hit)) hit = other;
    __syncthreads();
    return hit;
}

__global__ void __launch_bounds__(block_threads) pick_hits(wf_search search)
{
    for (uint32_t query = blockIdx.x; query < search.n_queries; query += gridDim.x) {
        wf_hit own = best_after(search, query, {0, 2.0f});
        for (uint32_t i = 0; i < search.k; i++) {
            const wf_hit best = block_best(own);
            if (threadIdx.x == 0) search.hits[size_t{query} * search.k + i] = best;
            if (best.row == own.row && i + 1 < search.k) own = best_after(search, query, best);
        }
    }
}

size_t n_scratch(const wf_device *device, uint32_t n_queries, uint32_t n_rows)
{
    return size_t{n_queries} * n_rows;
}

void search_all(wf_device *device, wf_stream stream, const wf_search *search)
{
    cublas_dot_rows(device, stream, search->queries, search->n_queries, search->rows,
                    search->n_rows, search->dim, search->scratch);
    WF_LAUNCH(device, stream, pick_hits, search->n_queries, block_threads, *search);
}

} // namespace

const wf_search_kernels cuda_search = {n_scratch, search_all};

} // namespace wf
