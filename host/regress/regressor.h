/* A fitted model. */
#pragma once

#include "regress/basis.h"

/* One record of the model file for each term. Predictions are made from centred and scaled terms:
 * in the columns' own units, the powers of a date would cancel each other. */
typedef struct wf_fitted_term {
    wf_term term;
    double weight;      /* In the units of y; 0 for a redundant term. */
    double orthonormal; /* As wf_regressor_coefficients gives it. */
} wf_fitted_term;

struct wf_regressor {
    uint32_t n_columns, n_terms;
    wf_fitted_term terms[WF_REGRESS_MAX_TERMS]; /* In the order of the coefficients. */
    wf_buffer names;                            /* As in wf_points. */
    wf_figure coefficients[2][WF_REGRESS_MAX_TERMS];
    wf_buffer labels; /* Their names. */
};

/* weights are orthonormal. Warns of the terms that the basis left out. */
wf_status wf_regressor_make(const wf_host *host, const wf_points *points, uint32_t degree,
                            const wf_basis *basis, const double *weights, wf_regressor **out,
                            wf_error *err);
