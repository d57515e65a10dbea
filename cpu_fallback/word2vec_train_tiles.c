/* Mirrors cuda/word2vec_train_tiles.cu: the successive method.
 *
 * A tile's words are rows of in, and are copied. Its columns are rows of out: the pool, and then
 * the band of kept words that the tile's windows reach. Each panel of six words meets the whole
 * pool, but only its own stretch of the band. */
#include "word2vec_panel.h"

#include <string.h>

enum { POOL, STRETCH, N_SIDES };

/* Rows of one matrix that a tile changes, in whole vectors. A word may be there several times. */
typedef struct rows {
    uint32_t *words;
    uint32_t *loads;
    uint32_t count;
} rows;

typedef struct tile {
    wf_w2v_tile span;
    rows own, columns;
    float *errors; /* A word to a row: the pool's, and then those of its panel's stretch. */
    wf_vec *copies;
    wf_vec *changes;
} tile;

enum { OWN, COLUMNS, ERRORS, COPIES, CHANGES };

WF_INLINE size_t own_room(const wf_w2v_setup *setup)
{
    return wf_round_up(setup->tile + WF_PANEL_ROWS, WF_LANES);
}

WF_INLINE size_t column_room(const wf_w2v_setup *setup)
{
    return wf_error_stride(wf_w2v_max_columns(setup));
}

WF_INLINE size_t error_stride(const wf_w2v_setup *setup)
{
    return wf_round_up(setup->pool, WF_LANES) +
           wf_round_up(WF_PANEL_ROWS + 2 * setup->window, WF_LANES);
}

static wf_stash_layout lay_out(const wf_w2v_setup *setup, const wf_w2v_model *model)
{
    const size_t n_rows = wf_round_up(setup->tile, WF_PANEL_ROWS);
    const size_t rows_bytes = n_rows * wf_row_vecs(model->in) * sizeof(wf_vec);
    return wf_stash_lay_out((size_t[WF_MAX_STASH_PARTS]){
        [OWN] = 2 * own_room(setup) * sizeof(uint32_t),
        [COLUMNS] = 2 * column_room(setup) * sizeof(uint32_t),
        [ERRORS] = n_rows * error_stride(setup) * sizeof(float),
        [COPIES] = rows_bytes,
        [CHANGES] = rows_bytes,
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
                                              t->errors + first * error_stride(setup),
                                              error_stride(setup)};
    sides[STRETCH].words += setup->pool + part.band_first - t->span.band_first;
    sides[STRETCH].n_columns = part.n_band;
    sides[STRETCH].errors += wf_round_up(setup->pool, WF_LANES);
}

/* wf_w2v_nearness of a vector of offsets, from one on. */
WF_INLINE wf_ivec nearness_from(const wf_w2v_setup *setup, wf_w2v_reach reach, int32_t first)
{
    const wf_ivec offsets = first + wf_lane_numbers(), is_left = offsets < 0;
    const wf_ivec is_near = (offsets >= -reach.left) & (offsets <= reach.right) & (offsets != 0);
    const wf_ivec fall = ((offsets ^ is_left) - is_left - 1) & -(int32_t)!setup->fixed_window;
    return is_near & ((int32_t)setup->window - fall);
}

static void list_rows(const wf_w2v_worker *worker, uint32_t item, const tile *t)
{
    const wf_w2v_setup *setup = worker->setup;
    const wf_w2v_plan *plan = &worker->plan;
    uint32_t *pool = t->columns.words; /* It holds its random bits first. */
    wf_draw_many(wf_w2v_draws(setup, plan, WF_DRAW_NEGATIVE), plan->position + item, 0, 0, 1,
                 (setup->pool + 3) / 4, pool);
    for (uint32_t n = 0; n < setup->pool; n++)
        pool[n] = wf_alias_draw(setup->noise, setup->n_words, pool[n]);
    memcpy(t->columns.words + setup->pool, plan->words + t->span.band_first,
           t->span.n_band * sizeof *plan->words);
    t->columns.words[t->columns.count] = t->columns.words[0];
    memcpy(t->own.words, plan->words + t->span.first, t->own.count * sizeof *plan->words);
}

/* Gives a panel's pairs their weights, and adds their nearness to that of its stretch's columns. */
WF_INLINE void weigh_panel(const wf_w2v_setup *setup, const wf_panel sides[N_SIDES],
                           const wf_w2v_reach *reaches, uint32_t *nearness)
{
    for (size_t row = 0; row < WF_PANEL_ROWS; row++) {
        const float weight = wf_w2v_pool_weight(setup, wf_w2v_all_nearness(setup, reaches[row]));
        for (size_t at = 0; at < sides[POOL].n_columns; at += WF_LANES)
            *wf_errors_at(&sides[POOL], row, at) = wf_select(
                wf_lane_numbers() < (int32_t)(setup->pool - at), wf_splat(-weight), wf_splat(0));
    }
    const float per_width = 1 / (float)setup->window;
    for (size_t at = 0; at < sides[STRETCH].n_columns; at += WF_LANES) {
        wf_ivec sums;
        memcpy(&sums, nearness + at, sizeof sums);
        WF_UNROLL
        for (int32_t row = 0; row < WF_PANEL_ROWS; row++) {
            const wf_ivec near =
                nearness_from(setup, reaches[row], (int32_t)at - reaches[0].left - row);
            *wf_errors_at(&sides[STRETCH], (size_t)row, at) =
                per_width * __builtin_convertvector(near, wf_vec);
            sums += near;
        }
        memcpy(nearness + at, &sums, sizeof sums);
    }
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
        weigh_panel(&setup, sides, reaches,
                    t->columns.loads + (sides[STRETCH].words - t->columns.words));
    }

    /* wf_w2v_band_load. The sums are small, so that floats divide them exactly enough. */
    const int32_t pool_load = (int32_t)wf_w2v_pool_load(&setup, all_contexts);
    for (int32_t at = 0; at < (int32_t)t->columns.count; at += WF_LANES) {
        wf_ivec *loads = (wf_ivec *)(t->columns.loads + at);
        const wf_vec rounded = __builtin_convertvector(*loads + (int32_t)setup.window - 1, wf_vec);
        *loads = __builtin_convertvector(rounded / (float)setup.window, wf_ivec) +
                 (pool_load & (at + wf_lane_numbers() < (int32_t)setup.pool));
    }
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

/* Without locks, a tile is damped as if it were a round: wf_w2v_scale, in vectors. */
static void scale_alone(const wf_w2v_worker *worker, rows r, float *scales)
{
    memset(scales + r.count, 0, sizeof(wf_vec));
    for (uint32_t i = 0; i < r.count; i++)
        scales[i] = worker->setup->paces[r.words[i]];
    for (uint32_t at = 0; at < r.count; at += WF_LANES) {
        const wf_ivec words = *(const wf_ivec *)(r.words + at);
        wf_ivec loads = {0};
#pragma GCC unroll 4
        for (uint32_t i = 0; i < r.count; i++)
            loads += (words == (int32_t)r.words[i]) & (int32_t)r.loads[i];
        const wf_vec pushes = __builtin_convertvector(loads, wf_vec) * worker->rate;
        *(wf_vec *)(scales + at) = wf_min(WF_W2V_MAX_PUSH / pushes, *(wf_vec *)(scales + at));
    }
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
        __builtin_prefetch(&worker->setup->paces[worker->ahead[i]]);
        __builtin_prefetch(wf_row(worker->model->out, worker->ahead[i]), 1);
    }
    for (uint32_t k = 0; k < next->own.count; k++)
        __builtin_prefetch(wf_row(worker->model->in, next->own.words[k]), 1);

    *in = (wf_lookahead){worker->model->in, next->own.words, next->own.words + next->own.count};
    *out = wf_listed_ahead(worker, worker->model->out, false);
    in->n_to_skip = out->n_to_skip = 1;
}

WF_INLINE void scale_errors(const wf_panel *p, const float *scales)
{
    for (size_t at = 0; at < p->n_columns; at += WF_LANES) {
        wf_vec of_columns;
        memcpy(&of_columns, scales + at, sizeof of_columns);
        WF_UNROLL
        for (size_t row = 0; row < WF_PANEL_ROWS; row++)
            *wf_errors_at(p, row, at) *= of_columns;
    }
}

static void update_freely(wf_w2v_worker *worker, const tile *t, wf_lookahead *ahead)
{
    const wf_matrix in = worker->model->in;
    _Alignas(wf_vec) float scales[WF_W2V_MAX_COLUMNS + WF_LANES];
    scale_alone(worker, t->columns, scales);
    for (uint32_t first = 0; first < t->own.count; first += WF_PANEL_ROWS) {
        wf_panel sides[N_SIDES];
        open_panel(worker, t, first, sides);
        for (const wf_panel *p = sides; p < sides + N_SIDES; p++) {
            scale_errors(p, scales + (p->words - t->columns.words));
            wf_update_all(p, ahead);
        }
    }
    wf_fetch_rest(ahead);
    wf_end_stage(worker, WF_W2V_UPDATE_OUT);
    scale_alone(worker, t->own, scales);
    for (uint32_t k = 0; k < t->own.count; k++)
        wf_add_to_row(in, t->own.words[k], scales[k], t->changes + k * wf_row_vecs(in));
    wf_end_stage(worker, WF_W2V_UPDATE_IN);
}

/* While a tile trains, the next one's rows are fetched. */
static void train_freely(wf_w2v_worker *worker, uint32_t first, uint32_t end, float rate_step,
                         char *stashes)
{
    const float first_rate = worker->rate;
    tile now = open_tile(worker, first, stashes), next = now;
    list_rows(worker, first, &now);

    for (uint32_t item = first; item < end; item++, now = next) {
        wf_lookahead in = {0}, out = {0};
        wf_start_stages(worker, item);
        worker->rate = first_rate - (float)(item - first) * rate_step;
        if (item + 1 < end) {
            next = open_tile(worker, item + 1,
                             stashes + (item + 1 - first) % 2 * worker->stash.n_bytes);
            list_rows(worker, item + 1, &next);
            look_ahead(worker, &now, &next, &in, &out);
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
    wf_prefetch_to_write((const float *)stash, worker->stash.n_bytes / sizeof(float));
    list_rows(worker, item, &t);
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

static void add_loads(const wf_w2v_worker *worker, rows r, uint64_t *loads)
{
    for (uint32_t i = 0; i < r.count; i++)
        if (wf_owns_row(worker, r.words[i])) wf_add_load(worker, &loads[r.words[i]], r.loads[i]);
}

static void count_loads(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const tile t = open_tile(worker, item, stash);
    add_loads(worker, t.own, wf_in_load(worker, 0));
    add_loads(worker, t.columns, wf_out_load(worker, 0));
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
