/* wf_eval_predict: labels for the vectors that have none. */
#include "eval/validate.h"

#include "core/blas.h"
#include "core/error.h"
#include "core/options.h"
#include "core/size.h"
#include "eval/classes.h"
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
    p->batch = WF_MIN(BATCH_VALUES / WF_MAX(e->dim, e->n_classes), n_vectors);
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

static void write_row(const prediction *p, wf_csv *csv, uint32_t row, double answer)
{
    wf_csv_text(csv, wf_keys_get(&p->vectors->rows.keys, row));
    wf_examples_put(csv, p->examples, answer);
    wf_csv_end_row(csv);
}

static bool write_one_each(const prediction *p, const wf_split *split, const uint32_t *rows,
                           wf_csv *csv)
{
    uint32_t place;
    if (!wf_measure_learner(p->measure, &place)(split, p->answers)) return false;
    for (uint32_t i = 0; i < split->n_test; i++)
        write_row(p, csv, rows[i], p->answers[(size_t)place * p->examples->count + split->test[i]]);
    return true;
}

/* The best class, and any other that is likelier than not. */
static bool write_several_each(const prediction *p, const wf_split *split, const uint32_t *rows,
                               wf_csv *csv)
{
    const uint32_t n_classes = p->examples->n_classes;
    float *scores = calloc((size_t)split->n_test * n_classes + 1, sizeof *scores);
    const bool has_memory = scores && wf_score_classes(split, scores);
    for (size_t i = 0; has_memory && i < split->n_test; i++) {
        float *own = scores + i * n_classes;
        uint32_t n_likely = 0;
        for (uint32_t class = 0; class < n_classes; class ++)
            n_likely += own[class] > 0;
        for (uint32_t n = 0; n < WF_MAX(n_likely, 1); n++)
            write_row(p, csv, rows[i], wf_take_best_class(own, n_classes));
    }
    free(scores);
    return has_memory;
}

static wf_status write_answers(prediction *p, const wf_host *host, wf_csv *csv, wf_error *err)
{
    wf_examples *e = p->examples;
    const double began = wf_now();
    for (uint32_t done = 0; done < p->n_rows;) {
        const uint32_t n = WF_MIN(p->batch, p->n_rows - done);
        WF_TRY(wf_examples_ask(e, p->vectors, p->rows + done, n, p->opts.normalize, err));
        const wf_split split = {e,
                                p->places,
                                p->places + e->n_train,
                                e->n_train,
                                n,
                                wf_keys_mix(p->opts.seed),
                                p->opts.svm_examples};
        if (!(p->measure == WF_N_MEASURES ? write_several_each
                                          : write_one_each)(p, &split, p->rows + done, csv))
            return wf_fail_memory(err);
        done += n;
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
    WF_TRY(wf_check_range("measure", measure, 0, WF_N_MEASURES, err));
    if (measure < WF_N_MEASURES) WF_TRY(wf_labels_check_single(labels, err));
    WF_TRY(wf_reserve_blas(ctx->host.n_threads, err));
    WF_TRY(wf_options_read(&wf_eval_table, opts, &p.opts, err));
    wf_host quiet = ctx->host; /* The evaluation has warned of names that are left out. */
    quiet.on_message = NULL;
    wf_status st = wf_examples_gather(&quiet, vectors, labels, NULL,
                                      measure < WF_N_ACCURACIES || measure == WF_N_MEASURES,
                                      p.opts.normalize, &examples, err);
    if (st == WF_OK) st = prepare(&p, err);
    if (st == WF_OK) st = save(&p, &ctx->host, path, err);
    wf_examples_free(&examples);
    free(p.rows);
    free(p.places);
    free(p.answers);
    return st;
}
