#include "svm/thresholds.h"

#include "core/size.h"

/* A threshold is a whole number of steps, within the margin. A grid needs no sorting, and cannot
 * fit itself round single rows. The last bin is for rows that get the label at any threshold. */
enum { STEPS_PER_UNIT = 20, ZERO_BIN = STEPS_PER_UNIT, SURE_BIN = 2 * STEPS_PER_UNIT };

typedef struct tally {
    double n_passed;
    double n_right;
    double n_true;
} tally;

/* The rows by their score. Bin i starts above (i - ZERO_BIN) / STEPS_PER_UNIT. */
typedef struct wf_svm_histogram {
    int32_t all[SURE_BIN + 1];
    int32_t positive[SURE_BIN + 1];
} histogram;

static int bin_of(float score)
{
    return (int)fminf(fmaxf(ceilf(score * STEPS_PER_UNIT) + ZERO_BIN - 1, 0), SURE_BIN - 1);
}

wf_svm_tuner wf_svm_tuner_for(const wf_svm_solver *solver, uint32_t n_labels, wf_arena *arena)
{
    const uint32_t n_rows = solver->data->n_rows, width = solver->wave_labels;
    const wf_svm_tuner tuner = {
        solver->data,
        n_labels,
        {solver->fold_scores, n_rows, width, width},
        wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, n_labels, sizeof(histogram)),
        wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, n_rows, sizeof(wf_svm_tag))};
    if (tuner.histograms) memset(tuner.histograms, 0, n_labels * sizeof(histogram));
    for (uint32_t row = 0; tuner.best && row < n_rows; row++)
        tuner.best[row] = (wf_svm_tag){0, -INFINITY};
    return tuner;
}

static void score_row(wf_sparse rows, uint32_t row, wf_matrix weights, float *scores)
{
    memset(scores, 0, weights.dim * sizeof *scores);
    for (uint64_t at = rows.starts[row]; at < rows.starts[row + 1]; at++) {
        const float value = rows.values ? rows.values[at] : 1,
                    *own = wf_row(weights, rows.columns[at]);
        for (uint32_t i = 0; i < weights.dim; i++)
            scores[i] += value * own[i];
    }
}

void wf_svm_tuner_add_fold(wf_svm_tuner *tuner, const wf_svm_solver *solver, uint32_t fold,
                           wf_matrix weights, int n_threads)
{
    const uint32_t first = solver->first_label, n_rows = tuner->data->n_rows;
    weights.values += first;
    weights.dim = solver->n_labels;
#pragma omp parallel for schedule(dynamic, 64) num_threads(n_threads)
    for (uint32_t row = 0; row < n_rows; row++)
        if (wf_svm_fold_of(solver, row) == fold)
            score_row(wf_svm_rows(tuner->data), row, weights, wf_row(tuner->scores, row));

    const wf_sparse labels = wf_svm_row_labels(tuner->data);
    for (uint32_t row = 0; row < n_rows; row++) {
        if (wf_svm_fold_of(solver, row) != fold) continue;
        const float *scores = wf_row(tuner->scores, row);
        for (uint32_t i = 0; i < weights.dim; i++) {
            tuner->histograms[first + i].all[bin_of(scores[i])]++;
            if (scores[i] > tuner->best[row].score)
                tuner->best[row] = (wf_svm_tag){first + i, scores[i]};
        }
        for (uint64_t at = labels.starts[row]; at < labels.starts[row + 1]; at++) {
            const uint32_t i = labels.columns[at] - first;
            if (i < weights.dim) tuner->histograms[first + i].positive[bin_of(scores[i])]++;
        }
    }
}

/* Where each document gets a label, its best one needs no help from a low threshold. */
static void make_best_sure(wf_svm_tuner *tuner)
{
    const wf_sparse labels = wf_svm_row_labels(tuner->data);
    for (uint32_t row = 0; row < labels.n_rows; row++) {
        const wf_svm_tag best = tuner->best[row];
        histogram *h = &tuner->histograms[best.label];
        int32_t is_right = 0;
        for (uint64_t at = labels.starts[row]; at < labels.starts[row + 1]; at++)
            is_right |= labels.columns[at] == best.label;
        h->all[bin_of(best.score)]--;
        h->all[SURE_BIN]++;
        h->positive[bin_of(best.score)] -= is_right;
        h->positive[SURE_BIN] += is_right;
    }
}

/* What a label's threshold at the start of a bin would give. */
static tally tally_at(const wf_svm_tuner *tuner, uint32_t label, int bin)
{
    tally t = {.n_true = tuner->data->n_positives[label]};
    for (; bin <= SURE_BIN; bin++) {
        t.n_passed += tuner->histograms[label].all[bin];
        t.n_right += tuner->histograms[label].positive[bin];
    }
    return t;
}

static tally add(tally a, tally b, double sign)
{
    return (tally){a.n_passed + sign * b.n_passed, a.n_right + sign * b.n_right,
                   a.n_true + sign * b.n_true};
}

static double f1_of(tally t)
{
    return 2 * t.n_right / (t.n_passed + t.n_true);
}

/* Micro-F1 plus macro-F1, as far as one label changes them. Its own F1 alone would buy a rare
 * label's few hits with many false alarms. The second of two classes gets the rows that the first
 * does not. */
static double worth(const wf_svm_tuner *tuner, tally own, tally others)
{
    if (!tuner->data->is_two_class)
        return f1_of(add(own, others, 1)) + f1_of(own) / tuner->n_labels;
    const double n = tuner->data->n_rows;
    const tally second = {n - own.n_passed, n - own.n_passed - own.n_true + own.n_right,
                          n - own.n_true};
    return f1_of(add(own, second, 1)) + (f1_of(own) + f1_of(second)) / 2;
}

void wf_svm_choose_thresholds(wf_svm_tuner *tuner, wf_svm *svm)
{
    if (svm->min_labels > 0 && !tuner->data->is_two_class) make_best_sure(tuner);
    tally all = {0};
    for (uint32_t label = 0; label < tuner->n_labels; label++)
        all = add(all, tally_at(tuner, label, ZERO_BIN), 1);

    for (uint32_t label = 0; label < tuner->n_labels; label++) {
        const tally others = add(all, tally_at(tuner, label, ZERO_BIN), -1);
        double best_worth = -1;
        for (int i = 1; i < SURE_BIN; i++) { /* Outwards from 0, so that the nearest wins a tie. */
            const int steps = i % 2 ? i / 2 : -i / 2;
            const double value = worth(tuner, tally_at(tuner, label, ZERO_BIN + steps), others);
            if (value > best_worth) svm->thresholds[label] = (float)steps / STEPS_PER_UNIT;
            best_worth = WF_MAX(best_worth, value);
        }
    }
}
