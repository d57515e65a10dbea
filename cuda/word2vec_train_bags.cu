/* A round of CBOW, in tiles. A tile's words are targets, and the bag of each is the weighted mean
 * of its window's rows of in. The bags are a panel's copies. Its columns are rows of out: the pool,
 * and then the targets, of which each bag meets only its own.
 *
 * score_bags makes the bags, and finds the errors and the bags' changes.
 * Owns: a block, one tile per grid stride; a thread, one quad of a bag; a warp, 8 columns x 4 bags
 *   of the errors at a time; a thread, one quad of the changes to three bags.
 * Traffic: each row read once, and then from L1, in float4s; two rows written per word.
 *
 * apply_bags hands each bag's change to its window, and adds all to the model, damped.
 * Owns: a block, one tile per grid stride; a thread, one quad of two columns, or of one band row.
 * Traffic: one float4 atomic per quad of each row. */
#include "word2vec_panel.cuh"

namespace wf
{
namespace
{

wf_stash_layout lay_out(const wf_w2v_setup &setup, const wf_w2v_model &model)
{
    size_t bytes[WF_MAX_STASH_PARTS] = {};
    size_panel(bytes, setup.pool + setup.tile, setup.tile, model.in);
    return wf_stash_lay_out(bytes);
}

struct bag_tile {
    const w2v_round &work;
    const uint32_t item;
    const wf_w2v_tile span;
    const panel p;

    __device__ bag_tile(const w2v_round &round, uint32_t slot)
        : work(round), item(wf_w2v_round_item(work.round, slot)),
          span(wf_w2v_tile_of(&work.setup, &work.plan, item)),
          p(open_panel(work, slot, work.setup.pool + span.n_words, span.n_words))
    {
    }

    __device__ wf_w2v_reach reach_of(uint32_t k) const
    {
        return work.plan.reaches[span.first + k];
    }

    __device__ uint32_t band_word(uint32_t at) const
    {
        return work.plan.words[span.band_first + at];
    }

    /* Of a place in the band to the window of word k. */
    __device__ uint32_t nearness(uint32_t k, uint32_t at) const
    {
        return wf_w2v_nearness(&work.setup, reach_of(k),
                               static_cast<int32_t>(span.band_first + at - span.first - k));
    }

    /* Lists the columns, and counts every row's load. */
    __device__ void list_rows() const
    {
        const wf_w2v_setup &setup = work.setup;
        for (uint32_t column = threadIdx.x; column < p.n_columns; column += score_threads) {
            const bool is_pool = column < setup.pool;
            p.words[column] = is_pool ? draw_negative(setup, work.plan, item, column)
                                      : work.plan.words[span.first + column - setup.pool];
            add_load(work, out_load(work, p.words[column]),
                     is_pool ? wf_w2v_pool_load(&setup, span.n_words * setup.window) : 1);
        }
        for (uint32_t at = threadIdx.x; at < span.n_band; at += score_threads) {
            uint32_t sum = 0;
            for (uint32_t k = 0; k < span.n_words; k++)
                sum += nearness(k, at);
            add_load(work, in_load(work, band_word(at)), wf_w2v_word_load(&setup, sum));
        }
    }

    __device__ void fill_bags() const
    {
        for (uint32_t i = threadIdx.x; i < p.n_copies * p.n_quads; i += score_threads) {
            const uint32_t k = i / p.n_quads, own = span.first + k - span.band_first;
            const wf_w2v_reach reach = reach_of(k);
            float4 sum = {};
#pragma unroll 4
            for (uint32_t at = own - reach.left; at <= own + reach.right; at++)
                sum = add_scaled(sum, static_cast<float>(nearness(k, at)),
                                 quads_of(work.model.in, band_word(at))[i % p.n_quads]);
            p.copies[i] = add_scaled(
                {}, wf_w2v_bag_share(&work.setup, reach) / static_cast<float>(work.setup.window),
                sum);
        }
    }

    __device__ pairing pair_of(uint32_t column, uint32_t k) const
    {
        const wf_w2v_setup &setup = work.setup;
        const float weight = wf_w2v_n_contexts(reach_of(k)) > 0;
        if (column < setup.pool) return {false, weight * wf_w2v_pool_weight(&setup, setup.window)};
        return {true, column == setup.pool + k ? weight : 0};
    }

    __device__ void apply_band() const
    {
        for (uint32_t i = threadIdx.x; i < span.n_band * p.n_quads; i += apply_threads) {
            const uint32_t at = i / p.n_quads, quad = i % p.n_quads;
            float4 sum = {};
#pragma unroll 4
            for (uint32_t k = 0; k < span.n_words; k++)
                sum = add_scaled(sum, static_cast<float>(nearness(k, at)),
                                 p.changes[k * p.n_quads + quad]);
            add_change(work, in_load(work, band_word(at)), quad,
                       1 / static_cast<float>(work.setup.window), sum);
        }
    }
};

__global__ void __launch_bounds__(score_threads, 4)
    score_bags(const __grid_constant__ w2v_round work)
{
    stage_clock clock;
    float loss = 0, n_pairs = 0;
    for (uint32_t slot = blockIdx.x; slot < work.round.n_items; slot += gridDim.x) {
        const bag_tile t(work, slot);
        t.list_rows();
        t.fill_bags();
        __syncthreads();
        clock.end(work, WF_W2V_GATHER_IN);

        const auto pair_of = [&](uint32_t column, uint32_t k) { return t.pair_of(column, k); };
        find_errors<4>(work, t.p, work.model.out, pair_of, &loss, &n_pairs);
        __syncthreads();
        find_changes<3>(t.p, work.model.out);
        clock.end(work, WF_W2V_PRODUCTS);
    }
    add_to_tally<score_threads>(work.tally, loss, n_pairs);
}

__global__ void __launch_bounds__(apply_threads, 4)
    apply_bags(const __grid_constant__ w2v_round work)
{
    stage_clock clock;
    for (uint32_t slot = blockIdx.x; slot < work.round.n_items; slot += gridDim.x) {
        const bag_tile t(work, slot);
        apply_columns(t.p, [&](uint32_t column, uint32_t quad, float4 change) {
            add_change(work, out_load(work, t.p.words[column]), quad, 1, change);
        });
        clock.end(work, WF_W2V_UPDATE_OUT);
        t.apply_band();
        clock.end(work, WF_W2V_UPDATE_IN);
    }
}

void launch_round(wf_device *device, wf_stream stream, const w2v_round &work)
{
    WF_LAUNCH(device, stream, score_bags, work.round.n_items, score_threads, work);
    WF_LAUNCH(device, stream, apply_bags, work.round.n_items, apply_threads, work);
}

} // namespace

const w2v_method w2v_bags = {lay_out, w2v_train_rounds<launch_round>};

} // namespace wf
