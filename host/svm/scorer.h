/* Scoring a stream of rows on a device, in batches. While one batch is copied and scored on its own
 * stream, the host fills the other. Results come back in the order of the rows. */
#pragma once

#include "svm/chunk.h"
#include "svm/decide.h"
#include "train/ring.h"
#include "train/twin.h"

/* Gets a row once the decider holds its tags. Its values are NULL if all are 1. */
typedef wf_status wf_svm_tagged_fn(void *user, const wf_svm_decider *decider, wf_svm_row row,
                                   wf_error *err);

typedef struct wf_svm_batch {
    wf_twin starts;
    wf_twin columns;
    wf_twin values;
    wf_twin results; /* Verdicts or products. */
    float *products; /* On the device, if they are needed. */
    uint32_t n_rows;
    bool has_values;
    bool is_queued;
    wf_buffer names; /* For each row: the sizes of its id and its labels, and then those. */
    wf_cusparse *cusparse;
} wf_svm_batch;

typedef struct wf_svm_scorer {
    wf_svm_decider *decider;
    wf_svm_tagged_fn *on_tagged;
    void *user;

    wf_ring ring;
    wf_svm_scoring scoring;
    uint32_t max_rows;
    size_t max_entries;
    size_t result_bytes; /* Of one row. */
    wf_svm_batch batches[WF_N_SLOTS];
    uint64_t n_turns;

    uint64_t n_rows;
    double copy_seconds;
    double score_seconds;
    double host_seconds; /* Spent queuing, waiting and delivering. */
} wf_svm_scorer;

/* Its first three fields must be set, and the rest zero. Close it even on failure. */
wf_status wf_svm_scorer_open(wf_svm_scorer *scorer, wf_arena *arena, bool overlaps, wf_error *err);
void wf_svm_scorer_close(wf_svm_scorer *scorer);

wf_status wf_svm_scorer_add(wf_svm_scorer *scorer, const wf_svm_chunk *chunk, wf_error *err);

/* Delivers all the rows that are left. */
wf_status wf_svm_scorer_flush(wf_svm_scorer *scorer, wf_error *err);
