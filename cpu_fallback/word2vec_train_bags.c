/* Mirrors cuda/word2vec_train_bags.cu: CBOW, in tiles.
 *
 * A tile's words are targets. The bag of each is the weighted mean of its window's rows of in. Six
 * bags make a panel, which has two sides. Against its stretch of the band, the weights stand where
 * errors would: the same products then make the bags, and hand their changes back. Against the pool
 * it is as in skip-gram. A bag meets only its own target, so those pairs are worked out singly. */
#include "word2vec_tile.h"

typedef struct tile {
    wf_w2v_tile span;
    wf_tile_rows band;    /* Of in. */
    wf_tile_rows samples; /* Of out: the pool, and then the targets. */
    float *own_errors;    /* Of each bag with its target. */
    float *errors;        /* A bag to a row: the pool's, and then the weights of its stretch. */
    wf_vec *bags, *changes;
} tile;

enum { BAND, SAMPLES, OWN_ERRORS, ERRORS, BAGS, CHANGES };

WF_INLINE size_t band_room(const wf_w2v_setup *setup)
{
    return wf_error_stride(setup->tile + 2 * setup->window);
}

WF_INLINE size_t sample_room(const wf_w2v_setup *setup)
{
    return wf_error_stride(setup->pool + setup->tile);
}

static wf_stash_layout lay_out(const wf_w2v_setup *setup, const wf_w2v_model *model)
{
    const size_t n_rows = wf_round_up(setup->tile, WF_PANEL_ROWS);
    const size_t rows_bytes = n_rows * wf_row_vecs(model->in) * sizeof(wf_vec);
    return wf_stash_lay_out((size_t[WF_MAX_STASH_PARTS]){
        [BAND] = 2 * band_room(setup) * sizeof(uint32_t),
        [SAMPLES] = 2 * sample_room(setup) * sizeof(uint32_t),
        [OWN_ERRORS] = wf_round_up(n_rows, WF_LANES) * sizeof(float),
        [ERRORS] = n_rows * wf_tile_error_stride(setup) * sizeof(float),
        [BAGS] = rows_bytes,
        [CHANGES] = rows_bytes,
    });
}

WF_INLINE tile open_tile(const wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const wf_w2v_setup *setup = worker->setup;
    const wf_w2v_tile span = wf_w2v_tile_of(setup, &worker->plan, item);
    uint32_t *band = wf_stash_part(&worker->stash, stash, BAND);
    uint32_t *samples = wf_stash_part(&worker->stash, stash, SAMPLES);
    return (tile){
        .span = span,
        .band = {band, band + band_room(setup), span.n_band},
        .samples = {samples, samples + sample_room(setup), setup->pool + span.n_words},
        .own_errors = wf_stash_part(&worker->stash, stash, OWN_ERRORS),
        .errors = wf_stash_part(&worker->stash, stash, ERRORS),
        .bags = wf_stash_part(&worker->stash, stash, BAGS),
        .changes = wf_stash_part(&worker->stash, stash, CHANGES),
    };
}

/* The two sides of the panel that starts at one of the tile's words. */
WF_INLINE wf_panel pool_side(const wf_w2v_worker *worker, const tile *t, uint32_t first)
{
    const wf_matrix out = worker->model->out;
    const size_t stride = wf_tile_error_stride(worker->setup);
    return (wf_panel){
        t->bags + first * wf_row_vecs(out), out,   t->samples.words, worker->setup->pool,
        t->errors + first * stride,         stride};
}

WF_INLINE wf_panel band_side(const wf_w2v_worker *worker, const tile *t, uint32_t first)
{
    const wf_matrix in = worker->model->in;
    const size_t stride = wf_tile_error_stride(worker->setup);
    const wf_w2v_tile part = wf_w2v_tile_from(&worker->plan, t->span.first + first,
                                              WF_MIN(t->span.n_words - first, WF_PANEL_ROWS));
    return (wf_panel){t->changes + first * wf_row_vecs(in),
                      in,
                      t->band.words + (part.band_first - t->span.band_first),
                      part.n_band,
                      t->errors + first * stride + wf_round_up(worker->setup->pool, WF_LANES),
                      stride};
}

WF_INLINE uint32_t target_of(const wf_w2v_worker *worker, const tile *t, uint32_t k)
{
    return t->samples.words[worker->setup->pool + k];
}

static void list_rows(const wf_w2v_worker *worker, wf_pools *pools, uint32_t item, const tile *t)
{
    const uint32_t *words = worker->plan.words;
    wf_prefetch_plan(&worker->plan, t->span);
    wf_take_pool(worker, pools, item, t->samples.words);
    memcpy(t->samples.words + worker->setup->pool, words + t->span.first,
           t->span.n_words * sizeof *words);
    wf_choose_rows(worker->copies, t->samples.words, t->samples.count);
    memcpy(t->band.words, words + t->span.band_first, t->band.count * sizeof *words);
    t->band.words[t->band.count] = t->band.words[0];
}

/* Makes a panel's bags. Each leaves its weight, and its dot with its target in own_errors. */
WF_INLINE void fill_bags(const wf_w2v_worker *worker, const tile *t, uint32_t first, float *weights,
                         wf_lookahead *ahead)
{
    const wf_w2v_setup setup = *worker->setup; /* A copy, which no store can change. */
    const wf_panel pool = pool_side(worker, t, first), stretch = band_side(worker, t, first);
    const uint32_t n_bags = WF_MIN(t->span.n_words - first, WF_PANEL_ROWS);
    const size_t n_vecs = wf_row_vecs(pool.other);
    wf_w2v_reach reaches[WF_PANEL_ROWS] = {0}; /* Words past the last have no pairs. */
    memcpy(reaches, worker->plan.reaches + t->span.first + first, n_bags * sizeof *reaches);
    wf_weigh_stretch(&setup, &stretch, reaches, t->band.loads + (stretch.words - t->band.words));
    wf_find_changes(&stretch, 1, ahead, t->bags + first * n_vecs);

    for (uint32_t row = 0, k = first; row < WF_PANEL_ROWS; row++, k++) {
        const float share = wf_w2v_bag_share(&setup, reaches[row]);
        const wf_vec *target = wf_row_of(pool.other, target_of(worker, t, row < n_bags ? k : 0));
        wf_vec *bag = t->bags + k * n_vecs, dots = {0};
        for (size_t v = 0; v < n_vecs; v++)
            dots += (bag[v] *= share) * target[v];
        t->own_errors[k] = wf_sum(dots);
        weights[k] = share > 0;
        wf_weigh_pool(&pool, row, weights[k] * wf_w2v_pool_weight(&setup, setup.window));
    }
}

static void judge_targets(wf_w2v_worker *worker, const tile *t, const float *weights)
{
    for (int32_t at = 0; at < (int32_t)t->span.n_words; at += WF_LANES) {
        const wf_ivec is_bag = at + wf_lane_numbers() < (int32_t)t->span.n_words;
        const wf_vec weight = wf_select(is_bag, *(const wf_vec *)(weights + at), wf_splat(0));
        wf_vec *errors = (wf_vec *)(t->own_errors + at);
        const wf_vec margins = wf_select(is_bag, *errors - worker->setup->offset, wf_splat(0));
        const wf_vec tails = wf_tail_vec(margins);
        *errors = weight * worker->rate * wf_miss_vec(margins, tails);
        worker->tally.loss += wf_sum(weight * wf_loss_vec(margins, tails));
        worker->tally.n_pairs += wf_sum(weight);
    }
}

static void find_loads(const wf_w2v_setup *setup, const tile *t)
{
    const int32_t of_pool = (int32_t)wf_w2v_pool_load(setup, t->span.n_words * setup->window);
    for (int32_t at = 0; at < (int32_t)t->samples.count; at += WF_LANES)
        *(wf_ivec *)(t->samples.loads + at) =
            1 + ((of_pool - 1) & (at + wf_lane_numbers() < (int32_t)setup->pool));
    for (size_t at = 0; at < t->band.count; at += WF_LANES) {
        wf_ivec *loads = (wf_ivec *)(t->band.loads + at);
        *loads = wf_band_loads(setup, *loads) * (int32_t)setup->n_loaded;
    }
}

static void multiply(wf_w2v_worker *worker, const tile *t, wf_lookahead *ahead)
{
    const wf_matrix out = worker->model->out;
    const size_t n_vecs = wf_row_vecs(out);
    _Alignas(wf_vec) float weights[WF_W2V_MAX_TILE + 2 * WF_LANES];
    for (size_t at = 0; at < t->band.count + WF_LANES; at += WF_LANES)
        *(wf_ivec *)(t->band.loads + at) = (wf_ivec){0};
    for (uint32_t first = 0; first < t->span.n_words; first += WF_PANEL_ROWS)
        fill_bags(worker, t, first, weights, ahead);
    find_loads(worker->setup, t);
    wf_end_stage(worker, WF_W2V_GATHER_IN);

    judge_targets(worker, t, weights);
    for (uint32_t first = 0; first < t->span.n_words; first += WF_PANEL_ROWS) {
        const wf_panel pool = pool_side(worker, t, first);
        wf_find_errors(worker, &pool, ahead);
        wf_find_changes(&pool, 1, ahead, t->changes + first * n_vecs);
    }
    for (uint32_t k = 0; k < t->span.n_words; k++) {
        const wf_vec *target = wf_row_of(out, target_of(worker, t, k));
        for (size_t v = 0; v < n_vecs; v++)
            t->changes[k * n_vecs + v] += t->own_errors[k] * target[v];
    }
    wf_fetch_rest(ahead);
    wf_end_stage(worker, WF_W2V_PRODUCTS);
}

WF_INLINE void update_target(const wf_w2v_worker *worker, const tile *t, uint32_t k, float scale)
{
    const wf_matrix out = worker->model->out;
    wf_add_to_row(out, target_of(worker, t, k), scale * t->own_errors[k],
                  t->bags + k * wf_row_vecs(out));
}

static void update_freely(wf_w2v_worker *worker, const tile *t, wf_lookahead *ahead)
{
    _Alignas(wf_vec) float scales[WF_W2V_MAX_COLUMNS + WF_LANES];
    wf_scale_alone(worker, t->samples, scales);
    for (uint32_t first = 0; first < t->span.n_words; first += WF_PANEL_ROWS) {
        const wf_panel pool = pool_side(worker, t, first);
        wf_scale_errors(&pool, scales);
        wf_update_all(&pool, ahead);
    }
    for (uint32_t k = 0; k < t->span.n_words; k++)
        update_target(worker, t, k, scales[worker->setup->pool + k]);
    wf_end_stage(worker, WF_W2V_UPDATE_OUT);

    wf_scale_alone(worker, t->band, scales);
    for (uint32_t first = 0; first < t->span.n_words; first += WF_PANEL_ROWS) {
        const wf_panel stretch = band_side(worker, t, first);
        wf_scale_errors(&stretch, scales + (stretch.words - t->band.words));
        wf_update_all(&stretch, ahead);
    }
    wf_fetch_rest(ahead);
    wf_end_stage(worker, WF_W2V_UPDATE_IN);
}

/* The rows of the next tile that this one has not brought in. Their first lines are asked for at
 * once, and the rest in the course of this tile. */
static wf_lookahead look_ahead(const wf_w2v_worker *worker, wf_matrix matrix, wf_tile_rows r,
                               uint32_t n_held)
{
    for (uint32_t i = n_held; i < r.count; i++) {
        __builtin_prefetch(wf_pace_of(worker, r.words[i]));
        __builtin_prefetch(wf_row(matrix, r.words[i]), 1);
    }
    return (wf_lookahead){matrix, r.words + n_held, r.words + r.count};
}

static void train_freely(wf_w2v_worker *worker, uint32_t first, uint32_t end, float rate_step,
                         char *stashes)
{
    const float first_rate = worker->rate;
    tile now = open_tile(worker, first, stashes), next = now;
    wf_pools pools;
    wf_open_pools(&pools, end - 1);
    list_rows(worker, &pools, first, &now);

    for (uint32_t item = first; item < end; item++, now = next) {
        wf_lookahead in = {0}, out = {0};
        wf_start_stages(worker, item);
        worker->rate = first_rate - (float)(item - first) * rate_step;
        if (item + 1 < end) {
            next = open_tile(worker, item + 1,
                             stashes + (item + 1 - first) % 2 * worker->stash.n_bytes);
            list_rows(worker, &pools, item + 1, &next);
            out = look_ahead(worker, worker->model->out, next.samples, 0);
            in = look_ahead(worker, worker->model->in, next.band,
                            now.span.band_first + now.span.n_band - next.span.band_first);
        }
        wf_end_stage(worker, WF_W2V_GATHER_OUT);
        multiply(worker, &now, &out);
        update_freely(worker, &now, &in);
    }
}

static void before_score(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const tile t = open_tile(worker, item, stash);
    wf_start_stages(worker, item);
    wf_pools pools;
    wf_open_pools(&pools, item);
    list_rows(worker, &pools, item, &t);
    for (uint32_t i = 0; i < t.band.count; i++)
        wf_prefetch_to_read(wf_row(worker->model->in, t.band.words[i]), worker->model->in.dim);
    wf_list_ahead(worker, t.samples.words, t.samples.count);
    wf_end_stage(worker, WF_W2V_GATHER_OUT);
}

static void score(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const tile t = open_tile(worker, item, stash);
    wf_lookahead ahead = wf_listed_ahead(worker, worker->model->out, true);
    wf_start_stages(worker, item);
    multiply(worker, &t, &ahead);
}

static void count_loads(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const tile t = open_tile(worker, item, stash);
    wf_add_loads(worker, t.band, wf_in_load(worker, 0));
    wf_add_loads(worker, t.samples, wf_out_load(worker, 0));
}

static void apply(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const tile t = open_tile(worker, item, stash);
    const uint64_t *out_loads = wf_out_load(worker, 0);
    wf_start_stages(worker, item);
    wf_list_owned(worker, t.band.words, t.band.count);
    wf_lookahead ahead = wf_listed_ahead(worker, worker->model->in, false);
    for (uint32_t first = 0; first < t.span.n_words; first += WF_PANEL_ROWS) {
        const wf_panel pool = pool_side(worker, &t, first);
        wf_update_owned(worker, &pool, out_loads, &ahead);
    }
    for (uint32_t k = 0; k < t.span.n_words; k++)
        if (wf_owns_row(worker, target_of(worker, &t, k)))
            update_target(worker, &t, k,
                          wf_round_scale(worker, out_loads, target_of(worker, &t, k)));
    wf_end_stage(worker, WF_W2V_UPDATE_OUT);
    for (uint32_t first = 0; first < t.span.n_words; first += WF_PANEL_ROWS) {
        const wf_panel stretch = band_side(worker, &t, first);
        wf_update_owned(worker, &stretch, wf_in_load(worker, 0), &ahead);
    }
    wf_end_stage(worker, WF_W2V_UPDATE_IN);
}

const wf_w2v_method wf_cpu_w2v_bags = {
    .lay_out = lay_out,
    .train_freely = train_freely,
    .score = score,
    .count_loads = count_loads,
    .apply = apply,
    .before_score = before_score,
};
