/* As on a GPU's tensor cores, the operands of the three products are rounded, while the model and
 * the sums stay floats. That halves the instructions of each product.
 *
 * Pairs come in blocks of four words by four columns, so that a block's dots fill one vector. Its
 * lane 4 w + c is that of word w and column c. A block that no window reaches is passed over. */
#include "bfloat16.h"
#include "word2vec_free_tile.h"

enum { SIDE = 4, MAX_DOWN = WF_MAX_FREE_TILE / SIDE, SHORT_TILE = 6 };

/* A block's errors are kept twice, as twins. Those of two columns are for the words' changes, and
 * those of two words for the columns'. */
#define OF_TWO_COLUMNS(word, column) ((word) % SIDE * 2 + (column) % SIDE / 2)
#define OF_TWO_WORDS(word, column) (8 + (column) % SIDE * 2 + (word) % SIDE / 2)

typedef union block {
    wf_vec weights;
    wf_twins errors;
} block;

/* A block with pairs. */
typedef struct live {
    wf_vec margins, tails;
    const float *scales; /* Of its columns. */
    block *block;
} live;

typedef struct work {
    wf_free_tile tile;
    wf_matrix in, out;
    size_t n_rows; /* SHORT_TILE or WF_MAX_FREE_TILE: a constant in each copy of the loops. */
    size_t n_down, n_across; /* Blocks. */
    size_t n_vecs, n_narrow; /* In a row of floats, and in one of bfloat16. */

    wf_twins *words;   /* Their rows, narrowed. */
    wf_twins *zipped;  /* And two to a row. */
    wf_twins *columns; /* The four at hand, narrowed. */
    block *blocks;     /* Down, and then across. */
    live *lives;
} work;

enum { WORDS, ZIPPED, COLUMNS, BLOCKS, LIVES };

WF_INLINE wf_stash_layout lay_out(const wf_w2v_setup *setup, const wf_w2v_model *model)
{
    const size_t n_vecs = wf_row_vecs(model->in), n_narrow = wf_div_up(n_vecs, 2);
    const size_t n_blocks = MAX_DOWN * wf_div_up(wf_w2v_max_columns(setup), SIDE);
    return wf_stash_lay_out((size_t[WF_MAX_STASH_PARTS]){
        [WORDS] = WF_MAX_FREE_TILE * n_narrow * sizeof(wf_twins),
        [ZIPPED] = WF_MAX_FREE_TILE / 2 * n_vecs * sizeof(wf_twins),
        [COLUMNS] = SIDE * n_narrow * sizeof(wf_twins),
        [BLOCKS] = n_blocks * sizeof(block),
        [LIVES] = n_blocks * sizeof(live),
    });
}

size_t wf_cpu_w2v_bfloat16_bytes(const wf_w2v_setup *setup, const wf_w2v_model *model)
{
    return lay_out(setup, model).n_bytes;
}

/* Four rows, a vector of each at a time. */
WF_INLINE void narrow_rows(const work *w, wf_matrix matrix, const uint32_t *words, wf_twins *to)
{
    const wf_vec *rows[SIDE];
    WF_UNROLL
    for (size_t i = 0; i < SIDE; i++)
        rows[i] = wf_row_of(matrix, words[i]);
    size_t v = 0;
    for (; v + 2 <= w->n_vecs; v += 2, to += SIDE) {
        WF_UNROLL
        for (size_t i = 0; i < SIDE; i++)
            to[i] = wf_narrow(rows[i][v], rows[i][v + 1]);
    }
    if (v == w->n_vecs) return;
    WF_UNROLL
    for (size_t i = 0; i < SIDE; i++)
        to[i] = wf_narrow(rows[i][v], wf_splat(0));
}

WF_INLINE void copy_words(const work *w)
{
    const uint32_t *words = w->tile.own.words;
    for (size_t down = 0; down < w->n_down; down++)
        narrow_rows(w, w->in, words + SIDE * down, w->words + SIDE * down * w->n_narrow);
    wf_twins *zipped = w->zipped;
    for (size_t v = 0; v < w->n_vecs; v++) {
        WF_UNROLL
        for (size_t k = 0; k < w->n_rows; k += 2)
            *zipped++ = wf_zip(wf_row_of(w->in, words[k])[v], wf_row_of(w->in, words[k + 1])[v]);
    }
}

/* Finds the weight of each pair, and the load on each row. */
WF_INLINE void weigh_pairs(const wf_w2v_worker *worker, const work *w)
{
    const wf_w2v_setup setup = *worker->setup; /* A copy, which no store can change. */
    const wf_w2v_tile span = w->tile.span;
    const wf_word_weights own = wf_weigh_words(&setup, &worker->plan, &w->tile);

    const int32_t start = (int32_t)(span.band_first - span.first - setup.pool);
    for (size_t across = 0; across < w->n_across; across++) {
        const wf_ivec columns =
            (int32_t)(SIDE * across) + (wf_ivec){WF_EACH_LANE(WF_WITHIN_FOUR, 0)};
        wf_ivec sums = {0};
        WF_UNROLL
        for (size_t down = 0; down < w->n_down; down++) {
            const wf_ivec words =
                (int32_t)(SIDE * down) + (wf_ivec){WF_EACH_LANE(WF_WHICH_FOUR, 0)};
            const wf_ivec near =
                wf_nearness_vec(&setup, wf_spread(own.lefts + SIDE * down),
                                wf_spread(own.rights + SIDE * down), start + columns - words);
            w->blocks[across * w->n_down + down].weights =
                wf_weigh_pairs(&setup, columns, (wf_vec)wf_spread(own.of_pool + SIDE * down), near);
            sums += near;
        }
        sums += __builtin_shufflevector(sums, sums, WF_EACH_LANE(WF_SWAPPED, 8));
        sums += __builtin_shufflevector(sums, sums, WF_EACH_LANE(WF_SWAPPED, 4));
        memcpy(w->tile.columns.loads + SIDE * across, &sums, SIDE * sizeof(uint32_t));
    }
    wf_finish_column_loads(&setup, w->tile.columns, own.all_contexts);
}

WF_INLINE wf_vec find_dots(const work *w, const wf_twins *words)
{
    wf_vec sums[SIDE * SIDE] = {0}, pairs[SIDE * SIDE / 2];
    for (size_t v = 0; v < SIDE * w->n_narrow; v += SIDE) {
        WF_UNROLL
        for (size_t i = 0; i < SIDE * SIDE; i++)
            sums[i] = wf_add_products(sums[i], words[v + i / SIDE], w->columns[v + i % SIDE]);
    }
    WF_UNROLL
    for (size_t i = 0; i < WF_COUNT(pairs); i++)
        pairs[i] = wf_fold_two(sums[2 * i], sums[2 * i + 1]);
    return wf_fold_pairs(pairs);
}

/* Returns the number of live blocks. The others are zero, as weights and as errors. */
WF_INLINE size_t find_margins(const work *w, float offset, const float *scales)
{
    size_t n = 0;
    for (size_t across = 0; across < w->n_across; across++) {
        narrow_rows(w, w->out, w->tile.columns.words + SIDE * across, w->columns);
        for (size_t down = 0; down < w->n_down; down++) {
            block *b = &w->blocks[across * w->n_down + down];
            if (!wf_bits_of(b->weights != 0)) continue;
            wf_fetch_ahead(w->tile.out_ahead);
            const wf_vec dots = find_dots(w, w->words + SIDE * down * w->n_narrow);
            w->lives[n].margins = wf_margin_vec(dots - offset, b->weights);
            w->lives[n].scales = scales + SIDE * across;
            w->lives[n++].block = b;
        }
    }
    return n;
}

/* A sigmoid is a long chain of dependent steps, so each part has a short loop, whose turns overlap.
 */
WF_INLINE void find_errors(wf_w2v_worker *worker, const work *w, size_t n_live)
{
#define TURNED(lane, unused) ((lane) % SIDE * SIDE + (lane) / SIDE)
    const float rate = worker->rate;
    wf_vec loss = {0}, n_pairs = {0};
    for (live *at = w->lives; at < w->lives + n_live; at++)
        at->tails = wf_tail_vec(at->margins);
    for (const live *at = w->lives; at < w->lives + n_live; at++) {
        loss += wf_abs(at->block->weights) * wf_loss_vec(at->margins, at->tails);
        n_pairs += wf_abs(at->block->weights);
    }
    for (const live *at = w->lives; at < w->lives + n_live; at++) {
        const wf_vec errors = at->block->weights * rate * wf_miss_vec(at->margins, at->tails);
        const wf_vec turned = __builtin_shufflevector(errors, errors, WF_EACH_LANE(TURNED, 0));
        at->block->errors = wf_narrow(errors, turned * (wf_vec)wf_spread(at->scales));
    }
    worker->tally.loss += wf_sum(loss);
    worker->tally.n_pairs += wf_sum(n_pairs);
}

/* Adds the words' changes, in the 1 or 2 vectors from v on. */
WF_INLINE void update_words(const work *w, const float *scales, size_t v, size_t width)
{
    const uint32_t *columns = w->tile.columns.words;
    wf_vec sums[WF_MAX_FREE_TILE][2] = {0};
    for (size_t column = 0; column < w->tile.columns.count; column += 2) {
        const wf_vec *a = wf_row_of(w->out, columns[column]) + v;
        const wf_vec *b = wf_row_of(w->out, columns[column + 1]) + v;
        const block *blocks = w->blocks + column / SIDE * w->n_down;
        const wf_twins rows[2] = {wf_zip(a[0], b[0]), wf_zip(a[width - 1], b[width - 1])};
        WF_UNROLL
        for (size_t k = 0; k < w->n_rows; k++) {
            const wf_twins e = wf_splat_twin(&blocks[k / SIDE].errors, OF_TWO_COLUMNS(k, column));
            WF_UNROLL
            for (size_t i = 0; i < width; i++)
                sums[k][i] = wf_add_products(sums[k][i], e, rows[i]);
        }
    }
    WF_UNROLL
    for (size_t k = 0; k < w->n_rows; k++) {
        WF_UNROLL
        for (size_t i = 0; i < width; i++)
            wf_row_of(w->in, w->tile.own.words[k])[v + i] += scales[k] * sums[k][i];
    }
}

/* Some of the four columns may be one row. */
WF_INLINE void update_columns(const work *w, size_t across)
{
    const block *blocks = w->blocks + across * w->n_down;
    wf_twins errors[WF_MAX_FREE_TILE / 2][SIDE];
    wf_vec *rows[SIDE];
    WF_UNROLL
    for (size_t c = 0; c < SIDE; c++) {
        rows[c] = wf_row_of(w->out, w->tile.columns.words[SIDE * across + c]);
        WF_UNROLL
        for (size_t k = 0; k < w->n_rows; k += 2)
            errors[k / 2][c] = wf_splat_twin(&blocks[k / SIDE].errors, OF_TWO_WORDS(k, c));
    }
    const wf_twins *zipped = w->zipped;
    for (size_t v = 0; v < w->n_vecs; v++) {
        wf_vec sums[SIDE] = {0};
        WF_UNROLL
        for (size_t k = 0; k < w->n_rows; k += 2) {
            const wf_twins words = *zipped++;
            WF_UNROLL
            for (size_t c = 0; c < SIDE; c++)
                sums[c] = wf_add_products(sums[c], errors[k / 2][c], words);
        }
        WF_UNROLL
        for (size_t c = 0; c < SIDE; c++)
            rows[c][v] += sums[c];
    }
}

WF_INLINE void train(wf_w2v_worker *worker, wf_free_tile t, size_t n_rows)
{
    const wf_stash_layout layout = lay_out(worker->setup, worker->model);
    const work w = {
        .tile = t,
        .in = worker->model->in,
        .out = worker->model->out,
        .n_rows = n_rows,
        .n_down = wf_div_up(n_rows, SIDE),
        .n_across = wf_div_up(t.columns.count, SIDE),
        .n_vecs = wf_row_vecs(worker->model->in),
        .n_narrow = wf_div_up(wf_row_vecs(worker->model->in), 2),
        .words = wf_stash_part(&layout, t.scratch, WORDS),
        .zipped = wf_stash_part(&layout, t.scratch, ZIPPED),
        .columns = wf_stash_part(&layout, t.scratch, COLUMNS),
        .blocks = wf_stash_part(&layout, t.scratch, BLOCKS),
        .lives = wf_stash_part(&layout, t.scratch, LIVES),
    };
    /* Whole blocks are made up with rows whose errors are zero. */
    for (size_t k = t.own.count; k < SIDE * w.n_down; k++)
        t.own.words[k] = t.own.words[0];
    for (size_t i = 0; i < SIDE - 1; i++)
        t.columns.words[t.columns.count + i] = t.columns.words[0];
    copy_words(&w);
    wf_end_stage(worker, WF_W2V_GATHER_IN);

    _Alignas(wf_vec) float own_scales[2 * WF_LANES], scales[WF_W2V_MAX_COLUMNS + WF_LANES];
    weigh_pairs(worker, &w);
    wf_scale_alone(worker, t.own, own_scales);
    wf_scale_alone(worker, t.columns, scales);
    find_errors(worker, &w, find_margins(&w, worker->setup->offset, scales));
    wf_end_stage(worker, WF_W2V_PRODUCTS);

    size_t v = 0;
    for (; v + 2 <= w.n_vecs; v += 2) {
        wf_fetch_ahead(t.out_ahead);
        update_words(&w, own_scales, v, 2);
    }
    if (v < w.n_vecs) update_words(&w, own_scales, v, 1);
    wf_fetch_rest(t.out_ahead);
    wf_end_stage(worker, WF_W2V_UPDATE_IN);

    for (size_t across = 0; across < w.n_across; across++) {
        wf_fetch_ahead(t.in_ahead);
        update_columns(&w, across);
    }
    wf_fetch_rest(t.in_ahead);
    wf_end_stage(worker, WF_W2V_UPDATE_OUT);
}

void wf_cpu_w2v_train_bfloat16(wf_w2v_worker *worker, wf_free_tile tile)
{
    if (tile.own.count <= SHORT_TILE)
        train(worker, tile, SHORT_TILE);
    else
        train(worker, tile, WF_MAX_FREE_TILE);
}
