/* The basis in which descent is easy: the terms, made orthonormal over the rows. There the error at
 * weights w is the least error plus |w - best|^2, whatever the columns' units and correlations. */
#pragma once

#include "core/host.h"
#include "regress/points.h"

typedef struct wf_basis {
    wf_term terms[WF_REGRESS_MAX_TERMS]; /* Those that add something, then zeros as padding. */
    uint32_t n_terms;
    uint32_t width;
    wf_term target; /* Its mean is 0. Errors and weights are in its units. */

    /* A row's terms are its orthonormal ones times this upper triangle, which is stored by columns
     * that lie stride apart. */
    double *triangle;
    int stride;

    double best[WF_REGRESS_MAX_TERMS];
    double least_error;
    double variance; /* The error at weights 0. */
} wf_basis;

/* Free the basis even on failure. */
wf_status wf_basis_find(const wf_host *host, const wf_points *points, uint32_t degree,
                        wf_basis *basis, wf_error *err);
void wf_basis_free(wf_basis *basis);

/* Makes the points of a wf_descent, and finds the largest of their squared lengths. Release *out
 * with free, even on failure. */
wf_status wf_basis_expand(const wf_host *host, const wf_points *points, const wf_basis *basis,
                          float **out, double *longest, wf_error *err);

/* How far the error at these weights is above the least. */
double wf_basis_excess(const wf_basis *basis, const double *weights);

/* Both work in place: from orthonormal weights to the terms', and from the terms' gradient to the
 * orthonormal one. */
void wf_basis_weights_out(const wf_basis *basis, double *weights);
void wf_basis_gradient_in(const wf_basis *basis, double *gradient);
