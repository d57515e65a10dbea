/* The columns that the solver trains, in terms of the features.
 *
 * Most features of text are in one row only. Whatever the label, the weights of a row's private
 * features are a multiple of their values, so one column along them gives the same model. Weights
 * then take much less room in the caches, most of all with n-grams. */
#pragma once

#include "backend/sparse.h"

/* A row for each column but the bias: a vector of length 1 over the features. Zeroed, it is empty.
 */
typedef wf_sparse_room wf_svm_basis;

/* Rewrites rows, which each end with the bias, in the columns of the basis that it finds. Rows
 * without values keep a column for each feature. Free *basis even on failure. */
wf_status wf_svm_find_basis(wf_sparse_room rows, uint32_t n_features, wf_svm_basis *basis,
                            wf_error *err);
void wf_svm_basis_free(wf_svm_basis *basis);
