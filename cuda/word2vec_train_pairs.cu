/* A round of the original method, in which each context word of a window meets the target and
 * negatives of its own.
 *
 * score_pairs draws the negatives, finds the errors and each context's change, and copies its row.
 * Owns: a block, one window per grid stride; a warp, one context at a time, its lanes across the
 *   dimensions. Each dot product costs a shuffle tree, which is what sharing negatives saves.
 * Traffic: a row read per pair, in float4s; two rows written per context.
 *
 * apply_pairs adds the damped changes to the model.
 * Owns: a block, one window per grid stride; a thread, one quad of one row at a time.
 * Traffic: one float4 atomic per quad of each context and each pair. */
#include "word2vec.cuh"

namespace wf
{
namespace
{

constexpr unsigned block_threads = 128;

/* The arrays have one part for each context. */
struct window {
    uint32_t *samples; /* The target, then the negatives. */
    float *errors;     /* For each sample; 0 for a negative that is the target. */
    float4 *copies;    /* The context's row. */
    float4 *changes;   /* What is to be added to it. */

    uint32_t position;
    wf_w2v_reach reach;
    uint32_t n_samples;
    uint32_t n_quads;
};

enum { SAMPLES, ERRORS, COPIES, CHANGES };

wf_stash_layout lay_out(const wf_w2v_setup &setup, const wf_w2v_model &model)
{
    const size_t n_contexts = wf_w2v_max_contexts(&setup);
    size_t bytes[WF_MAX_STASH_PARTS] = {};
    bytes[SAMPLES] = n_contexts * setup.n_samples * sizeof(uint32_t);
    bytes[ERRORS] = n_contexts * setup.n_samples * sizeof(float);
    bytes[COPIES] = bytes[CHANGES] = n_contexts * row_quads(model.in) * sizeof(float4);
    return wf_stash_lay_out(bytes);
}

__device__ window open_window(const w2v_round &work, uint32_t slot)
{
    const uint32_t position = wf_w2v_round_item(work.round, slot);
    return {
        stash_part<uint32_t>(work, slot, SAMPLES),
        stash_part<float>(work, slot, ERRORS),
        stash_part<float4>(work, slot, COPIES),
        stash_part<float4>(work, slot, CHANGES),
        position,
        work.plan.reaches[position],
        work.setup.n_samples,
        row_quads(work.model.in),
    };
}

__device__ uint32_t context_word(const w2v_round &work, const window &w, uint32_t context)
{
    return work.plan.words[wf_w2v_context_position(w.position, w.reach, context)];
}

/* Every lane finds every error, so none needs another's. A loop over quads runs once up to
 * dimension 128, so unrolling it would only cost registers. */
__device__ void score_context(const w2v_round &work, const window &w, uint32_t context,
                              stage_clock *clock, float *loss, float *n_pairs)
{
    const uint32_t word = context_word(work, w, context), target = work.plan.words[w.position];
    uint32_t *samples = w.samples + context * w.n_samples;
    float4 *copy = w.copies + context * w.n_quads, *change = w.changes + context * w.n_quads;
#pragma unroll 1
    for (uint32_t quad = lane_index(); quad < w.n_quads; quad += warp_lanes) {
        copy[quad] = quads_of(work.model.in, word)[quad];
        change[quad] = {};
    }
    clock->end(work, WF_W2V_GATHER_IN);
    for (uint32_t i = lane_index(); i < w.n_samples; i += warp_lanes)
        samples[i] = i == 0 ? target
                            : draw_negative(work.setup, work.plan, w.position,
                                            context * (w.n_samples - 1) + i - 1);
    __syncwarp();
    clock->end(work, WF_W2V_GATHER_OUT);

    uint32_t n_met = 0;
    for (uint32_t i = 0; i < w.n_samples; i++) {
        const float4 *row = quads_of(work.model.out, samples[i]);
        float dot = 0;
#pragma unroll 1
        for (uint32_t quad = lane_index(); quad < w.n_quads; quad += warp_lanes)
            dot = add_dot(dot, copy[quad], row[quad]);
        const wf_w2v_verdict verdict = wf_w2v_judge(warp_sum(dot), i == 0);
        const bool is_met = i == 0 || samples[i] != target;
        const float error = is_met ? work.round.rate * verdict.error : 0;
#pragma unroll 1
        for (uint32_t quad = lane_index(); quad < w.n_quads; quad += warp_lanes)
            change[quad] = add_scaled(change[quad], error, row[quad]);

        n_met += is_met;
        if (lane_index() != 0) continue;
        w.errors[context * w.n_samples + i] = error;
        add_load(work, out_load(work, samples[i]), is_met);
        *loss += is_met ? verdict.loss : 0;
    }
    if (lane_index() == 0) {
        add_load(work, in_load(work, word), n_met);
        *n_pairs += static_cast<float>(n_met);
    }
    clock->end(work, WF_W2V_PRODUCTS);
}

__global__ void __launch_bounds__(block_threads, 4) score_pairs(w2v_round work)
{
    stage_clock clock;
    float loss = 0, n_pairs = 0;
    for (uint32_t slot = blockIdx.x; slot < work.round.n_items; slot += gridDim.x) {
        const window w = open_window(work, slot);
        for (uint32_t context = warp_index(); context < wf_w2v_n_contexts(w.reach);
             context += block_threads / warp_lanes)
            score_context(work, w, context, &clock, &loss, &n_pairs);
    }
    add_to_tally<block_threads>(work.tally, loss, n_pairs);
}

__global__ void __launch_bounds__(block_threads, 4) apply_pairs(w2v_round work)
{
    stage_clock clock;
    for (uint32_t slot = blockIdx.x; slot < work.round.n_items; slot += gridDim.x) {
        const window w = open_window(work, slot);
        const uint32_t n_quads = wf_w2v_n_contexts(w.reach) * w.n_quads;
        for (uint32_t i = threadIdx.x; i < n_quads; i += block_threads) {
            const uint32_t word = context_word(work, w, i / w.n_quads);
            add_change(work, in_load(work, word), i % w.n_quads, 1, w.changes[i]);
        }
        clock.end(work, WF_W2V_UPDATE_IN);
        for (uint32_t i = threadIdx.x; i < n_quads; i += block_threads) {
            const uint32_t first = i / w.n_quads * w.n_samples;
            const float4 copy = w.copies[i];
            for (uint32_t pair = first; pair < first + w.n_samples; pair++)
                add_change(work, out_load(work, w.samples[pair]), i % w.n_quads, w.errors[pair],
                           copy);
        }
        clock.end(work, WF_W2V_UPDATE_OUT);
    }
}

void launch_round(wf_device *device, wf_stream stream, const w2v_round &work)
{
    WF_LAUNCH(device, stream, score_pairs, work.round.n_items, block_threads, work);
    WF_LAUNCH(device, stream, apply_pairs, work.round.n_items, block_threads, work);
}

} // namespace

const w2v_method w2v_pairs = {lay_out, w2v_train_rounds<launch_round>};

} // namespace wf
