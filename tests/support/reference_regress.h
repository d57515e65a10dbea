/* The six designs, stated naively. It shares only the random numbers with the product. */
#pragma once

#include "warpfit.h"

typedef struct reference_rows {
    const double *x; /* n_rows x n_columns. No term may be redundant. */
    const double *y;
    uint32_t n_rows, n_columns;
} reference_rows;

/* Every option must be given. Writes what the fitted model predicts for each row. */
void reference_regress(reference_rows rows, const wf_regress_options *opts, double *predictions);
