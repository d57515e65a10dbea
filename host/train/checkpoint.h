/* A run of the shared loop, on disk. docs/repeating.md describes the format. */
#pragma once

#include "core/keys.h"
#include "io/model_file.h"
#include "io/store.h"
#include "train/arena.h"

#define WF_MAX_SETTINGS 24
#define WF_MAX_STATE_PARTS 4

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

/* An option that a resumed run must share. Its name is part of the format. */
typedef struct wf_setting {
    const char *name;
    double value;
    bool is_code; /* The value would mean nothing to the user. */
} wf_setting;

/* What a run is, apart from how far it has come. */
typedef struct wf_run_identity {
    const char *kind;                     /* Of its checkpoints. */
    wf_setting settings[WF_MAX_SETTINGS]; /* Up to the first without a name. */
    uint64_t seed;
    const wf_store *input; /* Before any shuffling. */
    const wf_keys *words;
    const uint64_t *counts; /* For each word; may be NULL. */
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
    uint32_t n_epochs;

    wf_buffer names; /* The settings', and those that stand for the seed and the input. */
    wf_buffer values;
} wf_checkpointer;

/* Completes one whose first five fields are set. Close it even on failure. */
wf_status wf_checkpointer_open(wf_checkpointer *c, wf_error *err);
void wf_checkpointer_close(wf_checkpointer *c);

/* No training may be under way. Resuming refuses another run's checkpoint, and says why. */
wf_status wf_checkpoint_save(const wf_checkpointer *c, wf_position at, const double *losses,
                             wf_error *err);
wf_status wf_checkpoint_resume(const wf_checkpointer *c, wf_position *at, double *losses,
                               wf_error *err);

/* Leaves *value alone if the file or the setting cannot be read: using the file will say why. */
void wf_checkpoint_setting(const char *path, const char *kind, const char *name, double *value);

/* ---- Starting from another run, whose parts have a row for each word ------------------------- */

#define WF_WORD2VEC_RUN "word2vec run"

typedef struct wf_earlier_run {
    wf_model_file file;
    wf_keys words;
    const uint64_t *counts;
} wf_earlier_run;

/* Free *run even on failure. */
wf_status wf_earlier_run_load(const char *path, wf_earlier_run *run, wf_error *err);
void wf_earlier_run_free(wf_earlier_run *run);

/* Gives each word that the checkpoint has its rows from there. */
wf_status wf_take_earlier_rows(const char *path, const wf_keys *words, wf_device *device,
                               wf_state state, wf_error *err);
