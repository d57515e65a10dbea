/* A truncated SVD, X = U S V^T, by randomised subspace iteration (Halko, Martinsson and Tropp
 * 2011). */
#pragma once

#include "sparse/stored.h"

#define WF_SVD_MAX_DIM 2000

typedef struct wf_svd {
    const wf_stored *matrix;
    uint32_t n_columns;
    double square_sum; /* Of its values. */
    uint32_t dim;
    uint32_t n_passes;     /* Each multiplies by X and by X^T. */
    uint32_t first_column; /* V's rows are wanted from here on. */
    uint64_t seed;
} wf_svd;

/* Makes rows of dim values: those of U sqrt(S), then the wanted ones of V sqrt(S). Past the
 * matrix's rank they are zero. A pass's loss is the share of the square sum that its subspace
 * misses. */
wf_status wf_svd_solve(wf_context *ctx, const wf_svd *svd, float **values, wf_report **report,
                       wf_error *err);

double wf_svd_flops(double n_entries, double n_columns, uint32_t dim, uint32_t n_passes);
