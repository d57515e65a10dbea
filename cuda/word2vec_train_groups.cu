/* A round of the shared and combined methods. A group is a panel: its samples are rows of out, and
 * are copied; its contexts are rows of in, and are the columns.
 *
 * score_groups finds the errors and the samples' changes.
 * Owns: a block, one group per grid stride; a warp, 4 contexts x 8 samples of the errors at a time;
 *   a thread, one quad of the changes to two samples.
 * Traffic: each row read once, in float4s; two rows written per sample.
 *
 * apply_groups finds the contexts' changes from the copies, and adds all to the model, damped.
 * Owns: a block, one group per grid stride; a thread, one quad of two contexts, or of one sample.
 * Traffic: one float4 atomic per quad of each row. */
#include "word2vec_panel.cuh"

namespace wf
{
namespace
{

struct group {
    uint32_t *n_contexts;
    uint32_t *words;   /* Of the contexts. */
    uint32_t *targets; /* For each context, the sample that is its window's target. */
    const wf_w2v_sample *samples;
    uint32_t n_samples;
};

enum { COUNT = N_PANEL_PARTS, TARGETS };

wf_stash_layout lay_out(const wf_w2v_setup &setup, const wf_w2v_model &model)
{
    size_t bytes[WF_MAX_STASH_PARTS] = {};
    size_panel(bytes, wf_w2v_max_contexts(&setup), setup.n_samples, model.in);
    bytes[COUNT] = sizeof(uint32_t);
    bytes[TARGETS] = bytes[PANEL_WORDS];
    return wf_stash_lay_out(bytes);
}

__device__ group open_group(const w2v_round &work, uint32_t slot)
{
    const size_t item = wf_w2v_round_item(work.round, slot);
    return {
        stash_part<uint32_t>(work, slot, COUNT),
        stash_part<uint32_t>(work, slot, PANEL_WORDS),
        stash_part<uint32_t>(work, slot, TARGETS),
        work.plan.samples + item * work.setup.n_samples,
        work.setup.n_samples,
    };
}

struct window {
    wf_w2v_member member;
    wf_w2v_reach reach;
};

/* Lists the contexts, counts every row's load, and returns the number of contexts. */
__device__ uint32_t list_contexts(const w2v_round &work, const group &g, uint32_t item)
{
    __shared__ window windows[WF_W2V_MAX_COMBINE];
    const wf_w2v_plan &plan = work.plan;
    const uint32_t n_windows = plan.starts[item + 1] - plan.starts[item];
    if (threadIdx.x < n_windows) {
        const wf_w2v_member member = plan.members[plan.starts[item] + threadIdx.x];
        windows[threadIdx.x] = {member, plan.reaches[member.position]};
    }
    uint32_t all_times = 0;
    for (uint32_t sample = 0; sample < g.n_samples; sample++)
        all_times += g.samples[sample].times;
    __syncthreads();

    /* Thread s also counts the contexts whose target is sample s. */
    static_assert(score_threads > WF_W2V_MAX_NEGATIVE);
    uint32_t n_contexts = 0, n_own = 0;
    for (uint32_t i = 0; i < n_windows; i++) {
        const window w = windows[i];
        const uint32_t n = wf_w2v_n_contexts(w.reach), target = w.member.sample;
        for (uint32_t c = lane_index(); i % score_warps == warp_index() && c < n; c += warp_lanes) {
            const uint32_t word =
                plan.words[wf_w2v_context_position(w.member.position, w.reach, c)];
            g.words[n_contexts + c] = word;
            g.targets[n_contexts + c] = target;
            add_load(work, in_load(work, word), wf_w2v_context_load(g.samples[target], all_times));
        }
        n_contexts += n;
        n_own += target == threadIdx.x ? n : 0;
    }
    if (threadIdx.x < g.n_samples)
        add_load(work, out_load(work, g.samples[threadIdx.x].word),
                 wf_w2v_sample_load(g.samples[threadIdx.x], n_own, n_contexts));
    if (threadIdx.x == 0) *g.n_contexts = n_contexts;
    return n_contexts;
}

/* Four blocks fill a multiprocessor's registers. */
__global__ void __launch_bounds__(score_threads, 4) score_groups(w2v_round work)
{
    stage_clock clock;
    float loss = 0, n_pairs = 0;
    for (uint32_t slot = blockIdx.x; slot < work.round.n_items; slot += gridDim.x) {
        const group g = open_group(work, slot);
        const uint32_t n_contexts = list_contexts(work, g, wf_w2v_round_item(work.round, slot));
        const panel p = open_panel(work, slot, n_contexts, g.n_samples);
        clock.end(work, WF_W2V_GATHER_IN);
        copy_rows(p, work.model.out, [&](uint32_t sample) { return g.samples[sample].word; });
        __syncthreads();
        clock.end(work, WF_W2V_GATHER_OUT);

        const auto pair_of = [&](uint32_t context, uint32_t sample) -> pairing {
            const bool label = g.targets[context] == sample;
            return {label, static_cast<float>(label ? 1 : g.samples[sample].times)};
        };
        find_errors<8>(work, p, work.model.in, pair_of, &loss, &n_pairs);
        __syncthreads();
        find_changes<2>(p, work.model.in);
        clock.end(work, WF_W2V_PRODUCTS);
    }
    add_to_tally<score_threads>(work.tally, loss, n_pairs);
}

__global__ void __launch_bounds__(apply_threads, 4) apply_groups(w2v_round work)
{
    stage_clock clock;
    for (uint32_t slot = blockIdx.x; slot < work.round.n_items; slot += gridDim.x) {
        const group g = open_group(work, slot);
        const panel p = open_panel(work, slot, *g.n_contexts, g.n_samples);
        apply_columns(p, [&](uint32_t context, uint32_t quad, float4 change) {
            add_change(work, in_load(work, p.words[context]), quad, 1, change);
        });
        clock.end(work, WF_W2V_UPDATE_IN);
        for (uint32_t i = threadIdx.x; i < g.n_samples * p.n_quads; i += apply_threads) {
            const wf_w2v_sample sample = g.samples[i / p.n_quads];
            if (sample.times == 0) break;
            add_change(work, out_load(work, sample.word), i % p.n_quads, 1, p.changes[i]);
        }
        clock.end(work, WF_W2V_UPDATE_OUT);
    }
}

void launch_round(wf_device *device, wf_stream stream, const w2v_round &work)
{
    WF_LAUNCH(device, stream, score_groups, work.round.n_items, score_threads, work);
    WF_LAUNCH(device, stream, apply_groups, work.round.n_items, apply_threads, work);
}

} // namespace

const w2v_method w2v_groups = {lay_out, w2v_train_rounds<launch_round>};

} // namespace wf
