/* Word analogies, scored as gensim scores them. */
#include "eval/questions.h"

#include "core/error.h"
#include "train/context.h"

#include <stdlib.h>

/* The best hits may be a question's own words in another case, which do not count as answers. */
enum { N_HITS = 5 };

static wf_status read_questions(wf_questions *q, wf_buffer *queries, wf_buffer *answers,
                                wf_score *score, wf_error *err)
{
    for (;;) {
        uint32_t rows[4];
        bool are_known;
        WF_TRY(wf_questions_next(q, err));
        if (q->row.n_filled == 0) break;
        if (q->row.cells->size && *q->row.cells->data == ':') continue; /* A section's name. */
        if (q->row.n_filled != 4)
            return wf_fail_at(err, wf_input_name(q->in), wf_input_line_number(q->in),
                              "%zu words, but a question has 4", q->row.n_filled);
        score->n_items++;
        WF_TRY(wf_questions_find(q, 4, rows, &are_known, err));
        if (!are_known) continue;
        score->n_known++;
        const wf_query query = {rows[0], rows[1], rows[2]};
        WF_TRY(wf_buffer_append(queries, &query, sizeof query, err));
        WF_TRY(wf_buffer_append(answers, &rows[3], sizeof rows[3], err));
    }
    if (queries->data && answers->data) return WF_OK;
    wf_questions_explain_too_few(q, score, err);
    return WF_ERR_FORMAT;
}

static uint32_t best_answer(const wf_questions *q, wf_query query, const wf_hit *hits)
{
    for (size_t i = 0; i < N_HITS && hits[i].row != WF_NO_ROW; i++) {
        const uint32_t row = q->standard[hits[i].row];
        if (row != query.a && row != query.b && row != query.c) return row;
    }
    return WF_NO_ROW;
}

static wf_status answer(wf_context *ctx, const wf_vectors *vectors, const wf_questions *q,
                        const wf_query *queries, const uint32_t *answers, wf_score *score,
                        wf_error *err)
{
    wf_hit *hits = calloc(score->n_known, N_HITS * sizeof *hits);
    if (!hits) return wf_fail_memory(err);
    const wf_status st = wf_vectors_search(
        ctx, vectors, q->n_rows, (wf_queries){queries, score->n_known}, N_HITS, hits, err);
    size_t n_right = 0;
    for (size_t i = 0; st == WF_OK && i < score->n_known; i++)
        n_right += best_answer(q, queries[i], hits + i * N_HITS) == answers[i];
    score->score = (double)n_right / (double)score->n_known;
    free(hits);
    return st;
}

wf_status wf_eval_analogy(wf_context *ctx, const wf_vectors *vectors, const char *path,
                          uint32_t n_rows, wf_score *out, wf_error *err)
{
    wf_questions q;
    wf_buffer queries = {0}, answers = {0};
    *out = (wf_score){0};
    wf_status st = wf_questions_open(&q, &ctx->host, path, 4, vectors, n_rows, err);
    if (st == WF_OK) st = read_questions(&q, &queries, &answers, out, err);
    if (st == WF_OK)
        st = answer(ctx, vectors, &q, WF_ITEMS(wf_query, queries), WF_ITEMS(uint32_t, answers), out,
                    err);
    WF_FREE_BUFFERS(&queries, &answers);
    wf_questions_close(&q);
    return st;
}
