/* Starting the GPU on a thread while a job's input is read.
 *
 * The thread never outlives the call that reads, so the caller may exit or fork afterwards. */
#pragma once

#include "train/context.h"

#include <pthread.h>

typedef struct wf_head_start {
    wf_context *ctx; /* The rest starts as zeros. */
    bool has_begun;
    pthread_t thread;
    wf_device *gpu;
} wf_head_start;

/* Begins if a job of this many floating-point operations would start the GPU. A reader that cannot
 * tell its input's size may call it again as that grows. */
void wf_head_start_expect(wf_head_start *start, double n_flops);

/* Waits, and gives the GPU to the context. A failure is left for the job to meet and report. */
void wf_head_start_finish(wf_head_start *start);
