/* Mirrors cuda/word2vec_train_tiles.cu: the successive method.
 *
 * A tile's words are rows of in, and are copied. Its columns are rows of out: the pool, and then
 * the band of kept words that the tile's windows reach. Each panel of six words meets the whole
 * pool, but only its own stretch of the band. */
#include "word2vec_free_tile.h"

enum { POOL, STRETCH, N_SIDES };

typedef struct tile {
    wf_w2v_tile span;
    wf_tile_rows own, columns;
    float *errors; /* A word to a row: the pool's, and then those of its panel's stretch. */
    wf_vec *copies;
    wf_vec *changes;
} tile;

enum { OWN, COLUMNS, ERRORS, COPIES, CHANGES, SCRATCH };

WF_INLINE size_t own_room(const wf_w2v_setup *setup)
{
    return wf_round_up(setup->tile + WF_PANEL_ROWS, WF_LANES);
}

WF_INLINE size_t column_room(const wf_w2v_setup *setup)
{
    return wf_error_stride(wf_w2v_max_columns(setup));
}

/* Rounds keep to panels of floats, because they are what a GPU is checked against. */
WF_INLINE bool may_round(const wf_w2v_setup *setup, const wf_w2v_model *model)
{
    return WF_LANES == 16 && !setup->is_precise && !model->in_flight &&
           setup->tile <= WF_MAX_FREE_TILE;
}

/* A tile of up to six words fits one panel. */
WF_INLINE bool suits_quads(const wf_w2v_setup *setup, const wf_w2v_model *model)
{
    return !model->in_flight && setup->tile > WF_PANEL_ROWS && setup->tile <= WF_MAX_FREE_TILE;
}

static wf_stash_layout lay_out(const wf_w2v_setup *setup, const wf_w2v_model *model)
{
    const size_t n_rows = wf_round_up(setup->tile, WF_PANEL_ROWS);
    const size_t rows_bytes = n_rows * wf_row_vecs(model->in) * sizeof(wf_vec);
    return wf_stash_lay_out((size_t[WF_MAX_STASH_PARTS]){
        [OWN] = 2 * own_room(setup) * sizeof(uint32_t),
        [COLUMNS] = 2 * column_room(setup) * sizeof(uint32_t),
        [ERRORS] = n_rows * wf_tile_error_stride(setup) * sizeof(float),
        [COPIES] = rows_bytes,
        [CHANGES] = rows_bytes,
        [SCRATCH] = WF_MAX(may_round(setup, model) ? wf_cpu_w2v_bfloat16_bytes(setup, model) : 0,
                           suits_quads(setup, model) ? wf_cpu_w2v_quads_bytes(setup, model) : 0),
    });
}

WF_INLINE tile open_tile(const wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const wf_w2v_setup *setup = worker->setup;
    const wf_w2v_tile span = wf_w2v_tile_of(setup, &worker->plan, item);
    uint32_t *own = wf_stash_part(&worker->stash, stash, OWN);
    uint32_t *columns = wf_stash_part(&worker->stash, stash, COLUMNS);
    return (tile){
        .span = span,
        .own = {own, own + own_room(setup), span.n_words},
        .columns = {columns, columns + column_room(setup), setup->pool + span.n_band},
        .errors = wf_stash_part(&worker->stash, stash, ERRORS),
        .copies = wf_stash_part(&worker->stash, stash, COPIES),
        .changes = wf_stash_part(&worker->stash, stash, CHANGES),
    };
}

/* The panel that starts at one of the tile's words, against the pool and against its stretch. */
WF_INLINE void open_panel(const wf_w2v_worker *worker, const tile *t, uint32_t first,
                          wf_panel sides[N_SIDES])
{
    const wf_w2v_setup *setup = worker->setup;
    const wf_matrix out = worker->model->out;
    const wf_w2v_tile part = wf_w2v_tile_from(&worker->plan, t->span.first + first,
                                              WF_MIN(t->own.count - first, WF_PANEL_ROWS));
    sides[POOL] = sides[STRETCH] = (wf_panel){t->copies + first * wf_row_vecs(out),
                                              out,
                                              t->columns.words,
                                              setup->pool,
                                              t->errors + first * wf_tile_error_stride(setup),
                                              wf_tile_error_stride(setup)};
    sides[STRETCH].words += setup->pool + part.band_first - t->span.band_first;
    sides[STRETCH].n_columns = part.n_band;
    sides[STRETCH].errors += wf_round_up(setup->pool, WF_LANES);
}

static void list_rows(const wf_w2v_worker *worker, wf_pools *pools, uint32_t item, const tile *t)
{
    const wf_w2v_setup *setup = worker->setup;
    const wf_w2v_plan *plan = &worker->plan;
    wf_prefetch_plan(plan, t->span);
    wf_take_pool(worker, pools, item, t->columns.words);
    memcpy(t->columns.words + setup->pool, plan->words + t->span.band_first,
           t->span.n_band * sizeof *plan->words);
    wf_choose_rows(worker->copies, t->columns.words, t->columns.count);
    t->columns.words[t->columns.count] = t->columns.words[0];
    memcpy(t->own.words, plan->words + t->span.first, t->own.count * sizeof *plan->words);
}

/* Finds the weight of each pair, and the load on each row. */
static void weigh_pairs(const wf_w2v_worker *worker, const tile *t)
{
    const wf_w2v_setup setup = *worker->setup; /* A copy, which no store can change. */
    uint32_t all_contexts = 0;
    for (size_t at = 0; at < t->columns.count + WF_LANES; at += WF_LANES)
        *(wf_ivec *)(t->columns.loads + at) = (wf_ivec){0};
    for (uint32_t first = 0; first < t->own.count; first += WF_PANEL_ROWS) {
        wf_w2v_reach reaches[WF_PANEL_ROWS] = {0}; /* Words past the last have no pairs. */
        for (uint32_t row = 0; row < WF_MIN(t->own.count - first, WF_PANEL_ROWS); row++) {
            reaches[row] = worker->plan.reaches[t->span.first + first + row];
            const uint32_t contexts = wf_w2v_all_nearness(&setup, reaches[row]);
            t->own.loads[first + row] = wf_w2v_word_load(&setup, contexts);
            all_contexts += contexts;
        }
        wf_panel sides[N_SIDES];
        open_panel(worker, t, first, sides);
        for (size_t row = 0; row < WF_PANEL_ROWS; row++)
            wf_weigh_pool(&sides[POOL], row,
                          wf_w2v_pool_weight(&setup, wf_w2v_all_nearness(&setup, reaches[row])));
        wf_weigh_stretch(&setup, &sides[STRETCH], reaches,
                         t->columns.loads + (sides[STRETCH].words - t->columns.words));
    }
    wf_finish_column_loads(&setup, t->columns, all_contexts);
}

static void multiply(wf_w2v_worker *worker, const tile *t, wf_lookahead *ahead)
{
    const wf_matrix in = worker->model->in;
    for (size_t k = 0; k < wf_round_up(t->own.count, WF_PANEL_ROWS); k++)
        wf_copy_row(t->copies + k * wf_row_vecs(in), in, t->own.words[k < t->own.count ? k : 0]);
    wf_end_stage(worker, WF_W2V_GATHER_IN);
    weigh_pairs(worker, t);
    for (uint32_t first = 0; first < t->own.count; first += WF_PANEL_ROWS) {
        wf_panel sides[N_SIDES];
        open_panel(worker, t, first, sides);
        for (const wf_panel *p = sides; p < sides + N_SIDES; p++)
            wf_find_errors(worker, p, ahead);
        wf_find_changes(sides, N_SIDES, ahead, t->changes + first * wf_row_vecs(in));
    }
    wf_fetch_rest(ahead);
    wf_end_stage(worker, WF_W2V_PRODUCTS);
}

/* The rows of the next tile that this one has not brought in. Their first lines are asked for at
 * once, so that the TLB's misses overlap. Only so many lines can be on their way, from memory or
 * from another core, so the rest are spread over the whole of this tile. */
static void look_ahead(wf_w2v_worker *worker, const tile *now, const tile *next, wf_lookahead *in,
                       wf_lookahead *out)
{
    const uint32_t pool = worker->setup->pool;
    const uint32_t n_shared = now->span.band_first + now->span.n_band - next->span.band_first;
    wf_list_ahead(worker, next->columns.words, pool);
    for (uint32_t i = pool + n_shared;
         i < next->columns.count && worker->n_ahead < WF_COUNT(worker->ahead); i++)
        worker->ahead[worker->n_ahead++] = next->columns.words[i];
    for (uint32_t i = 0; i < worker->n_ahead; i++) {
        __builtin_prefetch(wf_pace_of(worker, worker->ahead[i]));
        __builtin_prefetch(wf_row(worker->model->out, worker->ahead[i]), 1);
    }
    for (uint32_t k = 0; k < next->own.count; k++)
        __builtin_prefetch(wf_row(worker->model->in, next->own.words[k]), 1);

    *in = (wf_lookahead){worker->model->in, next->own.words, next->own.words + next->own.count};
    *out = wf_listed_ahead(worker, worker->model->out, false);
}

static void update_freely(wf_w2v_worker *worker, const tile *t, wf_lookahead *ahead)
{
    const wf_matrix in = worker->model->in;
    _Alignas(wf_vec) float scales[WF_W2V_MAX_COLUMNS + WF_LANES];
    wf_scale_alone(worker, t->columns, scales);
    for (uint32_t first = 0; first < t->own.count; first += WF_PANEL_ROWS) {
        wf_panel sides[N_SIDES];
        open_panel(worker, t, first, sides);
        for (const wf_panel *p = sides; p < sides + N_SIDES; p++) {
            wf_scale_errors(p, scales + (p->words - t->columns.words));
            wf_update_all(p, ahead);
        }
    }
    wf_fetch_rest(ahead);
    wf_end_stage(worker, WF_W2V_UPDATE_OUT);
    wf_scale_alone(worker, t->own, scales);
    for (uint32_t k = 0; k < t->own.count; k++)
        wf_add_to_row(in, t->own.words[k], scales[k], t->changes + k * wf_row_vecs(in));
    wf_end_stage(worker, WF_W2V_UPDATE_IN);
}

WF_INLINE bool is_like_last(const wf_w2v_worker *worker, wf_w2v_tile span)
{
    const wf_w2v_reach *reaches = worker->plan.reaches + span.first;
    return span.n_words == worker->setup->tile &&
           !memcmp(reaches, reaches - span.n_words, span.n_words * sizeof *reaches);
}

/* While a tile trains, the next one's rows are fetched. */
static void train_freely(wf_w2v_worker *worker, uint32_t first, uint32_t end, float rate_step,
                         char *stashes)
{
    const float first_rate = worker->rate;
    tile now = open_tile(worker, first, stashes), next = now;
    void *scratch = wf_stash_part(&worker->stash, stashes, SCRATCH);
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
            look_ahead(worker, &now, &next, &in, &out);
        }
        wf_end_stage(worker, WF_W2V_GATHER_OUT);
        const wf_free_tile whole = {now.span, now.own, now.columns, &in, &out, scratch};
        if (worker->has_bfloat16 && may_round(worker->setup, worker->model)) {
            wf_cpu_w2v_train_bfloat16(worker, whole);
        } else if (suits_quads(worker->setup, worker->model)) {
            out.n_to_skip = 2;
            wf_cpu_w2v_train_quads(worker, whole, item > first && is_like_last(worker, now.span));
        } else {
            in.n_to_skip = out.n_to_skip = 1;
            multiply(worker, &now, &out);
            update_freely(worker, &now, &in);
        }
    }
}

static void before_score(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const tile t = open_tile(worker, item, stash);
    wf_start_stages(worker, item);
    wf_prefetch_to_write((const float *)stash, worker->stash.n_bytes / sizeof(float));
    wf_pools pools;
    wf_open_pools(&pools, item);
    list_rows(worker, &pools, item, &t);
    for (uint32_t k = 0; k < t.own.count; k++)
        wf_prefetch_to_read(wf_row(worker->model->in, t.own.words[k]), worker->model->in.dim);
    wf_list_ahead(worker, t.columns.words, t.columns.count);
    wf_end_stage(worker, WF_W2V_GATHER_OUT);
}

static void score(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const tile t = open_tile(worker, item, stash);
    wf_lookahead ahead = wf_listed_ahead(worker, worker->model->out, true);
    wf_start_stages(worker, item);
    multiply(worker, &t, &ahead);
}

static void before_count(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    wf_prefetch_to_read((const float *)stash, worker->stash.starts[ERRORS] / sizeof(float));
}

static void count_loads(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const tile t = open_tile(worker, item, stash);
    wf_add_loads(worker, t.own, wf_in_load(worker, 0));
    wf_add_loads(worker, t.columns, wf_out_load(worker, 0));
}

static void before_apply(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const tile t = open_tile(worker, item, stash);
    const size_t row_floats = wf_row_vecs(worker->model->in) * WF_LANES;
    wf_start_stages(worker, item);
    wf_prefetch_to_read(t.errors, (size_t)((const float *)t.changes - t.errors));
    for (uint32_t k = 0; k < t.own.count; k++) {
        if (!wf_owns_row(worker, t.own.words[k])) continue;
        wf_prefetch_to_read((const float *)t.changes + k * row_floats, row_floats);
        wf_prefetch_row(worker->model->in, t.own.words[k]);
    }
    wf_list_owned(worker, t.columns.words, t.columns.count);
    wf_end_stage(worker, WF_W2V_UPDATE_OUT);
}

static void apply(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const tile t = open_tile(worker, item, stash);
    const wf_matrix in = worker->model->in;
    wf_lookahead ahead = wf_listed_ahead(worker, worker->model->out, false);
    wf_start_stages(worker, item);
    for (uint32_t first = 0; first < t.own.count; first += WF_PANEL_ROWS) {
        wf_panel sides[N_SIDES];
        open_panel(worker, &t, first, sides);
        for (const wf_panel *p = sides; p < sides + N_SIDES; p++)
            wf_update_owned(worker, p, wf_out_load(worker, 0), &ahead);
    }
    wf_end_stage(worker, WF_W2V_UPDATE_OUT);
    for (uint32_t k = 0; k < t.own.count; k++) {
        const uint32_t word = t.own.words[k];
        if (wf_owns_row(worker, word))
            wf_add_to_row(in, word, wf_round_scale(worker, wf_in_load(worker, 0), word),
                          t.changes + k * wf_row_vecs(in));
    }
    wf_end_stage(worker, WF_W2V_UPDATE_IN);
}

const wf_w2v_method wf_cpu_w2v_tiles = {
    .lay_out = lay_out,
    .train_freely = train_freely,
    .score = score,
    .count_loads = count_loads,
    .apply = apply,
    .before_score = before_score,
    .before_count = before_count,
    .before_apply = before_apply,
};
