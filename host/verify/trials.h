/* What verify runs on each of two devices. A trial gives numbers, which should agree. */
#pragma once

#include "train/context.h"
#include "verify/samples.h"

#define WF_TRIAL_IN_FLIGHT 32

typedef struct wf_trial {
    wf_context *ctx; /* Of the one device. */
    wf_arena *arena; /* On it. */
    const wf_samples *samples;
    const wf_svm *svm; /* Trained on the documents, by the reference. */
    int variant;
    wf_buffer results; /* double */
    bool is_absent;    /* It failed because the device has no such unit. */
} wf_trial;

typedef wf_status wf_trial_fn(wf_trial *trial, wf_error *err);

wf_status wf_trial_add(wf_trial *trial, double value, wf_error *err);
wf_status wf_trial_add_floats(wf_trial *trial, const float *values, size_t n, wf_error *err);

/* In trial_kernels.c. The variant of a plan or a batch is a wf_word2vec_method. That of a
 * sparse product is its number of runs, half of which are in one row. */
wf_trial_fn wf_try_init, wf_try_fragments, wf_try_plan, wf_try_batch, wf_try_bfloat16,
    wf_try_colouring, wf_try_walks, wf_try_transpose, wf_try_sparse, wf_try_changes, wf_try_merge,
    wf_try_gram, wf_try_transform;

/* In trial_waves.c. Its variants are a device's narrowest tiles of labels, its widest, and a
 * sweep of those in place of passes. */
enum { WF_NARROW_TILES, WF_WIDE_TILES, WF_SWEPT_TILES };
wf_trial_fn wf_try_svm_wave;

/* In trial_runs.c. A variant is a method, a design, a loss, a scoring kernel, or as these say. */
#define WF_GLOVE_VARIANT(schedule, optimizer) (4 * (schedule) + (optimizer))
#define WF_DETERMINISTIC_VARIANT 64
#define WF_THREAD_PER_RECORD_VARIANT 128
#define WF_FAST_VARIANT 256 /* word2vec is otherwise precise. */
#define WF_LARGE_POOL_VARIANT 512
#define WF_LONG_TILE_VARIANT 1024
#define WF_CBOW_VARIANT 2048
#define WF_SUBWORD_VARIANT 4096
#define WF_ONE_BY_ONE_VARIANT 8192
wf_trial_fn wf_try_word2vec, wf_try_glove, wf_try_graph, wf_try_regress, wf_try_svm_passes,
    wf_try_svm_run, wf_try_svm_scores, wf_try_svm_sparse, wf_try_svm_tags, wf_try_search;

wf_word2vec_options wf_trial_word2vec_options(const wf_trial *trial);

/* In trial_count.c. */
wf_trial_fn wf_try_counting;

/* The body of wf_verify, for one pair of devices. */
wf_status wf_verify_device(wf_context *ctx, const wf_verify_options *opts, wf_device *tested,
                           wf_device *reference, wf_check names, wf_check_fn *on_check, void *user,
                           wf_error *err);
