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

static void find_loads(const wf_w2v_worker *worker, const tile *t)
{
    const wf_w2v_setup *setup = worker->setup;
    const wf_w2v_reach *reaches = worker->plan.reaches + t->span.first;
    uint32_t all_contexts = 0;
    for (uint32_t k = 0; k < t->own.count; k++) {
        const uint32_t contexts = wf_w2v_all_nearness(setup, reaches[k]);
        t->own.loads[k] = wf_w2v_word_load(setup, contexts);
        all_contexts += contexts;
    }
    const uint32_t pool_load = wf_w2v_pool_load(setup, all_contexts);
    for (uint32_t n = 0; n < setup->pool; n++)
        t->columns.loads[n] = pool_load;

    for (uint32_t at = 0; at < t->span.n_band; at += WF_LANES) {
        wf_ivec sums = {0};
        for (uint32_t k = 0; k < t->own.count; k++)
            sums += nearness_from(setup, reaches[k],
                                  (int32_t)(t->span.band_first + at - t->span.first - k));
        /* wf_w2v_band_load. The sums are small, so that floats divide them exactly enough. */
        const wf_vec rounded = __builtin_convertvector(sums + (int32_t)setup->window - 1, wf_vec);
        const wf_ivec loads = __builtin_convertvector(rounded / (float)setup->window, wf_ivec);
        memcpy(t->columns.loads + setup->pool + at, &loads, sizeof loads);
    }
}

/* Both fill the errors of a panel, whose words have these windows. */
static void judge_pool(wf_w2v_worker *worker, const wf_panel *p, const wf_w2v_reach *reaches,
                       wf_lookahead *ahead)
{
    const wf_w2v_setup *setup = worker->setup;
    wf_panel_dots dots;
    wf_panel_tally tally = {0};
    float weights[WF_PANEL_ROWS];
    for (size_t row = 0; row < WF_PANEL_ROWS; row++)
        weights[row] = wf_w2v_pool_weight(setup, wf_w2v_all_nearness(setup, reaches[row]));

    for (size_t at = 0; at < p->n_columns; at += WF_LANES) {
        const wf_ivec is_column = wf_lane_numbers() < (int32_t)(p->n_columns - at);
        wf_panel_pairs pairs;
        wf_find_dots(p, at, ahead, dots);
        WF_UNROLL
        for (size_t row = 0; row < WF_PANEL_ROWS; row++) {
            pairs.labels[row] = (wf_ivec){0};
            pairs.weights[row] = (wf_vec)(is_column & (wf_ivec)wf_splat(weights[row]));
        }
        wf_judge_panel(worker, p, at, dots, &pairs, &tally);
    }
    wf_add_to_tally(worker, tally);
}

static void judge_stretch(wf_w2v_worker *worker, const wf_panel *p, const wf_w2v_reach *reaches,
                          wf_lookahead *ahead)
{
    const wf_w2v_setup *setup = worker->setup;
    const float per_width = 1 / (float)setup->window;
    wf_panel_dots dots;
    wf_panel_tally tally = {0};
    for (size_t at = 0; at < p->n_columns; at += WF_LANES) {
        wf_panel_pairs pairs;
        wf_find_dots(p, at, ahead, dots);
        WF_UNROLL
        for (int32_t row = 0; row < WF_PANEL_ROWS; row++) {
            const wf_ivec nearness =
                nearness_from(setup, reaches[row], (int32_t)at - reaches[0].left - row);
            pairs.labels[row] = ~(wf_ivec){0};
            pairs.weights[row] = per_width * __builtin_convertvector(nearness, wf_vec);
        }
        wf_judge_panel(worker, p, at, dots, &pairs, &tally);
    }
    wf_add_to_tally(worker, tally);
}

static void multiply(wf_w2v_worker *worker, const tile *t, wf_lookahead *ahead)
{
    const wf_matrix in = worker->model->in;
    for (size_t k = 0; k < wf_round_up(t->own.count, WF_PANEL_ROWS); k++)
        wf_copy_row(t->copies + k * wf_row_vecs(in), in, t->own.words[k < t->own.count ? k : 0]);
    wf_end_stage(worker, WF_W2V_GATHER_IN);
    for (uint32_t first = 0; first < t->own.count; first += WF_PANEL_ROWS) {
        wf_panel sides[N_SIDES];
        open_panel(worker, t, first, sides);
        wf_w2v_reach reaches[WF_PANEL_ROWS] = {0}; /* Words past the last have no pairs. */
        for (uint32_t row = 0; row < WF_MIN(t->own.count - first, WF_PANEL_ROWS); row++)
            reaches[row] = worker->plan.reaches[t->span.first + first + row];
        judge_pool(worker, &sides[POOL], reaches, ahead);
        judge_stretch(worker, &sides[STRETCH], reaches, ahead);
        wf_find_changes(sides, N_SIDES, ahead, t->changes + first * wf_row_vecs(in));
    }
    wf_fetch_rest(ahead);
    wf_end_stage(worker, WF_W2V_PRODUCTS);
}

/* Without locks, a tile is damped as if it were a round: wf_w2v_scale, in vectors. */
static void scale_alone(const wf_w2v_worker *worker, rows r, float *scales)
{
    memset(scales, 0, wf_round_up(r.count, WF_LANES) * sizeof *scales);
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

/* The rows of the next tile that this one has not brought in. Many are in another core's cache, and
 * only so many lines can be on their way at once, so they are spread over the whole of this tile.
 */
static void look_ahead(wf_w2v_worker *worker, const tile *now, const tile *next, wf_lookahead *in,
                       wf_lookahead *out)
{
    const uint32_t pool = worker->setup->pool;
    const uint32_t n_shared = now->span.band_first + now->span.n_band - next->span.band_first;
    wf_list_ahead(worker, next->columns.words, pool);
    for (uint32_t i = pool + n_shared;
         i < next->columns.count && worker->n_ahead < WF_COUNT(worker->ahead); i++)
        worker->ahead[worker->n_ahead++] = next->columns.words[i];
    for (uint32_t i = 0; i < worker->n_ahead; i++)
        __builtin_prefetch(&worker->setup->paces[worker->ahead[i]]);

    *in = (wf_lookahead){worker->model->in, next->own.words, next->own.words + next->own.count};
    *out = wf_listed_ahead(worker, worker->model->out, false);
    in->n_to_skip = out->n_to_skip = 1;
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
            const float *of_side = scales + (p->words - t->columns.words);
            for (size_t a = 0; a < p->n_columns; a += 2) {
                const size_t b = WF_MIN(a + 1, p->n_columns - 1);
                wf_fetch_ahead(ahead);
                wf_update_two(p, a, of_side[a], b, b > a ? of_side[b] : 0);
            }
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
        find_loads(worker, &now);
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
    find_loads(worker, &t);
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
