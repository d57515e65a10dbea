/* Sub-sampling, and the windows of the words that it keeps.
 * Owns: a block, one segment per grid stride; a thread, four tokens of each step, for one Philox
 *   draw. A prefix sum over the block packs the kept words in order.
 * Traffic: 8 B read per token; 12 B written and 12 B read per kept word. */
#include "word2vec.cuh"

#include "backend/token.h"

namespace wf
{
namespace
{

constexpr unsigned block_threads = 256;
constexpr unsigned step_tokens = 4 * block_threads;

/* Returns the sum over the threads before this one; *total is the sum over all. */
__device__ uint32_t block_prefix_sum(uint32_t value, uint32_t *total)
{
    __shared__ uint32_t of_warps[block_threads / warp_lanes];
    const uint32_t in_warp = warp_prefix_sum(value);
    if (lane_index() == warp_lanes - 1) of_warps[warp_index()] = in_warp;
    __syncthreads();
    uint32_t before = in_warp - value;
    *total = 0;
    for (unsigned warp = 0; warp < block_threads / warp_lanes; warp++) {
        if (warp < warp_index()) before += of_warps[warp];
        *total += of_warps[warp];
    }
    __syncthreads();
    return before;
}

/* Fills the plan's words and their line numbers, and returns how many there are. */
__device__ uint32_t keep_tokens(const wf_w2v_setup &setup, const wf_w2v_plan &plan,
                                const uint32_t *tokens, uint32_t *lines)
{
    /* Kept words and line starts are counted in one sum, in its low and high halves. */
    constexpr uint32_t one_line = 1 << 16;
    uint32_t n_kept = 0, n_lines = 0;
    for (uint32_t step = 0; step < plan.n_tokens; step += step_tokens) {
        const uint32_t first = step + 4 * threadIdx.x;
        const wf_bits bits =
            draw(wf_w2v_draws(&setup, &plan, WF_DRAW_KEEP), plan.position + first / 4, 0);
        uint32_t words[4], counts[4], total;
#pragma unroll
        for (unsigned i = 0; i < 4; i++) {
            const bool exists = first + i < plan.n_tokens;
            const uint32_t token = exists ? tokens[first + i] : 0;
            words[i] = token & WF_TOKEN_WORD;
            counts[i] = (exists && bits.word[i] <= setup.keep_up_to[words[i]]) +
                        (token & WF_TOKEN_STARTS_LINE ? one_line : 0);
        }
        uint32_t sum = block_prefix_sum(counts[0] + counts[1] + counts[2] + counts[3], &total);
#pragma unroll
        for (unsigned i = 0; i < 4; i++) {
            const uint32_t k = n_kept + sum % one_line;
            sum += counts[i];
            if (counts[i] % one_line == 0) continue;
            plan.words[k] = words[i];
            lines[k] = n_lines + sum / one_line;
        }
        n_kept += total % one_line;
        n_lines += total / one_line;
    }
    return n_kept;
}

__device__ void draw_windows(const wf_w2v_setup &setup, const wf_w2v_plan &plan,
                             const uint32_t *lines, uint32_t n_kept)
{
    for (uint32_t first = 4 * threadIdx.x; first < n_kept; first += step_tokens) {
        const wf_bits bits =
            wf_w2v_draws_widths(&setup)
                ? draw(wf_w2v_draws(&setup, &plan, WF_DRAW_WIDTH), plan.position + first / 4, 0)
                : wf_bits{};
#pragma unroll
        for (unsigned i = 0; i < 4; i++)
            if (first + i < n_kept)
                plan.reaches[first + i] =
                    wf_w2v_reach_of(lines, n_kept, first + i, wf_w2v_width(&setup, bits.word[i]));
    }
}

__global__ void __launch_bounds__(block_threads)
    subsample_segments(wf_w2v_setup setup, wf_w2v_plan batch, const uint32_t *tokens)
{
    for (uint32_t i = blockIdx.x; i < wf_w2v_n_segments(&setup, &batch); i += gridDim.x) {
        const wf_w2v_plan plan = wf_w2v_segment(&setup, &batch, i);
        const uint32_t n_kept =
            keep_tokens(setup, plan, tokens + size_t{i} * setup.segment, plan.next);
        __syncthreads();
        draw_windows(setup, plan, plan.next, n_kept);
        if (threadIdx.x == 0) *plan.counts = wf_w2v_counts_of(&setup, n_kept);
    }
}

} // namespace

void w2v_subsample(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
                   const wf_w2v_plan *plan, const uint32_t *tokens)
{
    WF_LAUNCH(device, stream, subsample_segments, wf_w2v_n_segments(setup, plan), block_threads,
              *setup, *plan, tokens);
}

} // namespace wf
