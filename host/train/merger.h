/* Keeping the ranks' copies of a model alike, through host memory.
 *
 * A merge adds up what each rank has changed in some rows since their last merge, by the overlap
 * rule. Rows are in order of falling count, and common ones change fast. So an epoch is cut into
 * cycles, each of which ends with a merge of all rows, and has more merges of ever fewer of them.
 */
#pragma once

#include "team/team.h"
#include "train/arena.h"

#define WF_MAX_MERGED 2

/* It must be the same on every rank. */
typedef struct wf_merge_plan {
    uint32_t n_cycles; /* In an epoch. */
    uint32_t n_levels; /* Of merges within a cycle. Each has half the rows, twice as often. */
} wf_merge_plan;

/* For an input that is as much work as so many tokens of word2vec, with at least so many cycles. */
wf_merge_plan wf_plan_merges(const wf_team *team, double n_tokens, uint32_t n_rows, double least);

static inline uint64_t wf_merges_per_epoch(wf_merge_plan plan)
{
    return (uint64_t)plan.n_cycles << plan.n_levels;
}

typedef struct wf_merged {
    wf_matrix parts[WF_MAX_MERGED]; /* All of one shape. */
    size_t n_parts;
} wf_merged;

typedef struct wf_merger {
    wf_team *team;
    wf_device *device;
    int n_threads;
    wf_merge_plan plan;
    wf_merged model;

    float *agreed[WF_MAX_MERGED]; /* Each part as its rows' last merges left it, without padding. */
    float *sums, *squares, *staged; /* For a block of rows. */
    uint32_t *changed;
    uint64_t n_merges; /* In this epoch. */
    double seconds;
} wf_merger;

/* Completes one whose first five fields are set. The model must be the same on every rank. */
wf_status wf_merger_open(wf_merger *m, wf_arena *arena, wf_error *err);

/* Takes a part as it now is, after every rank has changed it alike. */
wf_status wf_merger_rebase(wf_merger *m, size_t part, wf_error *err);

/* Makes the epoch's next merge, and says whether that ended a cycle. */
wf_status wf_merge_next(wf_merger *m, bool *has_merged_all, wf_error *err);

/* Gives every rank each row as its owner has it. Row i belongs with word i mod n_words. */
wf_status wf_merge_owned(wf_merger *m, wf_matrix part, uint32_t n_words, wf_error *err);
