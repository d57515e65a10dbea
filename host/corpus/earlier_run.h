/* The checkpoint of a word2vec run that a new one starts from. */
#pragma once

#include "train/checkpoint.h"

#define WF_WORD2VEC_RUN "word2vec run"

typedef struct wf_earlier_run {
    wf_model_file file;
    wf_keys words;
    const uint64_t *counts;
} wf_earlier_run;

/* False for NULL, and for a file that must hold vectors instead. Loading finds other faults. */
bool wf_is_earlier_run(const char *path);

/* Free *run even on failure. */
wf_status wf_earlier_run_load(const char *path, wf_earlier_run *run, wf_error *err);
void wf_earlier_run_free(wf_earlier_run *run);
