/* The kernel behind nearest neighbours and analogies: a dense product, then the best k of each
 * query's scores. */
#pragma once

#include "backend/device.h"

WF_BEGIN_C

#define WF_N_EXCLUDED 3

typedef struct wf_search {
    const float *rows;          /* n_rows x dim, not padded. */
    const float *inverse_norms; /* Of the rows; 0 for a zero row. */
    const float *queries;       /* n_queries x dim, of unit length. */
    const uint32_t *excluded;   /* n_queries x WF_N_EXCLUDED rows, or WF_NO_ROW. */
    float *scratch;             /* n_scratch floats. */
    wf_hit *hits;               /* n_queries x k, best first. */
    uint32_t n_rows;
    uint32_t dim;
    uint32_t n_queries;
    uint32_t k;
} wf_search;

typedef struct wf_search_kernels {
    size_t (*n_scratch)(const wf_device *device, uint32_t n_queries, uint32_t n_rows);
    void (*search)(wf_device *device, wf_stream stream, const wf_search *search);
} wf_search_kernels;

/* What fills the places that no row is left for. Every real hit is better. */
static inline WF_HD wf_hit wf_no_hit(void)
{
    wf_hit none = {WF_NO_ROW, -2.0f};
    return none;
}

/* Ties go to the earlier row. */
static inline WF_HD bool wf_hit_is_better(wf_hit a, wf_hit b)
{
    return a.cosine > b.cosine || (a.cosine == b.cosine && a.row < b.row);
}

typedef struct wf_excluded {
    uint32_t rows[WF_N_EXCLUDED];
} wf_excluded;

static inline WF_HD wf_excluded wf_excluded_from(const wf_search *search, uint32_t query)
{
    const uint32_t *rows = search->excluded + (size_t)query * WF_N_EXCLUDED;
    wf_excluded excluded = {{rows[0], rows[1], rows[2]}};
    return excluded;
}

static inline WF_HD bool wf_is_excluded(wf_excluded excluded, uint32_t row)
{
    return row == excluded.rows[0] || row == excluded.rows[1] || row == excluded.rows[2];
}

WF_END_C
