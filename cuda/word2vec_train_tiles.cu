/* A round of the successive method. A tile is a panel: its words are rows of in, and are copied;
 * its columns are rows of out, the pool and then the band of kept words that its windows reach.
 *
 * score_tiles finds the errors and the words' changes.
 * Owns: a block, one tile per grid stride; a warp, 8 columns x 4 words of the errors at a time; a
 *   thread, one quad of the changes to three words.
 * Traffic: each row read once, in float4s; two rows written per word.
 *
 * apply_tiles finds the columns' changes from the copies, and adds all to the model, damped.
 * Owns: a block, one tile per grid stride; a thread, one quad of two columns, or of one word.
 * Traffic: one float4 atomic per quad of each row. */
#include "word2vec_panel.cuh"

namespace wf
{
namespace
{

struct tile {
    uint32_t item;
    const uint32_t *words;
    const wf_w2v_reach *reaches;
    const uint32_t *band;
    int32_t lead; /* Words of the band before the tile's first. */
    panel rows;
};

wf_stash_layout lay_out(const wf_w2v_setup &setup, const wf_w2v_model &model)
{
    size_t bytes[WF_MAX_STASH_PARTS] = {};
    size_panel(bytes, wf_w2v_max_columns(&setup), setup.tile, model.in);
    return wf_stash_lay_out(bytes);
}

__device__ tile open_tile(const w2v_round &work, uint32_t slot)
{
    const wf_w2v_plan &plan = work.plan;
    const uint32_t item = wf_w2v_round_item(work.round, slot);
    const wf_w2v_tile span = wf_w2v_tile_of(&work.setup, &plan, item);
    return {item,
            plan.words + span.first,
            plan.reaches + span.first,
            plan.words + span.band_first,
            static_cast<int32_t>(span.first - span.band_first),
            open_panel(work, slot, work.setup.pool + span.n_band, span.n_words)};
}

/* Of one of the tile's words to a column: for the pool, that of its whole window. */
__device__ uint32_t nearness(const wf_w2v_setup &setup, const tile &t, uint32_t column, uint32_t k)
{
    return column < setup.pool
               ? wf_w2v_all_nearness(&setup, t.reaches[k])
               : wf_w2v_nearness(&setup, t.reaches[k],
                                 static_cast<int32_t>(column - setup.pool - k) - t.lead);
}

/* Draws the pool, lists the columns, and counts every row's load. */
__device__ void list_columns(const w2v_round &work, const tile &t)
{
    const wf_w2v_setup &setup = work.setup;
    for (uint32_t column = threadIdx.x; column < t.rows.n_columns; column += score_threads) {
        const bool is_pool = column < setup.pool;
        const uint32_t word =
            is_pool ? draw_negative(setup, work.plan, t.item, column) : t.band[column - setup.pool];
        uint32_t sum = 0;
        for (uint32_t k = 0; k < t.rows.n_copies; k++)
            sum += nearness(setup, t, column, k);
        t.rows.words[column] = word;
        add_load(work, out_load(work, word),
                 is_pool ? wf_w2v_pool_load(&setup, sum) : wf_w2v_band_load(&setup, sum));
    }
    static_assert(score_threads >= WF_W2V_MAX_TILE);
    if (threadIdx.x < t.rows.n_copies)
        add_load(work, in_load(work, t.words[threadIdx.x]),
                 wf_w2v_word_load(&setup, wf_w2v_all_nearness(&setup, t.reaches[threadIdx.x])));
}

__global__ void __launch_bounds__(score_threads, 4) score_tiles(w2v_round work)
{
    const wf_w2v_setup &setup = work.setup;
    long long clock = clock64();
    float loss = 0, n_pairs = 0;
    for (uint32_t slot = blockIdx.x; slot < work.round.n_items; slot += gridDim.x) {
        const tile t = open_tile(work, slot);
        list_columns(work, t);
        end_stage(work, WF_W2V_GATHER_OUT, &clock);
        copy_rows(t.rows, work.model.in, [&](uint32_t k) { return t.words[k]; });
        __syncthreads();
        end_stage(work, WF_W2V_GATHER_IN, &clock);

        const auto pair_of = [&](uint32_t column, uint32_t k) -> pairing {
            const uint32_t near = nearness(setup, t, column, k);
            if (column < setup.pool) return {false, wf_w2v_pool_weight(&setup, near)};
            return {true, static_cast<float>(near) / static_cast<float>(setup.window)};
        };
        find_errors<4>(work, t.rows, work.model.out, pair_of, &loss, &n_pairs);
        __syncthreads();
        find_changes<3>(t.rows, work.model.out);
        end_stage(work, WF_W2V_PRODUCTS, &clock);
    }
    add_to_tally<score_threads>(work.tally, loss, n_pairs);
}

__global__ void __launch_bounds__(apply_threads, 4) apply_tiles(w2v_round work)
{
    long long clock = clock64();
    for (uint32_t slot = blockIdx.x; slot < work.round.n_items; slot += gridDim.x) {
        const tile t = open_tile(work, slot);
        const panel &p = t.rows;
        apply_columns(work, p, out_load(work, 0));
        end_stage(work, WF_W2V_UPDATE_OUT, &clock);
        for (uint32_t i = threadIdx.x; i < p.n_copies * p.n_quads; i += apply_threads)
            add_change(work, in_load(work, t.words[i / p.n_quads]), i % p.n_quads, 1, p.changes[i]);
        end_stage(work, WF_W2V_UPDATE_IN, &clock);
    }
}

void launch_round(wf_device *device, wf_stream stream, const w2v_round &work)
{
    WF_LAUNCH(device, stream, score_tiles, work.round.n_items, score_threads, work);
    WF_LAUNCH(device, stream, apply_tiles, work.round.n_items, apply_threads, work);
}

} // namespace

const w2v_method w2v_tiles = {lay_out, launch_round};

} // namespace wf
