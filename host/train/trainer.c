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
    wf_merger merger;
    bool writes; /* Of a team, only rank 0 does. */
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
    const double share = (double)at.n_elements / fmax((double)n_elements_of(trainer), 1);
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
    return r->writes ? wf_checkpoint_save(&r->checkpointer, r->at, r->losses, err) : WF_OK;
}

static wf_status on_sync(void *user, const wf_batch *batch, wf_stream stream, wf_error *err)
{
    run *r = user;
    const wf_trainer *trainer = r->trainer;
    if (!trainer->team) return trainer->sync ? trainer->sync(trainer->self, stream, err) : WF_OK;

    const uint64_t n_all = wf_merges_per_epoch(trainer->merge_plan);
    const uint64_t n_left = n_elements_of(trainer) - batch->first - batch->n_elements;
    const uint64_t n_due = n_all - wf_div_up(n_all * n_left, WF_MAX(n_elements_of(trainer), 1));
    for (bool has_merged_all; r->merger.n_merges < n_due;) {
        WF_TRY(wf_merge_next(&r->merger, &has_merged_all, err));
        if (!has_merged_all || !trainer->sync) continue;
        WF_TRY(trainer->sync(trainer->self, WF_STREAM_0, err));
        WF_TRY(wf_merger_rebase(&r->merger, 0, err));
    }
    r->merger.n_merges %= n_all;
    return WF_OK;
}

/* Gives every rank the epoch's loss, and the whole model if that is to be saved or returned. */
static wf_status meet_after_epoch(run *r, wf_error *err)
{
    const wf_trainer *trainer = r->trainer;
    WF_TRY(wf_team_sum(trainer->team, &r->at.loss, 2, WF_DOUBLES, err));
    if (!trainer->has_owned_rows) return WF_OK;
    const wf_state state = trainer->state(trainer->self);
    const size_t n_parts =
        r->checkpointer.path ? state.n_parts : r->at.epoch + 1 == trainer->n_epochs;
    for (size_t i = 0; i < n_parts; i++)
        WF_TRY(wf_merge_owned(&r->merger, state.parts[i], trainer->identity.words->count, err));
    return WF_OK;
}

static wf_status on_batch_done(void *user, const wf_batch *batch, wf_error *err)
{
    run *r = user;
    const wf_trainer *trainer = r->trainer;
    const wf_loss loss = batch->n_elements ? trainer->collect(trainer->self, batch) : (wf_loss){0};
    if (!isfinite(loss.sum))
        return wf_fail(err, WF_ERR_DIVERGED, "training diverged in epoch %u; " WF_DIVERGED_ADVICE,
                       batch->epoch + 1);

    wf_position *at = &r->at;
    at->n_elements += batch->n_elements;
    at->loss.sum += loss.sum;
    at->loss.n_terms += loss.n_terms;
    const bool ends_epoch = at->n_elements == n_elements_of(trainer);
    if (ends_epoch && trainer->team) WF_TRY(meet_after_epoch(r, err));
    r->losses[batch->epoch] = at->loss.n_terms > 0 ? at->loss.sum / at->loss.n_terms : 0;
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

    r->checkpointer = (wf_checkpointer){path,
                                        device,
                                        &trainer->identity,
                                        trainer->state(trainer->self),
                                        trainer->n_epochs,
                                        wf_team_size(trainer->team)};
    if (r->writes) WF_TRY(wf_output_check(path, 0, NULL, 0, err));
    WF_TRY(wf_checkpointer_open(&r->checkpointer, ctx, err));
    if (ctx->may_resume && !ctx->resumes)
        wf_say(r->host, WF_NOTE, "%s: there is no checkpoint yet, so the run starts afresh", path);
    if (!ctx->resumes) return WF_OK;
    wf_position at;
    WF_TRY(wf_checkpoint_resume(&r->checkpointer, &at, r->losses, err));
    if (trainer->team) at = (wf_position){at.epoch}; /* Shares cannot start within an epoch. */
    if (at.n_elements >= WF_MAX(n_elements_of(trainer), 1) ||
        (at.epoch == trainer->n_epochs && at.n_elements))
        return wf_fail(err, WF_ERR_FORMAT, "%s: its run had come further than this one goes", path);
    r->start = r->at = at;
    r->n_saved = epochs_done(r);
    wf_say(r->host, WF_NOTE, "%s: resuming after %.4g of %u epochs", path, r->n_saved,
           trainer->n_epochs);
    return WF_OK;
}

/* A rank with no share still comes to every merge. */
static wf_status only_merge(run *r, wf_error *err)
{
    while (r->at.epoch < r->trainer->n_epochs) {
        const wf_batch nothing = {(uint32_t)r->at.epoch};
        WF_TRY(on_sync(r, &nothing, WF_STREAM_0, err));
        WF_TRY(on_batch_done(r, &nothing, err));
    }
    return WF_OK;
}

static wf_status open_merger(run *r, wf_arena *arena, wf_error *err)
{
    const wf_trainer *trainer = r->trainer;
    r->merger = (wf_merger){trainer->team, arena->device, r->host->n_threads, trainer->merge_plan,
                            trainer->merged(trainer->self)};
    WF_TRY(wf_merger_open(&r->merger, arena, err));
    return wf_team_compare(trainer->team, &r->start, sizeof r->start, "checkpoints", err);
}

static wf_status run_epochs(run *r, const wf_context *ctx, wf_arena *arena, const wf_layout *layout,
                            wf_loop_seconds *seconds, wf_error *err)
{
    const wf_trainer *trainer = r->trainer;
    wf_timeline timeline = {0};
    const wf_course course = {
        .kind = ctx->pipeline,
        .start = r->start,
        .rests_between_epochs = r->checkpointer.path || trainer->team,
        .on_sync = trainer->sync || trainer->team ? on_sync : NULL,
        .on_done = on_batch_done,
        .user = r,
        .timeline = ctx->timeline_path && r->writes && trainer->input->size ? &timeline : NULL};
    const wf_status st = trainer->input->size
                             ? wf_run_pipeline(trainer, arena, layout, &course, seconds, err)
                             : only_merge(r, err);
    if (st == WF_ERR_CANCELLED && r->at.n_elements && !trainer->team) WF_TRY(save(r, err));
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

    run r = {.host = &ctx->host,
             .trainer = trainer,
             .writes = wf_team_rank(ctx->team) == 0,
             .began = wf_now(),
             .losses = losses};
    *seconds = (wf_loop_seconds){0};
    trainer->reserve_model(trainer->self, arena);
    WF_TRY(wf_device_status(arena->device, err));

    wf_range_push("initialize");
    wf_status st = start(&r, ctx, arena->device, err);
    if (st == WF_OK && trainer->team) st = open_merger(&r, arena, err);
    wf_range_pop();
    seconds->n_merged_bytes = -wf_team_traffic(trainer->team).n_bytes;
    wf_range_push("train");
    if (st == WF_OK) st = run_epochs(&r, ctx, arena, &layout, seconds, err);
    wf_range_pop();
    seconds->n_trained = (double)(progress_at(trainer, r.at) - progress_at(trainer, r.start));
    seconds->n_merged_bytes += wf_team_traffic(trainer->team).n_bytes;
    seconds->merge = r.merger.seconds;
    seconds->train = fmax(seconds->train - seconds->merge, 0);
    seconds->total = wf_now() - r.began;
    return st;
}

wf_status wf_fetch_matrix(wf_arena *arena, wf_matrix matrix, float **values, wf_error *err)
{
    wf_arena_keep_only(arena, matrix.values);
    return wf_copy_matrix(arena->device, matrix, values, err);
}
