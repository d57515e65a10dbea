/* Moves a run's batches through the device, in order. */
#pragma once

#include "train/planner.h"
#include "train/timeline.h"

/* Called for each batch once it has trained. Anything but WF_OK stops the run. */
typedef wf_status wf_batch_done_fn(void *user, const wf_batch *batch, wf_error *err);

/* Called once a batch that ends at a point of sync, or with its epoch, has been queued. */
typedef wf_status wf_sync_fn(void *user, const wf_batch *batch, wf_stream stream, wf_error *err);

typedef struct wf_course {
    wf_pipeline kind;
    wf_position start;
    bool rests_between_epochs; /* Nothing trains while on_done has an epoch's last batch. */
    wf_sync_fn *on_sync;       /* May be NULL. */
    wf_batch_done_fn *on_done;
    void *user;
    wf_timeline *timeline; /* May be NULL. */
} wf_course;

/* Takes its buffers from the arena. Adds to the copy, prepare and train times. If on_done cancels,
 * it is still told of any batch that was under way. */
wf_status wf_run_pipeline(const wf_trainer *trainer, wf_arena *arena, const wf_layout *layout,
                          const wf_course *course, wf_loop_seconds *seconds, wf_error *err);
