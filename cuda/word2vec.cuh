/* What the word2vec kernels share. */
#pragma once

#include "backend/word2vec_rules.h"
#include "device.cuh"
#include "warp.cuh"

namespace wf
{

/* The entries of wf_word2vec_kernels. */
void w2v_subsample(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
                   const wf_w2v_plan *plan, const uint32_t *tokens);
void w2v_group(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
               const wf_w2v_plan *plan);

/* A round is two launches, with a block per item in each. The first reads the model, and stashes
 * what it works out. The second adds the damped changes to the model, and reads none of it. */
struct w2v_round {
    wf_w2v_setup setup;
    wf_w2v_model model;
    wf_w2v_plan plan; /* Of one segment. */
    wf_w2v_round round;
    wf_w2v_tally *tally;
    wf_stash_layout stash;
    fixed_t *sums;  /* If it is deterministic: the changes to each row of in, and then of out. */
    char *planning; /* The method's own part of the workspace. */
};

struct w2v_method {
    wf_stash_layout (*lay_out)(const wf_w2v_setup &setup, const wf_w2v_model &model);
    void (*train)(wf_device *device, wf_stream stream, w2v_round work, const wf_w2v_step &step);
    size_t (*planning_bytes)(const wf_w2v_setup &setup, const wf_w2v_model &model); /* Or NULL. */
};

/* The first starts a segment, and the second ends a round that is deterministic. */
void w2v_clear_loads(wf_device *device, wf_stream stream, const w2v_round &work);
void w2v_take_sums(wf_device *device, wf_stream stream, const w2v_round &work);

/* For a method whose rounds count their own loads, as they score. */
template <void (*launch_round)(wf_device *, wf_stream, const w2v_round &)>
void w2v_train_rounds(wf_device *device, wf_stream stream, w2v_round work, const wf_w2v_step &step)
{
    for (uint32_t segment = 0; segment < wf_w2v_n_segments(&work.setup, &step.plan); segment++) {
        w2v_clear_loads(device, stream, work);
        work.plan = wf_w2v_segment(&work.setup, &step.plan, segment);
        for (uint32_t i = 0; i < wf_w2v_n_rounds(&work.model, step.host_counts[segment]); i++) {
            work.round = wf_w2v_round_of(&work.setup, &work.model, &step, segment, i);
            launch_round(device, stream, work);
            w2v_take_sums(device, stream, work);
        }
    }
}

extern const w2v_method w2v_pairs, w2v_groups, w2v_tiles, w2v_bags;

template <typename T> __device__ T *stash_part(const w2v_round &work, uint32_t slot, size_t part)
{
    return static_cast<T *>(
        wf_stash_part(&work.stash, work.model.workspace + slot * work.stash.n_bytes, part));
}

/* Negative number n of an item. */
__device__ inline uint32_t draw_negative(const wf_w2v_setup &setup, const wf_w2v_plan &plan,
                                         uint32_t item, uint32_t n)
{
    const wf_bits bits =
        draw(wf_w2v_draws(&setup, &plan, WF_DRAW_NEGATIVE), plan.position + item, n / 4);
    return wf_alias_draw(setup.noise, setup.n_words, word_of(bits, n));
}

__device__ inline uint64_t *in_load(const w2v_round &work, uint32_t word)
{
    return &work.model.loads[word];
}

__device__ inline uint64_t *out_load(const w2v_round &work, uint32_t word)
{
    return &work.model.loads[size_t{work.setup.n_words} + word];
}

/* Neither result is used, so the thread does not wait for them. */
__device__ inline void add_load(const w2v_round &work, uint64_t *load, unsigned long long weight)
{
    auto *cell = reinterpret_cast<unsigned long long *>(load);
    atomicMax(cell, static_cast<unsigned long long>(wf_w2v_load_stamp(work.round)));
    atomicAdd(cell, weight);
}

/* Rows are numbered as their loads are. */
__device__ inline float4 *model_quad(const w2v_round &work, size_t row, uint32_t quad)
{
    const uint32_t n_words = work.setup.n_words;
    return row < n_words ? quads_of(work.model.in, row) + quad
                         : quads_of(work.model.out, row - n_words) + quad;
}

__device__ inline fixed_t *fixed_quad(const w2v_round &work, size_t row, uint32_t quad)
{
    return work.sums + 4 * (row * row_quads(work.model.in) + quad);
}

/* Adds scale x change, damped by the load, to a quad of that load's row. */
__device__ inline void add_change(const w2v_round &work, const uint64_t *load, uint32_t quad,
                                  float scale, float4 change)
{
    const size_t row = load - work.model.loads;
    const auto word =
        static_cast<uint32_t>(row < work.setup.n_words ? row : row - work.setup.n_words);
    scale *= wf_w2v_scale(&work.setup, word, wf_w2v_load_in(*load), work.round.rate);
    if (work.sums)
        atomic_add_fixed(fixed_quad(work, row, quad), add_scaled({}, scale, change));
    else
        atomic_add_scaled(model_quad(work, row, quad), scale, change);
}

/* Adds changes that are damped already to a word's row of in or of out, from some quad on. */
template <bool is_deterministic> class row_adder
{
    float4 *quads;
    fixed_t *sums;

public:
    /* Any load in this round makes take_sums visit the row. */
    __device__ row_adder(const w2v_round &work, bool is_in, uint32_t word, uint32_t quad,
                         bool will_add = true)
    {
        const uint32_t row = is_in ? word : work.setup.n_words + word;
        quads = quads_of(is_in ? work.model.in : work.model.out, word) + quad;
        sums = is_deterministic ? fixed_quad(work, row, quad) : nullptr;
        if (is_deterministic && will_add && quad == 0) add_load(work, work.model.loads + row, 1);
    }

    __device__ void add(size_t n_further, float4 change) const
    {
        if (is_deterministic)
            atomic_add_fixed(sums + 4 * n_further, change);
        else
            atomic_add_scaled(quads + n_further, 1, change);
    }

    __device__ void skip(size_t n_quads)
    {
        if (is_deterministic)
            sums += 4 * n_quads;
        else
            quads += n_quads;
    }
};

/* Adds every thread's figures to the tally, with two atomics a block. Call it once, last. */
template <unsigned max_threads>
__device__ void add_to_tally(wf_w2v_tally *tally, float loss, float n_pairs)
{
    __shared__ float2 of_warps[max_threads / warp_lanes];
    const float2 of_warp = {warp_sum(loss), warp_sum(n_pairs)};
    if (lane_index() == 0) of_warps[warp_index()] = of_warp;
    __syncthreads();
    if (threadIdx.x != 0) return;
    double block_loss = 0, block_pairs = 0;
#pragma unroll 1
    for (unsigned warp = 0; warp < blockDim.x / warp_lanes; warp++) {
        block_loss += of_warps[warp].x;
        block_pairs += of_warps[warp].y;
    }
    atomicAdd(&tally->loss, block_loss);
    atomicAdd(&tally->n_pairs, block_pairs);
}

/* The grid's first block samples where the time goes. A stage begins when the last one ends. */
class stage_clock
{
    uint32_t began;

    __device__ void add(const w2v_round &work, wf_w2v_stage stage, int n_halvings)
    {
        const auto now = static_cast<uint32_t>(clock64());
        atomicAdd(&work.tally->ticks[stage], static_cast<double>((now - began) >> n_halvings));
        began = now;
    }

public:
    __device__ stage_clock()
    {
        began = static_cast<uint32_t>(clock64());
    }

    __device__ void end(const w2v_round &work, wf_w2v_stage stage)
    {
        if (blockIdx.x == 0 && threadIdx.x == 0) add(work, stage, 0);
    }

    /* Where warps do different stages side by side, each counts for its share. */
    __device__ void end_in_warp(const w2v_round &work, wf_w2v_stage stage)
    {
        if (blockIdx.x == 0 && lane_index() == 0)
            add(work, stage, __ffs(static_cast<int>(blockDim.x / warp_lanes)) - 1);
    }
};

} // namespace wf
