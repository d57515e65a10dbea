#include "reference_svm.h"

#include "check.h"

#include <math.h>
#include <stdlib.h>

wf_sparse make_rows(uint32_t n_rows, uint32_t n_columns, const uint32_t *lengths, size_t n_lengths,
                    bool has_values, uint64_t *state)
{
    uint64_t *starts = calloc(n_rows + 1, sizeof *starts);
    for (uint32_t row = 0; row < n_rows; row++)
        starts[row + 1] = starts[row] + lengths[row % n_lengths];
    uint32_t *columns = calloc(starts[n_rows] + 1, sizeof *columns);
    float *values = has_values ? calloc(starts[n_rows] + 1, sizeof *values) : NULL;
    for (uint32_t row = 0; row < n_rows; row++) {
        const uint64_t key = (uint64_t)(next_uniform(state) * 1e9),
                       n = starts[row + 1] - starts[row];
        for (uint64_t i = 0; i < n; i++) {
            columns[starts[row] + i] = (uint32_t)wf_permute(i % n_columns, n_columns, key);
            if (values)
                values[starts[row] + i] = (float)((3 * next_uniform(state) - 1) / sqrt((double)n));
        }
    }
    return (wf_sparse){starts, columns, values, n_rows};
}

void free_rows(wf_sparse rows)
{
    free((void *)rows.starts);
    free((void *)rows.columns);
    free((void *)rows.values);
}

wf_sparse view_rows(wf_arena *arena, wf_sparse rows)
{
    const size_t n_bytes = 4 * rows.starts[rows.n_rows];
    return (wf_sparse){wf_arena_view(arena, WF_FOR_INPUT, rows.starts, 8 * (rows.n_rows + 1)),
                       wf_arena_view(arena, WF_FOR_INPUT, rows.columns, n_bytes),
                       wf_arena_view(arena, WF_FOR_INPUT, rows.values, rows.values ? n_bytes : 0),
                       rows.n_rows};
}

static double value_at(wf_sparse rows, uint64_t at)
{
    return rows.values ? rows.values[at] : 1;
}

double reference_dot(wf_sparse rows, uint32_t row, const double *weights)
{
    double sum = 0;
    for (uint64_t at = rows.starts[row]; at < rows.starts[row + 1]; at++)
        sum += value_at(rows, at) * weights[rows.columns[at]];
    return sum;
}

/* Bisects for the alpha at which the dual's slope is 0. */
static double logistic_alpha(double c, double margin, double norm, double old)
{
    double low = 0, high = c;
    for (int i = 0; i < 60; i++) {
        const double alpha = (low + high) / 2;
        *(margin + norm * (alpha - old) + log(alpha / (c - alpha)) < 0 ? &low : &high) = alpha;
    }
    return low;
}

void reference_svm_step(reference_svm *svm, uint32_t row, double *alphas, double *weights)
{
    const wf_sparse rows = svm->rows;
    const double y = svm->is_positive[row] ? 1 : -1;
    const double c = svm->is_positive[row] ? svm->positive_cost : svm->negative_cost;
    const bool is_squared = svm->loss == WF_SVM_SQUARED_HINGE;
    const double d = is_squared ? 1 / (2 * c) : 0, upper = is_squared ? INFINITY : c;
    double norm = 0;
    for (uint64_t at = rows.starts[row]; at < rows.starts[row + 1]; at++)
        norm += value_at(rows, at) * value_at(rows, at);

    const double margin = y * (reference_dot(rows, row, weights) + svm->offset);
    const double gradient = margin - 1 + d * alphas[row];
    const double alpha = svm->loss == WF_SVM_LOGISTIC
                             ? logistic_alpha(c, margin, norm, alphas[row])
                             : fmin(fmax(alphas[row] - gradient / (norm + d - svm->lag), 0), upper);
    for (uint64_t at = rows.starts[row]; at < rows.starts[row + 1]; at++)
        weights[rows.columns[at]] += (alpha - alphas[row]) * y * value_at(rows, at);
    svm->offset -= svm->lag * (alpha - alphas[row]) * y;
    alphas[row] = alpha;
}

double reference_svm_objective(const reference_svm *svm, const double *weights)
{
    double sum = 0;
    for (uint32_t column = 0; column < svm->n_columns; column++)
        sum += weights[column] * weights[column] / 2;
    for (uint32_t row = 0; row < svm->rows.n_rows; row++) {
        const bool is_positive = svm->is_positive[row];
        const double margin = (is_positive ? 1 : -1) * reference_dot(svm->rows, row, weights);
        const double losses[] = {[WF_SVM_SQUARED_HINGE] = pow(fmax(1 - margin, 0), 2),
                                 [WF_SVM_HINGE] = fmax(1 - margin, 0),
                                 [WF_SVM_LOGISTIC] = log(1 + exp(-margin))};
        sum += (is_positive ? svm->positive_cost : svm->negative_cost) * losses[svm->loss];
    }
    return sum;
}
