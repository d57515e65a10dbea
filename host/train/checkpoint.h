/* A run of the shared loop, on disk. docs/formats.md describes the format. */
#pragma once

#include "core/keys.h"
#include "io/model_file.h"
#include "io/store.h"
#include "train/context.h"
#include "train/settings.h"

#define WF_MAX_STATE_PARTS 4
#define WF_RUN_VERSION 1

/* The file's arrays. */
enum {
    WF_RUN_POSITION,
    WF_RUN_SETTINGS,
    WF_RUN_LOSSES = WF_RUN_SETTINGS + 2,
    WF_RUN_WORDS,
    WF_RUN_WORD_ENDS,
    WF_RUN_COUNTS,
    WF_RUN_PARTS
};

typedef struct wf_loss {
    double sum;
    double n_terms;
} wf_loss;

/* How far a run has come. */
typedef struct wf_position {
    uint64_t epoch;
    uint64_t n_elements; /* Of that epoch. */
    wf_loss loss;        /* Over those. */
} wf_position;

/* What a run is, apart from how far it has come. */
typedef struct wf_run_identity {
    const char *kind; /* Of its checkpoints. */
    const wf_option_table *table;
    const void *opts;
    const wf_store *input; /* Before any shuffling. */
    const wf_keys *words;
    const uint64_t *counts; /* For each word; may be NULL. */
    uint64_t size;          /* The words or records of all the ranks. */
} wf_run_identity;

/* What it has learnt, on its device. Parts may be columns of one matrix. */
typedef struct wf_state {
    wf_matrix parts[WF_MAX_STATE_PARTS];
    size_t n_parts;
} wf_state;

typedef struct wf_checkpointer {
    const char *path;
    wf_device *device;
    const wf_run_identity *identity;
    wf_state state;
    uint32_t n_epochs, n_ranks;
    wf_settings settings; /* The options, and then the input's sum, its size and the ranks. */
} wf_checkpointer;

/* Checks the checkpoint before a run. Options left automatic get the values of one to resume. */
wf_status wf_inherit_resumed(wf_context *ctx, const char *kind, const wf_option_table *table,
                             void *opts, wf_error *err);

/* Completes one whose first six fields are set. */
wf_status wf_checkpointer_open(wf_checkpointer *c, const wf_context *ctx, wf_error *err);

/* No training may be under way. Resuming refuses another run's checkpoint, and says why. */
wf_status wf_checkpoint_save(const wf_checkpointer *c, wf_position at, const double *losses,
                             wf_error *err);
wf_status wf_checkpoint_resume(const wf_checkpointer *c, wf_position *at, double *losses,
                               wf_error *err);

/* Replaces a part's rows, and keeps whatever lies between them. Unless they are NULL, the words
 * name its rows and the earlier words the given ones, and only rows that both have are replaced. */
wf_status wf_put_rows(wf_device *device, wf_matrix part, const float *rows, const wf_keys *words,
                      const wf_keys *earlier, wf_error *err);
