/* The arguments of the kernel that counts co-occurrences. */
#pragma once

#include "core/record.h"

#include <stdbool.h>

/* A record that later slabs will add to. Sums are fixed-point, so their order cannot matter. */
typedef struct wf_glove_cell {
    uint32_t word;
    uint32_t context;
    uint64_t sum;
} wf_glove_cell;

/* Part of a corpus, and where each word occurs in it. */
typedef struct wf_glove_slab {
    const uint32_t *tokens;    /* With a window's margin on each side, where the corpus has one. */
    const uint32_t *positions; /* In tokens, of all but the margins, sorted by word. */
    const uint32_t *starts;    /* Of each word's positions: n_words + 1. */
    const uint64_t *weights;   /* By distance, from 0 to window. All but the first are positive. */
    uint32_t *row_ends;        /* Written: where each word's row ends in its task's result. */
    char *workspace;           /* count_workspace_bytes of it, zero at first. */

    uint32_t n_tokens;
    uint32_t n_words;
    uint32_t window;
    uint32_t max_cells; /* In a task's result. */
    double one;         /* In fixed point. */
    bool is_last;       /* Then results are records, and otherwise cells. */
} wf_glove_slab;

/* Some whole rows. Cells and records are sorted by word and then context, each pair once. */
typedef struct wf_glove_rows {
    uint32_t first_word, end_word;
    uint32_t first_position, end_position; /* Their starts, which the host may not read. */
    const wf_glove_cell *earlier;          /* What the slabs before this one came to. */
    uint32_t n_earlier;
    void *result;
    uint32_t n_results; /* Written. */
} wf_glove_rows;
