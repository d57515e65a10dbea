/* What serves only to measure speed. */
#pragma once

#include "regress.h"

/* Owned by the library, and valid during the callback. */
typedef struct wf_reading {
    const char *name;
    double value;
    const char *unit;        /* Such as "words/s". */
    double bytes_per_second; /* That the method must move; NaN where that says nothing. */
    double share;            /* Of the device's measured bandwidth. Caches can raise it past 1. */
} wf_reading;

typedef void wf_reading_fn(void *user, const wf_reading *reading);

/* Times the kernels on made-up data. A scale of 1 keeps two cores busy for half a minute. */
wf_status wf_bench(wf_context *ctx, double scale, wf_reading_fn *on_reading, void *user,
                   wf_error *err);

/* Takes only the readings whose names start so, such as "glove"; all of them if start is NULL. */
wf_status wf_bench_only(wf_context *ctx, const char *start, double scale, wf_reading_fn *on_reading,
                        void *user, wf_error *err);

/* Makes up a noisy cubic in one x, for profiling. */
wf_status wf_points_generate(wf_context *ctx, size_t n_rows, uint64_t seed, wf_points **out,
                             wf_error *err);

/* All give the same scores. Those but the first are slower, and are there to compare with. */
typedef enum wf_svm_kernel {
    WF_SVM_TILES = 0,
    WF_SVM_PER_LABEL = 1, /* A thread for each label. */
    WF_SVM_PER_PAIR = 2,  /* A block for each label and document. */
    WF_SVM_CUSPARSE = 3,  /* Only on a GPU. */
} wf_svm_kernel;
