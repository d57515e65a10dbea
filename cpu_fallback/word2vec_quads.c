/* A quad is four of a tile's words. It meets the pool and its own stretch of the band, and its
 * pairs lie column after column, four to a column. Beside panels of six, that spends less on pairs
 * that no window holds, and leaves no lane of a sigmoid idle.
 *
 * Each of the three products keeps 3 x 4 vectors in twelve registers. */
#include "word2vec_free_tile.h"

enum {
    QUAD = 4,
    TILE = WF_MAX_FREE_TILE,
    PER_VEC = WF_LANES / QUAD, /* Columns in a vector of pairs. */
    WIDTH = 3,
};

typedef struct quad {
    uint32_t first; /* Of the tile's words. */
    uint32_t start; /* Of the tile's vectors of pairs. */
    uint32_t n_columns;
    uint32_t gap; /* The columns that it passes over after the pool, which are a multiple of 4. */
} quad;

/* What depends only on the words' reaches. Within a line, it is the same from tile to tile. */
typedef struct shape {
    quad quads[TILE / QUAD];
    size_t n_pair_vecs;
    double all_weight;
    _Alignas(wf_vec) uint32_t own_loads[TILE + WF_LANES];
    _Alignas(wf_vec) uint32_t loads[WF_W2V_MAX_COLUMNS + WF_LANES];
    wf_vec weights[];
} shape;

typedef struct work {
    wf_free_tile tile;
    shape *shape;
    size_t pool; /* Made up to a multiple of four, from the band. */
    size_t n_vecs;
    size_t room; /* For columns. */

    wf_vec *own_rows[TILE];
    wf_vec (*copies)[TILE]; /* Of those, a vector of each at a time. */
    wf_vec **rows;          /* Of the tile's columns, and then of each quad's. */
    wf_vec *pairs;          /* Their margins, and then their errors times the words' scales. */
    wf_vec *moves;          /* Their errors times the columns' scales. */
    wf_vec *spare;
} work;

enum { SHAPE, COPIES, ROWS, PAIRS, SPARE, MOVES };

WF_INLINE size_t column_room(const wf_w2v_setup *setup)
{
    return wf_round_up(wf_w2v_max_columns(setup), QUAD) + QUAD;
}

WF_INLINE wf_stash_layout lay_out(const wf_w2v_setup *setup, const wf_w2v_model *model)
{
    const size_t room = column_room(setup), pairs_bytes = room * sizeof(float[TILE]);
    return wf_stash_lay_out((size_t[WF_MAX_STASH_PARTS]){
        [SHAPE] = sizeof(shape) + pairs_bytes,
        [COPIES] = wf_row_vecs(model->in) * sizeof(wf_vec[TILE]),
        [ROWS] = (1 + TILE / QUAD) * room * sizeof(wf_vec *),
        [PAIRS] = pairs_bytes,
        [SPARE] = WF_MAX(pairs_bytes, room * sizeof(wf_vec)),
        [MOVES] = pairs_bytes,
    });
}

size_t wf_cpu_w2v_quads_bytes(const wf_w2v_setup *setup, const wf_w2v_model *model)
{
    return lay_out(setup, model).n_bytes;
}

/* Which of the tile's columns a quad's column is. */
WF_INLINE size_t column_of(size_t pool, quad q, size_t i)
{
    return i < pool ? i : i + q.gap;
}

WF_INLINE wf_vec **rows_of(const work *w, quad q)
{
    return w->rows + (1 + q.first / QUAD) * w->room;
}

WF_INLINE wf_vec *moves_of(const work *w, quad q)
{
    return w->moves + q.first * w->room / WF_LANES;
}

/* Fills every four lanes with the next four values. It reads a whole vector. */
WF_INLINE wf_ivec by_word(const void *values)
{
    wf_ivec all;
    memcpy(&all, values, sizeof all);
    return __builtin_shufflevector(all, all, WF_EACH_LANE(WF_WITHIN_FOUR, 0));
}

static void cut_quads(const wf_w2v_worker *worker, const work *w)
{
    const wf_w2v_tile span = w->tile.span;
    shape *s = w->shape;
    s->n_pair_vecs = 0;
    for (uint32_t first = 0; first < span.n_words; first += QUAD) {
        const wf_w2v_tile part =
            wf_w2v_tile_from(&worker->plan, span.first + first, WF_MIN(span.n_words - first, QUAD));
        const uint32_t column = worker->setup->pool + part.band_first - span.band_first;
        const uint32_t gap = (uint32_t)(WF_MAX(column - column % QUAD, w->pool) - w->pool);
        const quad q = {first, (uint32_t)s->n_pair_vecs, column + part.n_band - gap, gap};
        s->quads[first / QUAD] = q;
        s->n_pair_vecs += wf_div_up(q.n_columns, PER_VEC);
    }
}

/* Finds the weight of each pair, and the load on each row. */
static void weigh_pairs(const wf_w2v_worker *worker, const work *w)
{
    const wf_w2v_setup setup = *worker->setup; /* A copy, which no store can change. */
    const wf_free_tile t = w->tile;
    const size_t n_columns = wf_round_up(t.columns.count, WF_LANES), pool = w->pool;
    const wf_word_weights own = wf_weigh_words(&setup, &worker->plan, &t);
    wf_ivec *nearness = (wf_ivec *)w->spare; /* Of each column, in four parts. */
    memset(nearness, 0, n_columns * sizeof(int32_t[QUAD]));

    wf_vec *weights = w->shape->weights;
    for (size_t first = 0; first < t.own.count; first += QUAD) {
        const quad q = w->shape->quads[first / QUAD];
        const wf_ivec lefts = by_word(own.lefts + first), rights = by_word(own.rights + first);
        const wf_vec of_pool = (wf_vec)by_word(own.of_pool + first);
        const wf_ivec places = (int32_t)(setup.pool + t.span.first - t.span.band_first + first) +
                               (wf_ivec){WF_EACH_LANE(WF_WITHIN_FOUR, 0)};
        size_t i = 0;
        for (; i + PER_VEC <= setup.pool; i += PER_VEC)
            *weights++ = of_pool;
        for (; i < q.n_columns; i += PER_VEC) {
            const size_t column = column_of(pool, q, i);
            const wf_ivec columns = (int32_t)column + (wf_ivec){WF_EACH_LANE(WF_WHICH_FOUR, 0)};
            const wf_ivec near = wf_nearness_vec(&setup, lefts, rights, columns - places);
            *weights++ = wf_weigh_pairs(&setup, columns, of_pool, near);
            nearness[column / PER_VEC] += near;
        }
    }
    const int32_t *restrict parts = (const int32_t *)nearness;
    uint32_t *restrict loads = t.columns.loads;
    for (size_t i = 0; i < n_columns; i++, parts += QUAD)
        loads[i] = (uint32_t)(parts[0] + parts[1] + parts[2] + parts[3]);
    wf_finish_column_loads(&setup, t.columns, own.all_contexts);
    w->shape->all_weight = (double)own.all_contexts * setup.n_samples / setup.window;
}

/* Spare places get rows too. Their errors will be zero. */
static void find_rows(const wf_w2v_model *model, work *w)
{
    const wf_matrix in = model->in, out = model->out;
    const wf_tile_rows own = w->tile.own, columns = w->tile.columns;
    const size_t n_vecs = w->n_vecs, room = w->room, pool = w->pool;
    wf_vec **rows = w->rows, (*copies)[TILE] = w->copies;
    for (size_t i = 0; i < columns.count; i++)
        rows[i] = wf_row_of(out, columns.words[i]);
    for (size_t i = columns.count; i < room; i++)
        rows[i] = rows[0];

    for (size_t first = 0; first < own.count; first += QUAD) {
        const quad q = w->shape->quads[first / QUAD];
        wf_vec **its_rows = rows_of(w, q), *words[QUAD];
        for (size_t i = 0; i < q.n_columns + QUAD; i += QUAD)
            memcpy(its_rows + i, rows + column_of(pool, q, i), QUAD * sizeof *rows);
        WF_UNROLL
        for (size_t k = first; k < first + QUAD; k++)
            w->own_rows[k] = words[k - first] = wf_row_of(in, own.words[k < own.count ? k : 0]);
        for (size_t v = 0; v < n_vecs; v++) {
            WF_UNROLL
            for (size_t k = 0; k < QUAD; k++)
                copies[v][first + k] = words[k][v];
        }
    }
}

WF_APART void find_margins(const work *w, quad q, float offset)
{
    const size_t n_vecs = w->n_vecs, n = wf_div_up(q.n_columns, PER_VEC);
    wf_vec **rows = rows_of(w, q), *parts = w->spare, *margins = w->pairs + q.start;
    const wf_vec *weights = w->shape->weights + q.start, *copies = w->copies[0] + q.first;
    for (size_t first = 0; first < n * PER_VEC; first += WIDTH) {
        wf_vec dots[WIDTH][QUAD] = {0};
        wf_fetch_ahead(w->tile.out_ahead);
        for (size_t v = 0; v < n_vecs; v++) {
            wf_vec values[WIDTH];
            WF_UNROLL
            for (size_t i = 0; i < WIDTH; i++)
                values[i] = wf_load_once(rows[first + i] + v);
            WF_UNROLL
            for (size_t k = 0; k < QUAD; k++) {
                const wf_vec word = wf_load_once(copies + v * TILE + k);
                WF_UNROLL
                for (size_t i = 0; i < WIDTH; i++)
                    dots[i][k] += values[i] * word;
            }
        }
        WF_UNROLL
        for (size_t i = 0; i < WIDTH; i++)
            parts[first + i] = wf_fold_four(dots[i]);
    }
    for (size_t i = 0; i < n; i++)
        margins[i] = wf_margin_vec(wf_fold_fours(parts + i * PER_VEC) - offset, weights[i]);
}

/* A sigmoid is a long chain of dependent steps, so each part has a loop, whose turns overlap. */
WF_APART void find_errors(wf_w2v_worker *worker, const work *w)
{
    const size_t n = w->shape->n_pair_vecs;
    const wf_vec *weights = w->shape->weights;
    wf_vec *pairs = w->pairs, *tails = w->spare, loss = {0};
    const float rate = worker->rate;
    for (size_t i = 0; i < n; i++)
        tails[i] = wf_tail_vec(pairs[i]);
    for (size_t i = 0; i < n; i++)
        loss += wf_abs(weights[i]) * wf_loss_vec(pairs[i], tails[i]);
    for (size_t i = 0; i < n; i++)
        pairs[i] = weights[i] * rate * wf_miss_vec(pairs[i], tails[i]);
    worker->tally.loss += wf_sum(loss);
    worker->tally.n_pairs += w->shape->all_weight;
}

WF_APART void scale_errors(const wf_w2v_worker *worker, const work *w)
{
    _Alignas(wf_vec) float own_scales[TILE + WF_LANES], scales[WF_W2V_MAX_COLUMNS + 2 * WF_LANES];
    wf_scale_alone(worker, w->tile.own, own_scales);
    wf_scale_alone(worker, w->tile.columns, scales);
    const size_t pool = w->pool;
    wf_vec *errors = w->pairs;
    for (size_t first = 0; first < w->tile.own.count; first += QUAD) {
        const quad q = w->shape->quads[first / QUAD];
        const wf_vec of_words = (wf_vec)by_word(own_scales + first);
        wf_vec *moves = moves_of(w, q);
        for (size_t i = 0; i < q.n_columns; i += PER_VEC) {
            *moves++ = *errors * (wf_vec)wf_spread(scales + column_of(pool, q, i));
            *errors++ *= of_words;
        }
        memset(moves, 0, (WIDTH - 1) * sizeof(float[QUAD]));
    }
}

/* Changes a quad's rows, in a few vectors from v on. Some of them may be one row. */
WF_INLINE void update_some(const work *w, quad q, size_t v, size_t width)
{
    const float *errors = (const float *)(w->pairs + q.start);
    wf_vec **rows = rows_of(w, q), changes[QUAD][WIDTH] = {0};
    wf_fetch_ahead(w->tile.in_ahead);
    for (size_t column = 0; column < q.n_columns; column++, errors += QUAD) {
        wf_vec values[WIDTH];
        WF_UNROLL
        for (size_t i = 0; i < width; i++)
            values[i] = wf_load_once(rows[column] + v + i);
        WF_UNROLL
        for (size_t i = 0; i < QUAD * width; i++)
            changes[i / width][i % width] += errors[i / width] * values[i % width];
    }
    WF_UNROLL
    for (size_t k = 0; k < QUAD; k++) {
        wf_vec *row = w->own_rows[q.first + k] + v;
        WF_UNROLL
        for (size_t i = 0; i < width; i++)
            row[i] += changes[k][i];
    }
}

/* A width of 1 has too few sums to fill the pipes, so four vectors go as two and two. */
WF_APART void update_words(const work *w, quad q)
{
    const size_t n_vecs = w->n_vecs;
    size_t v = 0;
    for (; v + WIDTH <= n_vecs && v + 4 != n_vecs; v += WIDTH)
        update_some(w, q, v, WIDTH);
    for (; v + 2 <= n_vecs; v += 2)
        update_some(w, q, v, 2);
    if (v < n_vecs) update_some(w, q, v, 1);
}

/* Some of the columns at hand may be one row. */
WF_APART void update_columns(const work *w, quad q)
{
    const size_t n_vecs = w->n_vecs;
    const float *moves = (const float *)moves_of(w, q);
    const wf_vec *copies = w->copies[0] + q.first;
    for (size_t first = 0; first < q.n_columns; first += WIDTH) {
        wf_vec factors[WIDTH][QUAD], *rows[WIDTH];
        wf_fetch_ahead(w->tile.out_ahead);
        memcpy(rows, rows_of(w, q) + first, sizeof rows);
        WF_UNROLL
        for (size_t i = 0; i < WIDTH * QUAD; i++)
            factors[i / QUAD][i % QUAD] = wf_splat(*moves++);
        for (size_t v = 0; v < n_vecs; v++) {
            wf_vec changes[WIDTH];
            WF_UNROLL
            for (size_t k = 0; k < QUAD; k++) {
                const wf_vec word = wf_load_once(copies + v * TILE + k);
                WF_UNROLL
                for (size_t i = 0; i < WIDTH; i++)
                    changes[i] = k == 0 ? factors[i][k] * word : changes[i] + factors[i][k] * word;
            }
            WF_UNROLL
            for (size_t i = 0; i < WIDTH; i++)
                rows[i][v] += changes[i];
        }
    }
}

void wf_cpu_w2v_train_quads(wf_w2v_worker *worker, wf_free_tile t, bool is_like_last)
{
    const wf_stash_layout layout = lay_out(worker->setup, worker->model);
    work w = {
        .tile = t,
        .shape = wf_stash_part(&layout, t.scratch, SHAPE),
        .pool = wf_round_up(worker->setup->pool, QUAD),
        .n_vecs = wf_row_vecs(worker->model->in),
        .room = column_room(worker->setup),
        .copies = wf_stash_part(&layout, t.scratch, COPIES),
        .rows = wf_stash_part(&layout, t.scratch, ROWS),
        .pairs = wf_stash_part(&layout, t.scratch, PAIRS),
        .spare = wf_stash_part(&layout, t.scratch, SPARE),
        .moves = wf_stash_part(&layout, t.scratch, MOVES),
    };
    w.tile.own.loads = w.shape->own_loads;
    w.tile.columns.loads = w.shape->loads;
    if (!is_like_last) {
        cut_quads(worker, &w);
        weigh_pairs(worker, &w);
    }
    find_rows(worker->model, &w);
    wf_end_stage(worker, WF_W2V_GATHER_IN);

    const quad *quads = w.shape->quads, *end = quads + wf_div_up(t.own.count, QUAD);
    for (const quad *q = quads; q < end; q++)
        find_margins(&w, *q, worker->setup->offset);
    find_errors(worker, &w);
    scale_errors(worker, &w);
    wf_end_stage(worker, WF_W2V_PRODUCTS);
    for (const quad *q = quads; q < end; q++)
        update_words(&w, *q);
    wf_fetch_rest(t.in_ahead);
    wf_end_stage(worker, WF_W2V_UPDATE_IN);
    for (const quad *q = quads; q < end; q++)
        update_columns(&w, *q);
    wf_fetch_rest(t.out_ahead);
    wf_end_stage(worker, WF_W2V_UPDATE_OUT);
}
