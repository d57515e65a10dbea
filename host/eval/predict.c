/* wf_eval_predict: labels for the vectors that have none. */
#include "eval/validate.h"

#include "core/error.h"
#include "core/options.h"
#include "core/size.h"
#include "train/context.h"

#include <stdlib.h>

/* Learners keep no model, so each batch teaches the same one again. This bounds their memory. */
#define BATCH_VALUES (1u << 23)

typedef struct prediction {
    const wf_vectors *vectors;
    wf_eval_options opts;
    uint32_t measure;
    wf_examples *examples;
    uint32_t batch; /* Rows at a time. */
    uint32_t *rows; /* Those without a label. */
    uint32_t n_rows;
    uint32_t *places; /* 0, 1, 2 and so on: the training set, and then a batch. */
    double *answers;
} prediction;

static wf_status prepare(prediction *p, wf_error *err)
{
    const wf_examples *e = p->examples;
    const uint32_t n_vectors = p->vectors->rows.keys.count;
    p->batch = WF_MIN(BATCH_VALUES / e->dim, n_vectors);
    const size_t n_places = (size_t)e->n_train + p->batch;
    p->rows = calloc(n_vectors, sizeof *p->rows);
    p->places = calloc(n_places, sizeof *p->places);
    p->answers = calloc(n_places, WF_N_COSTS * sizeof *p->answers);
    if (!p->rows || !p->places || !p->answers) return wf_fail_memory(err);

    for (uint32_t i = 0; i < n_places; i++)
        p->places[i] = i;
    for (uint32_t i = 0; i < e->n_train; i++)
        p->rows[e->rows[i]] = WF_NO_ROW;
    for (uint32_t row = 0; row < n_vectors; row++)
        if (p->rows[row] != WF_NO_ROW) p->rows[p->n_rows++] = row;
    return WF_OK;
}

static wf_status write_answers(prediction *p, const wf_host *host, wf_csv *csv, wf_error *err)
{
    wf_examples *e = p->examples;
    uint32_t place;
    wf_learner_fn *learn = wf_measure_learner(p->measure, &place);
    const double began = wf_now();
    for (uint32_t done = 0; done < p->n_rows;) {
        const uint32_t n = WF_MIN(p->batch, p->n_rows - done);
        WF_TRY(wf_examples_ask(e, p->vectors, p->rows + done, n, p->opts.normalize, err));
        const wf_split split = {e,          p->places, p->places + e->n_train,
                                e->n_train, n,         wf_keys_mix(p->opts.seed)};
        if (!learn(&split, p->answers)) return wf_fail_memory(err);
        for (uint32_t i = e->n_train; i < e->count; i++) {
            wf_csv_text(csv, wf_keys_get(&p->vectors->rows.keys, p->rows[done++]));
            wf_examples_put(csv, e, p->answers[(size_t)place * e->count + i]);
            wf_csv_end_row(csv);
        }
        const wf_progress progress = {
            .stage = "predict", .unit = "rows", .done = done, .total = p->n_rows};
        WF_TRY(wf_tell_progress(host, progress, began, err));
    }
    return WF_OK;
}

static wf_status save(prediction *p, const wf_host *host, const char *path, wf_error *err)
{
    wf_csv csv;
    wf_csv_open(&csv, path);
    wf_csv_word(&csv, "name,label");
    wf_csv_end_row(&csv);
    /* A failure here, as one of the writer's own, leaves an old file whole. */
    if (csv.failure.status == WF_OK) write_answers(p, host, &csv, &csv.failure);
    return wf_csv_close(&csv, err);
}

wf_status wf_eval_predict(wf_context *ctx, const wf_vectors *vectors, const wf_labels *labels,
                          uint32_t measure, const wf_eval_options *opts, const char *path,
                          wf_error *err)
{
    wf_examples examples = {0};
    prediction p = {.vectors = vectors, .measure = measure, .examples = &examples};
    WF_TRY(wf_check_range("measure", measure, 0, WF_N_MEASURES - 1, err));
    WF_TRY(wf_options_read(&wf_eval_table, opts, &p.opts, err));
    wf_host quiet = ctx->host; /* The evaluation has warned of names that are left out. */
    quiet.on_message = NULL;
    wf_status st = wf_examples_gather(&quiet, vectors, labels, NULL, measure < WF_N_ACCURACIES,
                                      p.opts.normalize, &examples, err);
    if (st == WF_OK) st = prepare(&p, err);
    if (st == WF_OK) st = save(&p, &ctx->host, path, err);
    wf_examples_free(&examples);
    free(p.rows);
    free(p.places);
    free(p.answers);
    return st;
}
