/* A round of the shared and combined methods. With I the context rows of a group and O its samples:
 *
 *   E = rate x weight x (label - sigmoid(O I^T))     out += E I     in += E^T O
 *
 * score_groups finds E and E I, and copies O.
 * Owns: a block, one group per grid stride. For E, a warp takes 4 contexts x 8 samples, its lanes
 *   across the dimensions, and sums all 32 dot products at once, so that each lane judges one. For
 *   E I, a thread owns one quad of one sample. Rows are read a second time from L1, not staged in
 *   shared memory, so no dimension, window or group is too large.
 * Traffic: each row read once, in float4s; two rows written per sample.
 *
 * apply_groups finds E^T O from the copies, and adds the damped changes to the model.
 * Owns: a block, one group per grid stride; a thread, one quad of one row at a time.
 * Traffic: one float4 atomic per quad of each row. */
#include "word2vec.cuh"

namespace wf
{
namespace
{

constexpr unsigned score_threads = 128, apply_threads = 256;
constexpr unsigned score_warps = score_threads / warp_lanes;
constexpr unsigned tile_contexts = 4, tile_samples = 8;

struct group {
    uint32_t *n_contexts;
    uint32_t *words;   /* Of the contexts. */
    uint32_t *targets; /* For each context, the sample that is its window's target. */
    float *errors;     /* E, a context to a row. */
    float4 *copies;    /* O */
    float4 *changes;   /* E I */

    const wf_w2v_sample *samples;
    uint32_t n_samples;
    uint32_t n_quads;
};

enum { COUNT, WORDS, TARGETS, ERRORS, COPIES, CHANGES };

wf_stash_layout lay_out(const wf_w2v_setup &setup, const wf_w2v_model &model)
{
    const size_t n_contexts = wf_w2v_max_contexts(&setup);
    size_t bytes[WF_MAX_STASH_PARTS] = {};
    bytes[COUNT] = sizeof(uint32_t);
    bytes[WORDS] = bytes[TARGETS] = n_contexts * sizeof(uint32_t);
    bytes[ERRORS] = n_contexts * setup.n_samples * sizeof(float);
    bytes[COPIES] = bytes[CHANGES] = sizeof(float4) * setup.n_samples * row_quads(model.in);
    return wf_stash_lay_out(bytes);
}

__device__ group open_group(const w2v_round &work, uint32_t slot)
{
    const size_t item = wf_w2v_round_item(work.round, slot);
    return {
        stash_part<uint32_t>(work, slot, COUNT),
        stash_part<uint32_t>(work, slot, WORDS),
        stash_part<uint32_t>(work, slot, TARGETS),
        stash_part<float>(work, slot, ERRORS),
        stash_part<float4>(work, slot, COPIES),
        stash_part<float4>(work, slot, CHANGES),
        work.plan.samples + item * work.setup.n_samples,
        work.setup.n_samples,
        row_quads(work.model.in),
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

/* Lane 8c + s gets the dot product of context c of the tile with its sample s. Past the last
 * context or sample, a tile repeats it. */
__device__ float dot_tile(const wf_w2v_model &model, const group &g, uint32_t n_contexts,
                          uint32_t first_context, uint32_t first_sample)
{
    float dots[tile_contexts * tile_samples] = {};
    for (uint32_t quad = lane_index(); quad < g.n_quads; quad += warp_lanes) {
        float4 contexts[tile_contexts];
#pragma unroll
        for (unsigned c = 0; c < tile_contexts; c++)
            contexts[c] =
                quads_of(model.in, g.words[WF_MIN(first_context + c, n_contexts - 1)])[quad];
#pragma unroll
        for (unsigned s = 0; s < tile_samples; s++) {
            const float4 sample =
                g.copies[WF_MIN(first_sample + s, g.n_samples - 1) * g.n_quads + quad];
#pragma unroll
            for (unsigned c = 0; c < tile_contexts; c++)
                dots[c * tile_samples + s] =
                    add_dot(dots[c * tile_samples + s], contexts[c], sample);
        }
    }
    return warp_sum_each(dots);
}

__device__ void find_errors(const w2v_round &work, const group &g, uint32_t n_contexts, float *loss,
                            float *n_pairs)
{
    for (uint32_t first = warp_index() * tile_contexts; first < n_contexts;
         first += score_warps * tile_contexts) {
        for (uint32_t first_sample = 0; first_sample < g.n_samples; first_sample += tile_samples) {
            const float dot = dot_tile(work.model, g, n_contexts, first, first_sample);
            const uint32_t context = first + lane_index() / tile_samples;
            const uint32_t sample = first_sample + lane_index() % tile_samples;
            if (context >= n_contexts || sample >= g.n_samples) continue;

            const bool label = g.targets[context] == sample;
            const auto weight = static_cast<float>(label ? 1 : g.samples[sample].times);
            const wf_w2v_verdict verdict = wf_w2v_judge(dot, label);
            g.errors[context * g.n_samples + sample] = work.round.rate * weight * verdict.error;
            *loss += weight * verdict.loss;
            *n_pairs += weight;
        }
    }
}

__device__ void find_changes(wf_matrix in, const group &g, uint32_t n_contexts)
{
    /* Two samples at a time, to read each context half as often. */
    for (uint32_t i = threadIdx.x; i < (g.n_samples + 1) / 2 * g.n_quads; i += score_threads) {
        const uint32_t quad = i % g.n_quads, a = i / g.n_quads * 2,
                       b = WF_MIN(a + 1, g.n_samples - 1);
        float4 of_a = {}, of_b = {};
#pragma unroll 8
        for (uint32_t context = 0; context < n_contexts; context++) {
            const float4 values = quads_of(in, g.words[context])[quad];
            of_a = add_scaled(of_a, g.errors[context * g.n_samples + a], values);
            of_b = add_scaled(of_b, g.errors[context * g.n_samples + b], values);
        }
        g.changes[a * g.n_quads + quad] = of_a;
        g.changes[b * g.n_quads + quad] = of_b;
    }
}

/* Four blocks fill a multiprocessor's registers. */
__global__ void __launch_bounds__(score_threads, 4) score_groups(w2v_round work)
{
    long long clock = clock64();
    float loss = 0, n_pairs = 0;
    for (uint32_t slot = blockIdx.x; slot < work.round.n_items; slot += gridDim.x) {
        const group g = open_group(work, slot);
        const uint32_t n_contexts = list_contexts(work, g, wf_w2v_round_item(work.round, slot));
        end_stage(work, WF_W2V_GATHER_IN, &clock);
        for (uint32_t i = threadIdx.x; i < g.n_samples * g.n_quads; i += score_threads)
            g.copies[i] = quads_of(work.model.out, g.samples[i / g.n_quads].word)[i % g.n_quads];
        __syncthreads();
        end_stage(work, WF_W2V_GATHER_OUT, &clock);
        find_errors(work, g, n_contexts, &loss, &n_pairs);
        __syncthreads();
        find_changes(work.model.in, g, n_contexts);
        end_stage(work, WF_W2V_PRODUCTS, &clock);
    }
    add_to_tally<score_threads>(work.tally, loss, n_pairs);
}

__global__ void __launch_bounds__(apply_threads, 4) apply_groups(w2v_round work)
{
    long long clock = clock64();
    for (uint32_t slot = blockIdx.x; slot < work.round.n_items; slot += gridDim.x) {
        const group g = open_group(work, slot);
        const uint32_t n_contexts = *g.n_contexts;
        for (uint32_t i = threadIdx.x; i < n_contexts * g.n_quads; i += apply_threads) {
            const uint32_t context = i / g.n_quads, quad = i % g.n_quads, word = g.words[context];

            float4 change = {};
            for (uint32_t sample = 0; sample < g.n_samples; sample++)
                change = add_scaled(change, g.errors[context * g.n_samples + sample],
                                    g.copies[sample * g.n_quads + quad]);
            add_change(work, in_load(work, word), quad, 1, change);
        }
        end_stage(work, WF_W2V_UPDATE_IN, &clock);
        for (uint32_t i = threadIdx.x; i < g.n_samples * g.n_quads; i += apply_threads) {
            const wf_w2v_sample sample = g.samples[i / g.n_quads];
            if (sample.times == 0) break;
            add_change(work, out_load(work, sample.word), i % g.n_quads, 1, g.changes[i]);
        }
        end_stage(work, WF_W2V_UPDATE_OUT, &clock);
    }
}

void launch_round(wf_device *device, wf_stream stream, const w2v_round &work)
{
    WF_LAUNCH(device, stream, score_groups, work.round.n_items, score_threads, work);
    WF_LAUNCH(device, stream, apply_groups, work.round.n_items, apply_threads, work);
}

} // namespace

const w2v_method w2v_groups = {lay_out, launch_round};

} // namespace wf
