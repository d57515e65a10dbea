#include "train/head_start.h"

#include <signal.h>

static void *open_gpu(void *self)
{
    wf_head_start *start = self;
    wf_range_push("start GPU");
    wf_open_own_gpu(start->ctx, &start->gpu, NULL);
    wf_range_pop();
    return NULL;
}

void wf_head_start_expect(wf_head_start *start, double n_flops)
{
    if (start->has_begun || start->ctx->gpu || !wf_suits_gpu(start->ctx, n_flops)) return;

    /* Ctrl-C must interrupt the reader, so neither this thread nor the driver's may take it. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    start->has_begun = pthread_create(&start->thread, NULL, open_gpu, start) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void wf_head_start_finish(wf_head_start *start)
{
    if (!start->has_begun) return;
    pthread_join(start->thread, NULL);
    start->ctx->gpu = start->gpu;
}
