/* Checking that a device agrees with the CPU. */
#pragma once

#include "graph.h"
#include "svm.h"

typedef struct wf_verify_options {
    uint32_t size;
    uint32_t scale;
    const char *only;

    /* The caller's own data, each in place of some that is made up. */
    const wf_corpus *corpus;
    const wf_graph *graph;
    const wf_points *points;
    const wf_documents *documents;
    const wf_vectors *vectors;
} wf_verify_options;

extern const wf_option_table wf_verify_table;
void wf_verify_options_init(wf_verify_options *opts, size_t size);

/* Owned by the library, and valid during the callback. */
typedef struct wf_check {
    const char *name;      /* Its family, a dot, and a kernel or a run. */
    const char *device;    /* Such as "cuda:0" or "cpu:avx2". */
    const char *reference; /* What that is compared with. */
    double max_error;      /* As a share of the reference's largest value; infinite for a NaN. */
    double tolerance;
    bool passed;
} wf_check;

typedef void wf_check_fn(void *user, const wf_check *check);

/* Compares the context's GPU with the CPU, or without one each of the CPU's instruction sets with
 * the baseline. A check that fails is no error. One that cannot run is left out, with a warning. */
wf_status wf_verify(wf_context *ctx, const wf_verify_options *opts, wf_check_fn *on_check,
                    void *user, wf_error *err);
