#include "svm/thresholds.h"

#include "core/size.h"

#include <stdlib.h>

/* A threshold is a whole number of steps, within the margin. A grid needs no sorting, and cannot
 * fit itself round single rows. */
enum { STEPS_PER_UNIT = 20, N_BINS = 2 * STEPS_PER_UNIT, ZERO_BIN = STEPS_PER_UNIT };

void wf_svm_score_fold(const wf_svm_solver *solver, uint32_t fold, wf_matrix weights,
                       wf_matrix held_out, int n_threads)
{
    const wf_sparse rows = wf_svm_rows(solver->data);
#pragma omp parallel for schedule(dynamic, 64) num_threads(n_threads)
    for (uint32_t row = 0; row < rows.n_rows; row++) {
        if (wf_svm_fold_of(solver, row) != fold) continue;
        float *scores = memset(wf_row(held_out, row), 0, solver->n_labels * sizeof *scores);
        for (uint64_t at = rows.starts[row]; at < rows.starts[row + 1]; at++) {
            const float value = rows.values ? rows.values[at] : 1;
            const float *own = wf_row(weights, rows.columns[at]) + solver->first_label;
            for (uint32_t i = 0; i < solver->n_labels; i++)
                scores[i] += value * own[i];
        }
    }
}

/* How many rows scored in each bin. Bin i starts above the threshold (i - ZERO_BIN) /
 * STEPS_PER_UNIT. */
typedef struct histogram {
    uint32_t all[N_BINS];
    uint32_t positive[N_BINS];
} histogram;

static int bin_of(float score)
{
    return (int)fminf(fmaxf(ceilf(score * STEPS_PER_UNIT) + ZERO_BIN - 1, 0), N_BINS - 1);
}

/* That of the best F1, and of those the nearest to 0. */
static float best_threshold(const histogram *h, uint32_t n_positive)
{
    double best_f1 = 0, n_passed = 0, n_right = 0;
    int best = ZERO_BIN;
    for (int bin = N_BINS - 1; bin > 0; bin--) {
        n_passed += h->all[bin];
        n_right += h->positive[bin];
        const double f1 = 2 * n_right / (n_passed + n_positive);
        if (f1 > best_f1 || (f1 == best_f1 && abs(bin - ZERO_BIN) < abs(best - ZERO_BIN))) {
            best_f1 = f1;
            best = bin;
        }
    }
    return (float)(best - ZERO_BIN) / STEPS_PER_UNIT;
}

wf_status wf_svm_choose_thresholds(const wf_svm_solver *solver, wf_matrix held_out,
                                   float *thresholds, wf_error *err)
{
    const uint32_t first = solver->first_label, n_labels = solver->n_labels;
    const wf_sparse labels = wf_svm_row_labels(solver->data);
    histogram *histograms = calloc(n_labels, sizeof *histograms);
    if (!histograms) return wf_fail_memory(err);
    for (uint32_t row = 0; row < labels.n_rows; row++) {
        const float *scores = wf_row(held_out, row);
        for (uint32_t i = 0; i < n_labels; i++)
            histograms[i].all[bin_of(scores[i])]++;
        for (uint64_t at = labels.starts[row]; at < labels.starts[row + 1]; at++) {
            const uint32_t i = labels.columns[at] - first;
            if (i < n_labels) histograms[i].positive[bin_of(scores[i])]++;
        }
    }
    for (uint32_t i = 0; i < n_labels; i++)
        thresholds[first + i] =
            best_threshold(&histograms[i], solver->data->n_positives[first + i]);
    free(histograms);
    return WF_OK;
}
