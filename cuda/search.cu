/* The best k of each query's scores, after cuBLAS has found them all.
 * Owns: a block, one query per grid stride; a thread, every 256th row. Each thread holds its best
 *   four rows that are not yet taken, so a hit costs one reduction. A thread looks again, while the
 *   others wait, only once all four have been hits.
 * Traffic: 8 B read per score, coalesced; memory bound. */
#include "cublas.cuh"
#include "warp.cuh"

namespace wf
{
namespace
{

constexpr unsigned block_threads = 256;
constexpr unsigned block_warps = block_threads / warp_lanes;

/* A thread's best rows, best first. Every index is a constant, so they stay in registers. */
struct shortlist {
    static constexpr unsigned length = 4;
    wf_hit hits[length] = {wf_no_hit(), wf_no_hit(), wf_no_hit(), wf_no_hit()};

    /* Rows come in rising order, so a tie is lost, and cosines alone decide. */
    __device__ bool admits(wf_hit hit) const
    {
        return hit.cosine > hits[length - 1].cosine;
    }

    __device__ void insert(wf_hit hit)
    {
#pragma unroll
        for (unsigned i = length - 1; i > 0; i--)
            if (hit.cosine > hits[i].cosine)
                hits[i] = hit.cosine > hits[i - 1].cosine ? hits[i - 1] : hit;
        if (hit.cosine > hits[0].cosine) hits[0] = hit;
    }

    __device__ void drop_best()
    {
#pragma unroll
        for (unsigned i = 1; i < length; i++)
            hits[i - 1] = hits[i];
        hits[length - 1] = wf_no_hit();
    }
};

/* This thread's best rows that are worse than a hit. Scores are loaded ahead of the comparisons,
 * whose branches would otherwise leave only one in flight. */
__device__ shortlist best_after(const wf_search &search, uint32_t query, wf_hit taken)
{
    constexpr unsigned in_flight = 8;
    const float *dots = search.scratch + size_t{query} * search.n_rows;
    const wf_excluded excluded = wf_excluded_from(&search, query);
    shortlist best;
    for (size_t first = threadIdx.x; first < search.n_rows; first += in_flight * block_threads) {
        const uint32_t n_left = search.n_rows - first;
        wf_hit hits[in_flight];
#pragma unroll
        for (unsigned i = 0; i < in_flight; i++) {
            const unsigned ahead = i * block_threads;
            const float dot = ahead < n_left ? dots[first + ahead] : -INFINITY;
            const float scale = ahead < n_left ? search.inverse_norms[first + ahead] : 1;
            hits[i] = {static_cast<uint32_t>(first + ahead), dot * scale};
        }
#pragma unroll
        for (const wf_hit hit : hits)
            if (best.admits(hit) && wf_hit_is_better(taken, hit) &&
                !wf_is_excluded(excluded, hit.row))
                best.insert(hit);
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
        shortlist own = best_after(search, query, {0, 2.0f});
        for (uint32_t i = 0, n_own = 0; i < search.k; i++) {
            const wf_hit best = block_best(own.hits[0]);
            if (threadIdx.x == 0) search.hits[size_t{query} * search.k + i] = best;
            if (best.row != own.hits[0].row) continue;
            own.drop_best();
            if (++n_own % shortlist::length == 0 && i + 1 < search.k)
                own = best_after(search, query, best);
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
