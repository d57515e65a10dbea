/* The rows that a regression is fitted to. */
#pragma once

#include "backend/regress.h"
#include "core/buffer.h"

#define WF_MAX_POINTS (UINT32_MAX - 1)
#define WF_MAX_X_COLUMNS (WF_REGRESS_MAX_TERMS - 1)

struct wf_points {
    wf_buffer rows;  /* double: for each row its x, then its y. */
    wf_buffer names; /* What finds each x in a table: its name, or its number. Each ends in NUL. */
    uint32_t n_rows;
    uint32_t n_columns; /* Of x. */
    uint64_t n_skipped;
};
