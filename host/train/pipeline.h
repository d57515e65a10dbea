/* Moves a run's batches through the device, in order. */
#pragma once

#include "train/planner.h"

/* Called for each batch once it has trained. Anything but WF_OK stops the run. */
typedef wf_status wf_batch_done_fn(void *user, const wf_batch *batch, wf_error *err);

/* Takes its buffers from the arena. Adds to the copy, prepare and train times. */
wf_status wf_run_pipeline(const wf_trainer *trainer, wf_arena *arena, const wf_layout *layout,
                          wf_pipeline kind, wf_batch_done_fn *on_done, void *user,
                          wf_loop_seconds *seconds, wf_error *err);
