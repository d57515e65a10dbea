/* The epoch loop: losses, progress, cancelling, and the checks that keep NaN out of a result. */
#include "train/trainer.h"

#include "core/error.h"
#include "core/size.h"
#include "train/pipeline.h"

#include <math.h>
#include <stdlib.h>

typedef struct run {
    const wf_host *host;
    const wf_trainer *trainer;
    double began;
    wf_loss loss; /* So far in this epoch. */
    double *losses;
} run;

static wf_status on_batch_done(void *user, const wf_batch *batch, wf_error *err)
{
    run *r = user;
    const wf_trainer *trainer = r->trainer;
    const wf_loss loss = trainer->collect(trainer->self, batch);
    if (!isfinite(loss.sum))
        return wf_fail(err, WF_ERR_DIVERGED, "training diverged in epoch %u; " WF_DIVERGED_ADVICE,
                       batch->epoch + 1);

    if (batch->first == 0) r->loss = (wf_loss){0};
    r->loss.sum += loss.sum;
    r->loss.n_terms += loss.n_terms;
    r->losses[batch->epoch] = r->loss.n_terms > 0 ? r->loss.sum / r->loss.n_terms : 0;

    const uint64_t per_epoch = trainer->input->size / trainer->element_bytes;
    const uint64_t end = batch->first + batch->n_elements, n_shown = trainer->progress_per_epoch;
    const wf_progress progress = {.stage = "train",
                                  .unit = trainer->progress_unit,
                                  .done =
                                      batch->epoch * n_shown +
                                      (uint64_t)((double)end / (double)per_epoch * (double)n_shown),
                                  .total = trainer->n_epochs * n_shown,
                                  .epoch = batch->epoch + 1,
                                  .epochs = trainer->n_epochs,
                                  .loss = r->losses[batch->epoch],
                                  .epoch_done = end == per_epoch};
    return wf_tell_progress(r->host, progress, r->began, err);
}

wf_status wf_train(wf_context *ctx, wf_arena *arena, const wf_trainer *trainer, double *losses,
                   wf_loop_seconds *seconds, wf_error *err)
{
    wf_layout layout;
    WF_TRY(
        wf_plan_memory(trainer, arena->device, ctx->pipeline, arena->budget_bytes, &layout, err));
    wf_describe_layout(&layout, &ctx->host);

    run r = {.host = &ctx->host, .trainer = trainer, .began = wf_now(), .losses = losses};
    *seconds = (wf_loop_seconds){0};
    trainer->reserve_model(trainer->self, arena);
    WF_TRY(wf_device_status(arena->device, err));

    wf_range_push("initialize");
    trainer->initialize(trainer->self, WF_STREAM_0);
    wf_range_pop();
    wf_range_push("train");
    const wf_status st =
        wf_run_pipeline(trainer, arena, &layout, ctx->pipeline, on_batch_done, &r, seconds, err);
    wf_range_pop();
    seconds->total = wf_now() - r.began;
    return st;
}

static bool is_all_finite(const float *values, size_t n)
{
    int n_bad = 0;
#pragma omp simd reduction(| : n_bad)
    for (size_t i = 0; i < n; i++)
        n_bad |= !isfinite(values[i]);
    return !n_bad;
}

wf_status wf_fetch_matrix(wf_arena *arena, wf_matrix matrix, float **values, wf_error *err)
{
    wf_device *device = arena->device;
    wf_arena_keep_only(arena, matrix.values);
    const size_t row_bytes = matrix.dim * sizeof(float);
    float *rows = malloc(matrix.n_rows * row_bytes);
    *values = NULL;
    if (!rows) return wf_fail_memory(err);

    wf_range_push("fetch model");
    device->runtime->download_rows(device, WF_STREAM_0, rows, matrix.values, matrix.n_rows,
                                   row_bytes, matrix.stride * sizeof(float));
    wf_status st = wf_device_drain(device, err);
    wf_range_pop();

    if (st == WF_OK && !is_all_finite(rows, (size_t)matrix.n_rows * matrix.dim))
        st = wf_fail(err, WF_ERR_DIVERGED, "training diverged at its end; " WF_DIVERGED_ADVICE);
    if (st == WF_OK)
        *values = rows;
    else
        free(rows);
    return st;
}
