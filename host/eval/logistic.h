/* Logistic regression on dense rows, as scikit-learn's with its defaults: C is 1, and the intercept
 * has no penalty. */
#pragma once

#include "warpfit.h"

typedef struct wf_logistic {
    const float *values;
    const uint32_t *rows; /* Those of the values to learn from. */
    uint32_t n_rows, dim;
    const bool *marks; /* For each label and each of those rows. */
    uint32_t n_labels;
} wf_logistic;

/* Writes dim weights and an intercept for each label. False if memory ran out. */
bool wf_logistic_fit(const wf_logistic *problem, float *weights);

static inline float wf_log_odds(const float *weights, const float *row, uint32_t dim)
{
    float sum = weights[dim];
#pragma omp simd reduction(+ : sum)
    for (uint32_t i = 0; i < dim; i++)
        sum += weights[i] * row[i];
    return sum;
}
