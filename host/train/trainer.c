/* The epoch loop: losses, progress, cancelling and checkpoints. */
#include "train/trainer.h"

#include "core/error.h"
#include "core/size.h"
#include "io/output.h"
#include "train/pipeline.h"

#include <math.h>

typedef struct run {
    const wf_host *host;
    const wf_trainer *trainer;
    wf_checkpointer checkpointer; /* Its path may be NULL. */
    wf_position start, at;
    double n_saved; /* The epochs that the checkpoint holds. */
    double began;
    double *losses;
} run;

static uint64_t n_elements_of(const wf_trainer *trainer)
{
    return trainer->input->size / trainer->element_bytes;
}

/* In the unit that the user counts. */
static uint64_t progress_at(const wf_trainer *trainer, wf_position at)
{
    const double share = (double)at.n_elements / (double)n_elements_of(trainer);
    return at.epoch * trainer->progress_per_epoch +
           (uint64_t)(share * (double)trainer->progress_per_epoch);
}

static double epochs_done(const run *r)
{
    return (double)progress_at(r->trainer, r->at) / (double)r->trainer->progress_per_epoch;
}

static wf_status save(run *r, wf_error *err)
{
    const double loss = r->losses[r->at.epoch - (r->at.n_elements == 0)];
    if (!r->checkpointer.path || r->trainer->has_diverged(r->losses[0], loss)) return WF_OK;
    r->n_saved = epochs_done(r);
    return wf_checkpoint_save(&r->checkpointer, r->at, r->losses, err);
}

static wf_status on_batch_done(void *user, const wf_batch *batch, wf_error *err)
{
    run *r = user;
    const wf_trainer *trainer = r->trainer;
    const wf_loss loss = trainer->collect(trainer->self, batch);
    if (!isfinite(loss.sum))
        return wf_fail(err, WF_ERR_DIVERGED, "training diverged in epoch %u; " WF_DIVERGED_ADVICE,
                       batch->epoch + 1);

    wf_position *at = &r->at;
    at->n_elements += batch->n_elements;
    at->loss.sum += loss.sum;
    at->loss.n_terms += loss.n_terms;
    r->losses[batch->epoch] = at->loss.n_terms > 0 ? at->loss.sum / at->loss.n_terms : 0;
    const bool ends_epoch = at->n_elements == n_elements_of(trainer);
    if (ends_epoch) *at = (wf_position){.epoch = at->epoch + 1};
    if (ends_epoch) WF_TRY(save(r, err));

    const uint64_t before = progress_at(trainer, r->start);
    const wf_progress progress = {.stage = "train",
                                  .unit = trainer->progress_unit,
                                  .done = progress_at(trainer, *at) - before,
                                  .total = trainer->n_epochs * trainer->progress_per_epoch - before,
                                  .epoch = batch->epoch + 1,
                                  .epochs = trainer->n_epochs,
                                  .loss = r->losses[batch->epoch],
                                  .epoch_done = ends_epoch};
    return wf_tell_progress(r->host, progress, r->began, err);
}

/* Gives the model its first values, or those that it had come to. */
static wf_status start(run *r, const wf_context *ctx, wf_device *device, wf_error *err)
{
    const wf_trainer *trainer = r->trainer;
    const char *path = ctx->checkpoint_path;
    WF_TRY(trainer->initialize(trainer->self, WF_STREAM_0, err));
    if (!path) return WF_OK;

    r->checkpointer = (wf_checkpointer){path, device, &trainer->identity,
                                        trainer->state(trainer->self), trainer->n_epochs};
    WF_TRY(wf_output_check(path, 0, NULL, 0, err));
    WF_TRY(wf_checkpointer_open(&r->checkpointer, ctx, err));
    if (ctx->may_resume && !ctx->resumes)
        wf_say(r->host, WF_NOTE, "%s: there is no checkpoint yet, so the run starts afresh", path);
    if (!ctx->resumes) return WF_OK;
    wf_position at;
    WF_TRY(wf_checkpoint_resume(&r->checkpointer, &at, r->losses, err));
    if (at.n_elements >= n_elements_of(trainer) || (at.epoch == trainer->n_epochs && at.n_elements))
        return wf_fail(err, WF_ERR_FORMAT, "%s: its run had come further than this one goes", path);
    r->start = r->at = at;
    r->n_saved = epochs_done(r);
    wf_say(r->host, WF_NOTE, "%s: resuming after %.4g of %u epochs", path, r->n_saved,
           trainer->n_epochs);
    return WF_OK;
}

static wf_status run_epochs(run *r, const wf_context *ctx, wf_arena *arena, const wf_layout *layout,
                            wf_loop_seconds *seconds, wf_error *err)
{
    wf_timeline timeline = {0};
    const wf_course course = {.kind = ctx->pipeline,
                              .start = r->start,
                              .rests_between_epochs = r->checkpointer.path != NULL,
                              .on_done = on_batch_done,
                              .user = r,
                              .timeline = ctx->timeline_path ? &timeline : NULL};
    const wf_status st = wf_run_pipeline(r->trainer, arena, layout, &course, seconds, err);
    if (st == WF_ERR_CANCELLED && r->at.n_elements) WF_TRY(save(r, err));
    if (st == WF_ERR_CANCELLED && r->n_saved > 0)
        return wf_fail(
            err, st,
            "cancelled; %s holds the run after %.4g of %u epochs, to go on from with --resume",
            r->checkpointer.path, r->n_saved, r->trainer->n_epochs);
    return st == WF_OK && course.timeline
               ? wf_timeline_draw(&timeline, arena->device, ctx->timeline_path, err)
               : st;
}

wf_status wf_train(wf_context *ctx, wf_arena *arena, const wf_trainer *trainer, double *losses,
                   wf_loop_seconds *seconds, wf_error *err)
{
    wf_layout layout;
    wf_arena_limit_host(arena, ctx->host.memory_bytes);
    WF_TRY(wf_plan_memory(trainer, arena, ctx->pipeline, &layout, err));
    wf_describe_layout(&layout, &ctx->host);

    run r = {.host = &ctx->host, .trainer = trainer, .began = wf_now(), .losses = losses};
    *seconds = (wf_loop_seconds){0};
    trainer->reserve_model(trainer->self, arena);
    WF_TRY(wf_device_status(arena->device, err));

    wf_range_push("initialize");
    wf_status st = start(&r, ctx, arena->device, err);
    wf_range_pop();
    wf_range_push("train");
    if (st == WF_OK) st = run_epochs(&r, ctx, arena, &layout, seconds, err);
    wf_range_pop();
    seconds->n_trained = (double)(progress_at(trainer, r.at) - progress_at(trainer, r.start));
    seconds->total = wf_now() - r.began;
    return st;
}

wf_status wf_fetch_matrix(wf_arena *arena, wf_matrix matrix, float **values, wf_error *err)
{
    wf_arena_keep_only(arena, matrix.values);
    return wf_copy_matrix(arena->device, matrix, values, err);
}
