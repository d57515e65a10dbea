/* GloVe's defaults, limits and cost. */
#pragma once

#include "warpfit.h"

#define WF_GLOVE_RUN "GloVe run"
#define WF_GLOVE_MAX_IN_FLIGHT (1u << 20)
#define WF_GLOVE_MAX_RATE 100

extern const char *const wf_glove_optimizers[], *const wf_glove_schedules[];

/* Completes the caller's options, which may be NULL, with the defaults, and checks them. */
wf_status wf_glove_options_read(const wf_glove_options *given, wf_glove_options *opts,
                                wf_error *err);

/* Bound by memory, a record costs a CPU what about 25 operations per dimension would. */
static inline double wf_glove_flops(double n_records, uint32_t dim, uint32_t n_epochs)
{
    return 25 * n_records * dim * n_epochs;
}
