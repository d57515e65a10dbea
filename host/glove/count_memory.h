/* The memory that counting takes, and how large its slabs and tasks can be. */
#pragma once

#include "backend/glove.h"
#include "corpus/corpus.h"
#include "train/twin.h"

#define WF_MAX_COUNT_TASKS 256

typedef struct wf_count_sizes {
    uint64_t length; /* Of the corpus. */
    uint32_t n_words;
    uint32_t window;

    size_t slab_tokens;
    size_t task_additions; /* At most, unless the task is one row. */
    uint32_t n_tasks;      /* In a launch. */
} wf_count_sizes;

typedef struct wf_count_memory {
    uint32_t *d_tokens, *d_positions, *d_starts; /* NULL where the device sees host memory. */
    wf_twin earlier, results;                    /* slab.max_cells for each task. */
    wf_twin row_ends;
    wf_glove_slab slab; /* With what holds for every slab. */
} wf_count_memory;

/* False if even the least does not fit a GPU's budget. The CPU has only the host's limit. */
bool wf_plan_counting(const wf_host *host, const wf_arena *arena, const wf_corpus *corpus,
                      uint32_t window, wf_count_sizes *sizes);

/* The weights must outlive the arena. */
wf_count_memory wf_reserve_counting(wf_arena *arena, const wf_count_sizes *sizes,
                                    const uint64_t *weights);
