#include "svm/thresholds.h"

#include "core/size.h"

/* A threshold is a whole number of steps, within the margin. A grid needs no sorting, and cannot
 * fit itself round single rows. The last bin is for rows that get the label at any threshold. */
enum { ZERO_BIN = 20, SURE_BIN = 2 * ZERO_BIN };
#define LOGISTIC_MARGIN 4 /* It has none, but a probability under 2% is as good as a no. */

typedef struct tally {
    double n_passed;
    double n_right;
    double n_true;
} tally;

/* The rows by their score. Bin i starts above i - ZERO_BIN steps. */
typedef struct wf_svm_histogram {
    int32_t all[SURE_BIN + 1];
    int32_t positive[SURE_BIN + 1];
} histogram;

static int bin_of(const wf_svm_tuner *tuner, float score)
{
    return (int)fminf(fmaxf(ceilf(score * tuner->steps_per_unit) + ZERO_BIN - 1, 0), SURE_BIN - 1);
}

wf_svm_tuner wf_svm_tuner_for(const wf_svm_solver *solver, wf_arena *arena)
{
    return (wf_svm_tuner){
        solver,
        .steps_per_unit =
            (float)ZERO_BIN / (solver->opts->loss == WF_SVM_LOGISTIC ? LOGISTIC_MARGIN : 1),
        .histograms =
            wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, solver->n_trained, sizeof(histogram)),
        .best = wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, solver->data->n_rows,
                                   sizeof(wf_svm_tag))};
}

void wf_svm_tuner_clear(wf_svm_tuner *tuner)
{
    memset(tuner->histograms, 0, tuner->solver->n_trained * sizeof(histogram));
    for (uint32_t row = 0; row < tuner->solver->data->n_rows; row++)
        tuner->best[row] = (wf_svm_tag){0, -INFINITY};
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

static float *scores_of(const wf_svm_solver *solver, uint32_t row)
{
    return solver->fold_scores + (size_t)row * solver->wave_labels;
}

static wf_status score_tile(void *user, wf_svm_tile tile, wf_error *err)
{
    wf_svm_tuner *tuner = user;
    const wf_svm_solver *solver = tuner->solver;
    const ptrdiff_t n_before = tile.labels - (solver->labels + solver->first_place);
    for (uint32_t row = 0; row < solver->data->n_rows; row++) {
        if (solver->folds[row] != tuner->fold) continue;
        float *scores = scores_of(solver, row) + n_before;
        score_row(wf_svm_rows(solver->data), row, tile.weights, scores);
        for (uint32_t i = 0; i < tile.weights.dim; i++)
            tuner->histograms[tile.labels[i]].all[bin_of(tuner, scores[i])]++;
    }
    return WF_OK;
}

wf_status wf_svm_tuner_add_fold(wf_svm_tuner *tuner, wf_svm_solver *solver, uint32_t fold,
                                int n_threads, wf_error *err)
{
    tuner->fold = fold;
    WF_TRY(wf_svm_solver_fetch(solver, score_tile, tuner, n_threads, err));
    const wf_sparse labels = wf_svm_row_labels(solver->data);
    for (uint32_t row = 0; row < labels.n_rows; row++) {
        if (solver->folds[row] != fold) continue;
        const float *scores = scores_of(solver, row);
        for (uint32_t i = 0; i < solver->n_labels; i++) {
            const wf_svm_tag tag = {solver->labels[solver->first_place + i], scores[i]};
            if (wf_svm_is_better(tag, tuner->best[row])) tuner->best[row] = tag;
        }
        for (uint64_t at = labels.starts[row]; at < labels.starts[row + 1]; at++) {
            const uint32_t label = labels.columns[at], i = wf_svm_place_in_wave(solver, label);
            if (i < solver->n_labels) tuner->histograms[label].positive[bin_of(tuner, scores[i])]++;
        }
    }
    return WF_OK;
}

static wf_status add_best(void *user, uint32_t rank, wf_span part, wf_error *err)
{
    wf_svm_tag *best = user;
    for (size_t row = 0; row < WF_N_ITEMS(wf_svm_tag, part); row++)
        if (wf_svm_is_better(WF_ITEMS(const wf_svm_tag, part)[row], best[row]))
            best[row] = WF_ITEMS(const wf_svm_tag, part)[row];
    return WF_OK;
}

wf_status wf_svm_tuner_pool(wf_svm_tuner *tuner, wf_error *err)
{
    const wf_svm_solver *solver = tuner->solver;
    const size_t n_counts = solver->n_trained * sizeof(histogram) / sizeof(int32_t);
    const wf_span best = {(const char *)tuner->best, solver->data->n_rows * sizeof *tuner->best};
    WF_TRY(wf_team_sum(solver->team, tuner->histograms, n_counts, WF_INT32S, err));
    return wf_team_each(solver->team, best, add_best, tuner->best, err);
}

/* Where each document gets a label, its best one needs no help from a low threshold. */
static void make_best_sure(wf_svm_tuner *tuner)
{
    const wf_sparse labels = wf_svm_row_labels(tuner->solver->data);
    for (uint32_t row = 0; row < labels.n_rows; row++) {
        const wf_svm_tag best = tuner->best[row];
        histogram *h = &tuner->histograms[best.label];
        int32_t is_right = 0;
        for (uint64_t at = labels.starts[row]; at < labels.starts[row + 1]; at++)
            is_right |= labels.columns[at] == best.label;
        h->all[bin_of(tuner, best.score)]--;
        h->all[SURE_BIN]++;
        h->positive[bin_of(tuner, best.score)] -= is_right;
        h->positive[SURE_BIN] += is_right;
    }
}

/* What a label's threshold at the start of a bin would give. */
static tally tally_at(const wf_svm_tuner *tuner, uint32_t label, int bin)
{
    tally t = {.n_true = tuner->solver->data->n_positives[label]};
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

/* The second of two classes gets the rows that the first does not. */
static tally second_class(const wf_svm_tuner *tuner, tally first)
{
    const double n = tuner->solver->data->n_rows;
    return (tally){n - first.n_passed, n - first.n_passed - first.n_true + first.n_right,
                   n - first.n_true};
}

/* Micro-F1 plus macro-F1, as far as one label changes them. Its own F1 alone would buy a rare
 * label's few hits with many false alarms. */
static double worth(const wf_svm_tuner *tuner, tally own, tally others)
{
    if (!tuner->solver->data->is_two_class)
        return f1_of(add(own, others, 1)) + f1_of(own) / tuner->solver->n_trained;
    const tally second = second_class(tuner, own);
    return f1_of(add(own, second, 1)) + (f1_of(own) + f1_of(second)) / 2;
}

/* It looks outwards from 0, so that the nearest wins a tie. */
static int best_steps(const wf_svm_tuner *tuner, uint32_t label, tally all)
{
    const tally others = add(all, tally_at(tuner, label, ZERO_BIN), -1);
    double best_worth = -1;
    int best = 0;
    for (int i = 1; i < SURE_BIN; i++) {
        const int steps = i % 2 ? i / 2 : -i / 2;
        const double value = worth(tuner, tally_at(tuner, label, ZERO_BIN + steps), others);
        if (value > best_worth) best = steps;
        best_worth = WF_MAX(best_worth, value);
    }
    return best;
}

double wf_svm_tuner_finish(wf_svm_tuner *tuner, uint32_t min_labels, float *thresholds)
{
    const bool is_two_class = tuner->solver->data->is_two_class;
    if (min_labels > 0 && !is_two_class) make_best_sure(tuner);
    tally at_zero = {0}, all = {0};
    for (uint32_t label = 0; label < tuner->solver->n_trained; label++)
        at_zero = add(at_zero, tally_at(tuner, label, ZERO_BIN), 1);

    for (uint32_t label = 0; label < tuner->solver->n_trained; label++) {
        const int steps = thresholds ? best_steps(tuner, label, at_zero) : 0;
        if (thresholds) thresholds[label] = (float)steps / tuner->steps_per_unit;
        all = add(all, tally_at(tuner, label, ZERO_BIN + steps), 1);
    }
    if (is_two_class && thresholds) thresholds[1] = -thresholds[0];
    return f1_of(is_two_class ? add(all, second_class(tuner, all), 1) : all);
}
