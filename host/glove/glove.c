/* wf_glove_train: from records to vectors and a report. */
#include "core/error.h"
#include "core/options.h"
#include "glove/job.h"
#include "glove/options.h"
#include "train/report.h"
#include "vectors/vectors.h"

#include <stdlib.h>

static wf_status make_vectors(const wf_glove_job *job, wf_arena *arena, wf_vectors **out,
                              wf_error *err)
{
    float *rows;
    WF_TRY(wf_fetch_matrix(arena, job->model.rows, &rows, err));
    const size_t dim = job->model.rows.dim, n_values = job->model.n_words * dim;
    const wf_glove_output output = job->opts->output;
    float *values = malloc((size_t)job->model.n_words * job->opts->dim * sizeof *values);
    for (size_t i = 0; values && i < n_values; i++) {
        const float word = rows[i], context = rows[n_values + i];
        if (output != WF_GLOVE_CONCAT) {
            values[i] = output == WF_GLOVE_SUM ? word + context : word;
            continue;
        }
        values[i / dim * dim + i] = word;
        values[i / dim * dim + i + dim] = context;
    }
    free(rows);
    return values ? wf_vectors_adopt(&job->records->words, values, job->opts->dim, out, err)
                  : wf_fail_memory(err);
}

static wf_status check_learning(const wf_report *report, wf_error *err)
{
    const double first = report->losses[0], last = report->losses[report->n_epochs - 1];
    if (!wf_glove_has_diverged(first, last)) return WF_OK;
    return wf_fail(err, WF_ERR_DIVERGED,
                   "training diverged: the loss reached %.3g; " WF_DIVERGED_ADVICE, last);
}

static wf_status run(wf_context *ctx, wf_glove_job *job, wf_arena *arena, wf_report *report,
                     wf_vectors **out, wf_error *err)
{
    wf_trainer trainer;
    wf_loop_seconds seconds;
    WF_TRY(wf_glove_job_open(job, &trainer, err));

    const double began = wf_now();
    wf_range_push("shuffle");
    const wf_status st = wf_glove_arrange(&ctx->host, job->records, &job->model, &job->units,
                                          job->opts->seed, &job->input, err);
    wf_range_pop();
    WF_TRY(st);
    const double shuffle_seconds = wf_now() - began,
                 n_records = (double)wf_n_all_records(job->records);
    WF_TRY(wf_train(ctx, arena, &trainer, report->losses, &seconds, err));
    WF_TRY(check_learning(report, err));

    wf_figures_add(&report->seconds, "train", seconds.total);
    wf_figures_add(&report->seconds, "copy", seconds.copy);
    wf_figures_add(&report->seconds, "shuffle", shuffle_seconds);
    wf_figures_add(&report->figures, "vocabulary", job->model.n_words);
    wf_figures_add(&report->figures, "records", n_records);
    wf_figures_add(&report->figures, "records_per_second", seconds.n_trained / seconds.total);
    wf_figures_add(&report->figures, "in_flight", job->model.in_flight);
    wf_report_merging(report, job->records->team, seconds.n_merged_bytes, seconds.merge);
    wf_store_free(&job->input);
    return make_vectors(job, arena, out, err);
}

static wf_status train(wf_context *ctx, const void *task, wf_arena *arena, wf_report *report,
                       void *out, wf_error *err)
{
    wf_glove_job job = *(const wf_glove_job *)task;
    job.device = arena->device;
    const wf_status st = run(ctx, &job, arena, report, out, err);
    wf_glove_job_close(&job);
    return st;
}

static wf_status prepare_and_train(wf_context *ctx, const wf_records *records,
                                   const wf_glove_options *given, wf_vectors **out,
                                   wf_report **report, wf_error *err)
{
    wf_glove_options opts;
    WF_TRY(wf_glove_options_read(given, &opts, err));
    WF_TRY(wf_inherit_resumed(ctx, WF_GLOVE_RUN, &wf_glove_table, &opts, err));
    wf_options_settle(&wf_glove_table, &opts, &ctx->host);
    WF_TRY(wf_glove_options_check(&opts, err));

    const double n_flops = wf_glove_flops((double)records->count, opts.dim, opts.epochs);
    const wf_glove_job task = {.records = records, .opts = &opts};
    return wf_run_training(ctx, n_flops, opts.epochs, train, &task, out, report, err);
}

wf_status wf_glove_train(wf_context *ctx, const wf_records *records, const wf_glove_options *opts,
                         wf_vectors **out, wf_report **report, wf_error *err)
{
    *out = NULL;
    if (report) *report = NULL;
    const wf_status st = prepare_and_train(ctx, records, opts, out, report, err);
    return wf_agree_on_vectors(records->team, st, out, report, err);
}
