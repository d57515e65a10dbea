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
    wf_predictors x;
    uint32_t n_terms;
    wf_fitted_term terms[WF_REGRESS_MAX_TERMS]; /* In the order of the coefficients. */
    wf_figure coefficients[2][WF_REGRESS_MAX_TERMS];
    wf_buffer labels; /* Their names. */
};

/* weights are orthonormal. Warns of the terms that the basis left out. */
wf_status wf_regressor_make(const wf_host *host, const wf_points *points, uint32_t degree,
                            const wf_basis *basis, const double *weights, wf_regressor **out,
                            wf_error *err);

/* NaN if the row holds one, or a number that stands for no category. */
double wf_regressor_at(const wf_regressor *model, const double *row);

/* Where y never varies there is nothing to explain, and only a perfect fit has any merit. */
static inline double wf_r_squared(double error, double variance)
{
    return variance > 0 ? 1 - error / variance : error == 0;
}
