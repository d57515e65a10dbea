/* Word similarity: Spearman's correlation of cosines with people's ratings. */
#include "eval/questions.h"

#include "core/error.h"
#include "eval/ranks.h"
#include "io/cut.h"
#include "train/context.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { RATING, COSINE };

typedef struct pair {
    double value[2];
} pair;

/* Of pairs that hold ranks. */
static double spearman(const pair *pairs, size_t n)
{
    const double mean = ((double)n + 1) / 2;
    double xy = 0, xx = 0, yy = 0;
    for (size_t i = 0; i < n; i++) {
        const double x = pairs[i].value[RATING] - mean, y = pairs[i].value[COSINE] - mean;
        xy += x * y;
        xx += x * x;
        yy += y * y;
    }
    return xy / sqrt(xx * yy);
}

/* The ratings are in the first column after the words that has a number. Others may follow. */
static bool parse_rating(const wf_questions *q, size_t *column, double *rating)
{
    for (size_t i = 2; !*column && i < q->row.n_filled; i++)
        if (wf_cell_is_number(wf_unquote(q->row.cells[i]))) *column = i;
    if (!*column || *column >= q->row.n_filled) return false;
    const wf_table_row own = {(wf_span[]){wf_unquote(q->row.cells[*column])}, 1};
    return wf_table_number(q->table, &own, 0, rating, NULL) == WF_OK && !isnan(*rating);
}

/* NaN if a word has neither a row nor n-grams. room is for two vectors. */
static wf_status find_cosine(wf_questions *q, const wf_vectors *vectors, float *room,
                             double *cosine, wf_error *err)
{
    const uint32_t dim = vectors->rows.dim;
    uint32_t rows[2];
    bool are_known;
    *cosine = NAN;
    WF_TRY(wf_questions_find(q, 2, rows, &are_known, err));
    for (size_t i = 0; i < 2; i++) {
        size_t n_rows = 1;
        q->scratch.size = 0;
        if (rows[i] != WF_NO_ROW) {
            memcpy(room + i * dim, vectors->rows.values + (size_t)rows[i] * dim,
                   dim * sizeof *room);
        } else {
            WF_TRY(wf_utf8_fold(wf_unquote(q->row.cells[i]), &q->scratch, err));
            WF_TRY(wf_vectors_guess(vectors, WF_SPAN(q->scratch), room + i * dim, &n_rows, err));
        }
        if (n_rows == 0) return WF_OK;
    }
    *cosine = wf_cosine(room, room + dim, dim);
    return WF_OK;
}

static wf_status read_pairs(wf_questions *q, const wf_host *host, const wf_vectors *vectors,
                            float *room, wf_buffer *pairs, wf_score *score, wf_error *err)
{
    uint64_t n_headers = 0, n_skipped = 0, first_skipped = 0;
    for (size_t column = 0;;) {
        pair next;
        WF_TRY(wf_questions_next(q, err));
        if (q->row.n_filled == 0) break;
        if (!parse_rating(q, &column, &next.value[RATING])) {
            if (score->n_items == 0 && wf_table_dialect(q->table).header != WF_HEADER_YES)
                n_headers++;
            else if (n_skipped++ == 0)
                first_skipped = wf_input_line_number(q->in);
            continue;
        }
        score->n_items++;
        WF_TRY(find_cosine(q, vectors, room, &next.value[COSINE], err));
        if (isnan(next.value[COSINE])) continue;
        score->n_known++;
        WF_TRY(wf_buffer_append(pairs, &next, sizeof next, err));
    }
    if (score->n_items == 0 && n_headers + n_skipped > 0)
        return wf_fail(err, WF_ERR_FORMAT, "%s: no line is two words and a rating",
                       wf_input_name(q->in));
    if (n_headers)
        wf_say(host, n_headers > 1 ? WF_WARNING : WF_NOTE,
               "%s: lines taken as a header, before the first pair: %" PRIu64, wf_input_name(q->in),
               n_headers);
    if (n_skipped)
        wf_warn_at(host, wf_input_name(q->in), first_skipped,
                   "not two words and a rating (%" PRIu64 " skipped)", n_skipped);
    if (pairs->data && score->n_known >= 2) return WF_OK;
    wf_questions_explain_too_few(q, score, err);
    return WF_ERR_FORMAT;
}

wf_status wf_eval_similarity(wf_context *ctx, const wf_vectors *vectors, const char *path,
                             uint32_t n_rows, wf_score *out, wf_error *err)
{
    wf_questions q;
    wf_buffer pairs = {0};
    *out = (wf_score){0};
    wf_status st = wf_questions_open(&q, &ctx->host, path, 3, vectors, n_rows, err);
    float *room = malloc(2 * sizeof *room * vectors->rows.dim);
    if (st == WF_OK && !room) st = wf_fail_memory(err);
    if (st == WF_OK) st = read_pairs(&q, &ctx->host, vectors, room, &pairs, out, err);
    for (int which = RATING; st == WF_OK && which <= COSINE; which++)
        st = wf_rank_values(WF_ITEMS(double, pairs) + which, out->n_known, 2, err);
    if (st == WF_OK) out->score = spearman(WF_ITEMS(pair, pairs), out->n_known);
    if (st == WF_OK && isnan(out->score))
        st = wf_fail(err, WF_ERR_FORMAT, "%s: no ranking: all ratings, or all cosines, are equal",
                     wf_input_name(q.in));
    free(room);
    wf_buffer_free(&pairs);
    wf_questions_close(&q);
    return st;
}
