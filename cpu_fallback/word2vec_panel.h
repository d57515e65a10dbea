/* The three small products of every method that shares negatives. A panel is six rows copied from
 * one matrix, C, and the rows of the other that they meet, R, which are its columns:
 *
 *   dots = C R^T          E R, the changes to C's rows          R += E^T C
 *
 * where the errors E come from the dots. Each product keeps 6 x 2 vectors in twelve registers,
 * which fills both FMA pipes. R is used where it lies. */
#pragma once

#include "word2vec.h"

enum { WF_PANEL_ROWS = 6 };

typedef struct wf_panel {
    const wf_vec *copies;  /* C */
    wf_matrix other;       /* Where R is. */
    const uint32_t *words; /* Of the columns, which go two at a time: one more must be a word. */
    size_t n_columns;
    float *errors; /* E, in whole vectors. It holds the pairs' signed weights first. */
    size_t error_stride;
} wf_panel;

/* Room for the columns and one more vector. */
WF_INLINE size_t wf_error_stride(size_t max_columns)
{
    return wf_round_up(max_columns, WF_LANES) + WF_LANES;
}

/* Rows to ask the cache for, a few at a time, while the arithmetic runs. */
typedef struct wf_lookahead {
    wf_matrix matrix;
    const uint32_t *words;
    const uint32_t *end;
    bool only_reads;
    uint32_t n_to_skip; /* Chances to pass over before each row, which spreads a few rows out. */
    uint32_t n_skipped;
} wf_lookahead;

/* Those that the worker listed, in the step before. */
WF_INLINE wf_lookahead wf_listed_ahead(const wf_w2v_worker *worker, wf_matrix matrix,
                                       bool only_reads)
{
    return (wf_lookahead){matrix, worker->ahead, worker->ahead + worker->n_ahead, only_reads};
}

WF_INLINE void wf_fetch_ahead(wf_lookahead *ahead)
{
    if (ahead->words >= ahead->end || ahead->n_skipped++ < ahead->n_to_skip) return;
    ahead->n_skipped = 0;
    const float *row = wf_row(ahead->matrix, *ahead->words++);
    if (ahead->only_reads)
        wf_prefetch_to_read(row, ahead->matrix.dim);
    else
        wf_prefetch_to_write(row, ahead->matrix.dim);
}

WF_INLINE void wf_fetch_rest(wf_lookahead *ahead)
{
    while (ahead->words < ahead->end)
        wf_fetch_ahead(ahead);
}

/* A row's vector of E that starts at a column. */
WF_INLINE wf_vec *wf_errors_at(const wf_panel *p, size_t row, size_t column)
{
    return (wf_vec *)(p->errors + row * p->error_stride + column);
}

/* For each of C's rows, its dots with the vector of columns that starts at one. Lanes past the last
 * column are 0. */
WF_INLINE void wf_find_dots(const wf_panel *p, size_t first, wf_lookahead *ahead,
                            wf_vec dots[WF_PANEL_ROWS])
{
    const size_t n_vecs = wf_row_vecs(p->other);
    wf_vec pairs[WF_PANEL_ROWS][WF_LANES / 2];
    for (size_t pair = 0, column = first; pair < WF_LANES / 2; pair++, column += 2) {
        wf_vec with_a[WF_PANEL_ROWS] = {0}, with_b[WF_PANEL_ROWS] = {0};
        if (column < p->n_columns) {
            const wf_vec *a = wf_row_of(p->other, p->words[column]);
            const wf_vec *b = wf_row_of(p->other, p->words[column + 1]);
            wf_fetch_ahead(ahead);
            for (size_t v = 0; v < n_vecs; v++) {
                WF_UNROLL
                for (size_t row = 0; row < WF_PANEL_ROWS; row++) {
                    const wf_vec copy = wf_load_once(&p->copies[row * n_vecs + v]);
                    with_a[row] += a[v] * copy;
                    with_b[row] += b[v] * copy;
                }
            }
        }
        WF_UNROLL
        for (size_t row = 0; row < WF_PANEL_ROWS; row++)
            pairs[row][pair] = wf_fold_two(with_a[row], with_b[row]);
    }
    WF_UNROLL
    for (size_t row = 0; row < WF_PANEL_ROWS; row++)
        dots[row] = wf_fold_pairs(pairs[row]);
}

/* Turns the weights in E into errors, and tallies them. A sigmoid is a long chain of dependent
 * steps, so a block of them goes through each part in a short loop, whose turns overlap. */
static inline void wf_find_errors(wf_w2v_worker *worker, const wf_panel *p, wf_lookahead *ahead)
{
    enum { BLOCK_COLUMNS = 4 * WF_LANES, BLOCK_VECS = 4 * WF_PANEL_ROWS };
    const float offset = worker->setup->offset, rate = worker->rate;
    wf_vec loss = {0}, n_pairs = {0};
    for (size_t first = 0; first < p->n_columns; first += BLOCK_COLUMNS) {
        wf_vec margins[BLOCK_VECS], tails[BLOCK_VECS], *errors[BLOCK_VECS];
        size_t n = 0;
        for (size_t at = first; at < WF_MIN(p->n_columns, first + BLOCK_COLUMNS); at += WF_LANES) {
            wf_vec dots[WF_PANEL_ROWS];
            wf_find_dots(p, at, ahead, dots);
            WF_UNROLL
            for (size_t row = 0; row < WF_PANEL_ROWS; row++, n++) {
                errors[n] = wf_errors_at(p, row, at);
                margins[n] = wf_margin_vec(dots[row] - offset, *errors[n]);
            }
        }
        for (size_t i = 0; i < n; i++)
            tails[i] = wf_tail_vec(margins[i]);
        for (size_t i = 0; i < n; i++) {
            loss += wf_abs(*errors[i]) * wf_loss_vec(margins[i], tails[i]);
            n_pairs += wf_abs(*errors[i]);
        }
        for (size_t i = 0; i < n; i++)
            *errors[i] *= rate * wf_miss_vec(margins[i], tails[i]);
    }
    worker->tally.loss += wf_sum(loss);
    worker->tally.n_pairs += wf_sum(n_pairs);
}

/* E R, in the 1 or 2 vectors from v on. */
WF_INLINE void wf_find_some_changes(const wf_panel *sides, size_t n_sides, size_t v, size_t width,
                                    wf_vec *changes)
{
    wf_vec sums[WF_PANEL_ROWS][2] = {0};
    for (const wf_panel *p = sides; p < sides + n_sides; p++) {
        for (size_t column = 0; column < p->n_columns; column++) {
            const wf_vec *row = wf_row_of(p->other, p->words[column]) + v;
            WF_UNROLL
            for (size_t i = 0; i < WF_PANEL_ROWS * width; i++)
                sums[i / width][i % width] +=
                    p->errors[i / width * p->error_stride + column] * row[i % width];
        }
    }
    WF_UNROLL
    for (size_t i = 0; i < WF_PANEL_ROWS * width; i++)
        changes[i / width * wf_row_vecs(sides->other) + v + i % width] = sums[i / width][i % width];
}

/* The sides are panels with the same C. Their changes are summed. */
WF_INLINE void wf_find_changes(const wf_panel *sides, size_t n_sides, wf_lookahead *ahead,
                               wf_vec *changes)
{
    const size_t n_vecs = wf_row_vecs(sides->other);
    size_t v = 0;
    for (; v + 2 <= n_vecs; v += 2) {
        wf_fetch_ahead(ahead);
        wf_fetch_ahead(ahead);
        wf_find_some_changes(sides, n_sides, v, 2, changes);
    }
    if (v < n_vecs) wf_find_some_changes(sides, n_sides, v, 1, changes);
}

/* Adds scaled rows of E^T C to the rows of two columns, which may be one row. Both are rounded
 * alike, because in a round the pairing depends on the number of threads. */
WF_INLINE void wf_update_two(const wf_panel *p, size_t a, float scale_a, size_t b, float scale_b)
{
    wf_vec *row_a = wf_row_of(p->other, p->words[a]), *row_b = wf_row_of(p->other, p->words[b]);
    const wf_vec *copies = p->copies;
    const size_t n_vecs = wf_row_vecs(p->other);
    wf_vec of_a[WF_PANEL_ROWS], of_b[WF_PANEL_ROWS];
    WF_UNROLL
    for (size_t row = 0; row < WF_PANEL_ROWS; row++) {
        of_a[row] = wf_splat(scale_a * p->errors[row * p->error_stride + a]);
        of_b[row] = wf_splat(scale_b * p->errors[row * p->error_stride + b]);
    }
    for (size_t v = 0; v < n_vecs; v++) {
        wf_vec to_a, to_b;
        WF_UNROLL
        for (size_t row = 0; row < WF_PANEL_ROWS; row++) {
            const wf_vec copy = wf_load_once(&copies[row * n_vecs + v]);
            to_a = row == 0 ? of_a[row] * copy : to_a + of_a[row] * copy;
            to_b = row == 0 ? of_b[row] * copy : to_b + of_b[row] * copy;
        }
        row_a[v] += to_a;
        row_b[v] += to_b;
    }
}

/* R += E^T C. An odd last column has the next word for a partner, whose errors are zero. */
WF_INLINE void wf_update_all(const wf_panel *p, wf_lookahead *ahead)
{
    for (size_t column = 0; column < p->n_columns; column += 2) {
        wf_fetch_ahead(ahead);
        wf_update_two(p, column, 1, column + 1, 1);
    }
}

/* Ends a round for the columns that this thread owns. loads are those of R's matrix. */
WF_INLINE void wf_update_owned(const wf_w2v_worker *worker, const wf_panel *p,
                               const uint64_t *loads, wf_lookahead *ahead)
{
    size_t held = SIZE_MAX; /* A column that waits for a partner. */
    float held_scale = 0;
    for (size_t column = 0; column < p->n_columns; column++) {
        if (!wf_owns_row(worker, p->words[column])) continue;
        const float scale = wf_round_scale(worker, loads, p->words[column]);
        if (held == SIZE_MAX) {
            held = column;
            held_scale = scale;
        } else {
            wf_fetch_ahead(ahead);
            wf_fetch_ahead(ahead);
            wf_update_two(p, held, held_scale, column, scale);
            held = SIZE_MAX;
        }
    }
    if (held != SIZE_MAX) wf_update_two(p, held, held_scale, held, 0);
}

WF_INLINE void wf_copy_row(wf_vec *to, wf_matrix matrix, uint32_t word)
{
    const wf_vec *row = wf_row_of(matrix, word);
    for (size_t v = 0; v < wf_row_vecs(matrix); v++)
        to[v] = row[v];
}

WF_INLINE void wf_add_to_row(wf_matrix matrix, uint32_t word, float scale, const wf_vec *change)
{
    wf_vec *row = wf_row_of(matrix, word);
    for (size_t v = 0; v < wf_row_vecs(matrix); v++)
        row[v] += scale * change[v];
}
