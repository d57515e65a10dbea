/* Random walks. backend/walks.h states the rules.
 *
 * take_walks
 * Owns: a thread, one walk per grid stride.
 * Traffic: for each try, two or three scattered sectors, and a bisection if the bias is in doubt.
 * It is bound by their latency, which only more walks in flight can hide. */
#include "walks.cuh"

#include "device.cuh"
#include "warp.cuh"

namespace wf
{
namespace
{

constexpr unsigned block_threads = 128;

__device__ uint64_t choose_arc(const wf_walks &w, wf_walker walker, uint32_t step)
{
    for (uint32_t n_tries = 0;; n_tries++) {
        const wf_bits bits = draw(wf_step_draws(&w, step), walker.number, n_tries);
        if (n_tries == WF_MAX_TRIES) return wf_choose_among_all(&w, walker, bits);
        const uint64_t at = wf_propose(&w, walker.node, bits);
        const uint32_t before = walker.before, next = wf_high(w.arcs[at]);
        const float hurdle = wf_hurdle(bits);
        const bool is_near =
            wf_needs_search(&w, before, next, hurdle) && wf_has_arc(&w, next, before);
        if (wf_accepts(&w, before, next, hurdle, is_near)) return at;
    }
}

__global__ void __launch_bounds__(block_threads, 8) take_walks(wf_walks w)
{
    for (uint32_t i = blockIdx.x * block_threads + threadIdx.x; i < w.count;
         i += gridDim.x * block_threads) {
        wf_walker walker = wf_start_walk(&w, i);
        for (uint32_t step = 1; step < w.length && wf_n_ways(&w, walker.node); step++)
            wf_take_arc(&w, &walker, choose_arc(w, walker, step));
        w.sizes[i] = walker.size;
    }
}

} // namespace

void walk(wf_device *device, wf_stream stream, const wf_walks *walks)
{
    WF_LAUNCH(device, stream, take_walks, wf_div_up(walks->count, block_threads), block_threads,
              *walks);
}

} // namespace wf
