/* The inverse index, the negatives and the groups (Rengasamy et al. 2017).
 *
 * combine_windows
 * Owns: a block of one warp, one segment per grid stride; a lane, every 32nd sample of a group.
 *   Each group depends on the one before, so a segment is serial, and the speed comes from planning
 *   many segments at once while the batch before them trains.
 * Traffic: about five dependent loads per group; latency bound.
 *
 * share_negatives, for groups of one window, which depend on nothing
 * Owns: a block of one warp, one window per grid stride. */
#include "word2vec.cuh"

namespace wf
{
namespace
{

constexpr unsigned max_samples = WF_W2V_MAX_NEGATIVE + 1;

/* Writes a group's samples, and returns how many are in use. Every lane may then read them. */
__device__ uint32_t draw_samples(const wf_w2v_setup &setup, const wf_w2v_plan &plan, uint32_t group,
                                 uint32_t target)
{
    __shared__ uint32_t drawn[max_samples];
    wf_w2v_sample *samples = plan.samples + size_t{group} * setup.n_samples;
    for (uint32_t i = lane_index(); i < setup.n_samples; i += warp_lanes)
        drawn[i] = i == 0 ? target : draw_negative(setup, plan, group, i - 1);
    __syncwarp();

    uint32_t n_used = 0;
    for (uint32_t base = 0; base < setup.n_samples; base += warp_lanes) {
        const uint32_t i = base + lane_index();
        bool is_first = i < setup.n_samples;
        const uint32_t word = is_first ? drawn[i] : 0;
        uint32_t times = 0;
        for (uint32_t other = 0; other < setup.n_samples; other++) {
            times += drawn[other] == word;
            is_first &= other >= i || drawn[other] != word;
        }
        const unsigned firsts = __ballot_sync(all_lanes, is_first);
        if (is_first) samples[n_used + rank_in(firsts)] = {word, i == 0 ? 1 : times};
        n_used += __popc(firsts);
    }
    for (uint32_t i = n_used + lane_index(); i < setup.n_samples; i += warp_lanes)
        samples[i] = {target, 0};
    __syncwarp();
    return n_used;
}

/* Links the chains from the back, 32 positions at a time. */
__device__ void build_index(const wf_w2v_plan &plan, uint32_t n_kept)
{
    for (uint32_t end = wf_round_up(n_kept, warp_lanes); end > 0; end -= warp_lanes) {
        const uint32_t k = end - warp_lanes + lane_index();
        const uint32_t word = k < n_kept ? plan.words[k] : WF_W2V_NOWHERE;
        const unsigned same = __match_any_sync(all_lanes, word), later = same >> lane_index() >> 1;
        if (k < n_kept)
            plan.next[k] = later ? k + __ffs(static_cast<int>(later)) : plan.first[word];
        __syncwarp();
        if (k < n_kept && rank_in(same) == 0) plan.first[word] = k;
        __syncwarp();
    }
}

/* The first position from a start on that is in no group. There must be one. */
__device__ uint32_t find_lead(const wf_w2v_plan &plan, uint32_t start, uint32_t n_kept)
{
    for (;; start += warp_lanes) {
        const uint32_t k = start + lane_index();
        const unsigned open =
            __ballot_sync(all_lanes, k < n_kept && plan.next[k] != WF_W2V_CLAIMED);
        if (open) return start + __ffs(static_cast<int>(open)) - 1;
    }
}

/* One turn: each of the first n_samples samples claims its word's earliest open position, in order,
 * while there is room. Returns the new end of the members. */
__device__ uint32_t claim_turn(const wf_w2v_plan &plan, const wf_w2v_sample *samples,
                               uint32_t n_samples, uint32_t end, uint32_t limit)
{
    for (uint32_t base = 0; base < n_samples; base += warp_lanes) {
        const uint32_t sample = base + lane_index();
        uint32_t *first = sample < n_samples ? &plan.first[samples[sample].word] : nullptr;
        const uint32_t position = first ? *first : WF_W2V_NOWHERE;
        const unsigned claimers = __ballot_sync(all_lanes, position != WF_W2V_NOWHERE);
        const uint32_t member = end + rank_in(claimers);
        if (position != WF_W2V_NOWHERE && member < limit) {
            *first = plan.next[position];
            plan.next[position] = WF_W2V_CLAIMED;
            plan.members[member] = {position, sample};
        }
        end = WF_MIN(end + __popc(claimers), limit);
    }
    return end;
}

__global__ void __launch_bounds__(warp_lanes) combine_windows(wf_w2v_setup setup, wf_w2v_plan batch)
{
    for (uint32_t i = blockIdx.x; i < wf_w2v_n_segments(&setup, &batch); i += gridDim.x) {
        const wf_w2v_plan plan = wf_w2v_segment(&setup, &batch, i);
        const uint32_t n_kept = plan.counts->n_kept;
        build_index(plan, n_kept);

        uint32_t group = 0;
        for (uint32_t lead = 0, end = 0; end < n_kept; group++) {
            lead = find_lead(plan, lead, n_kept);
            const uint32_t n_used = draw_samples(setup, plan, group, plan.words[lead]);
            const wf_w2v_sample *samples = plan.samples + size_t{group} * setup.n_samples;
            const uint32_t limit = end + setup.combine;

            uint32_t before = end;
            end = claim_turn(plan, samples, 1, end, limit);
            while (before < end && end < limit) {
                before = end;
                end = claim_turn(plan, samples, n_used, end, limit);
            }
            if (lane_index() == 0) plan.starts[group + 1] = end;
            __syncwarp();
        }
        if (lane_index() == 0) {
            plan.starts[0] = 0;
            plan.counts->n_items = group;
        }
    }
}

__global__ void __launch_bounds__(warp_lanes) share_negatives(wf_w2v_setup setup, wf_w2v_plan batch)
{
    for (uint32_t i = 0; i < wf_w2v_n_segments(&setup, &batch); i++) {
        const wf_w2v_plan plan = wf_w2v_segment(&setup, &batch, i);
        if (blockIdx.x == 0 && lane_index() == 0) plan.starts[0] = 0;
        for (uint32_t k = blockIdx.x; k < plan.counts->n_kept; k += gridDim.x) {
            draw_samples(setup, plan, k, plan.words[k]);
            if (lane_index() != 0) continue;
            plan.starts[k + 1] = k + 1;
            plan.members[k] = {k, 0};
        }
    }
}

} // namespace

void w2v_group(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
               const wf_w2v_plan *plan)
{
    if (setup->combine > 1)
        WF_LAUNCH(device, stream, combine_windows, wf_w2v_n_segments(setup, plan), warp_lanes,
                  *setup, *plan);
    else
        WF_LAUNCH(device, stream, share_negatives, setup->segment, warp_lanes, *setup, *plan);
}

} // namespace wf
