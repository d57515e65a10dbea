/* A table of counts as SVG, in which each cell is shaded by its share of its row. */
#pragma once

#include "warpfit.h"

typedef struct wf_grid {
    const char *row_title, *column_title;
    const char *const *names; /* Of the columns. The rows have the first of them. */
    const uint64_t *counts;   /* Row by row. */
    uint32_t n_rows, n_columns;
} wf_grid;

wf_status wf_write_grid(const char *path, const wf_grid *grid, wf_error *err);
