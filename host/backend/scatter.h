/* The second half of a transposition on the host's threads. The CPU's kernel does it once, and a
 * matrix that is too large for that goes through it in pieces. */
#pragma once

#include "backend/sparse.h"

/* Some rows of a transpose, whose starts are known, and begin at 0. */
typedef struct wf_scatter {
    wf_sparse_room slab;
    uint32_t first_column; /* Of the matrix: the one that becomes the slab's first row. */
    uint64_t *places;      /* Where the next entry of each row goes. At first, its start. */
} wf_scatter;

/* Appends those entries of some rows that belong to the slab. Give it the rows in their order. */
void wf_scatter_rows(const wf_scatter *to, wf_sparse rows, uint32_t first_row, uint32_t n_threads);
