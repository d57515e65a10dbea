/* Cross-validation: from the scores of rows that were held out of training, each label's threshold,
 * and how good a cost is. */
#pragma once

#include "svm/solver.h"

typedef struct wf_svm_tuner {
    const wf_svm_solver *solver;
    uint32_t fold;
    float steps_per_unit;
    struct wf_svm_histogram *histograms; /* For each label. */
    wf_svm_tag *best;                    /* For each row, over all waves. */
} wf_svm_tuner;

/* Takes host memory from the arena, and leaves a failure in its device. */
wf_svm_tuner wf_svm_tuner_for(const wf_svm_solver *solver, wf_arena *arena);
void wf_svm_tuner_clear(wf_svm_tuner *tuner);

/* Scores a fold's rows with the weights that the solver's wave learnt without them. */
wf_status wf_svm_tuner_add_fold(wf_svm_tuner *tuner, wf_svm_solver *solver, uint32_t fold,
                                int n_threads, wf_error *err);

/* Gives each rank what all have scored. */
wf_status wf_svm_tuner_pool(wf_svm_tuner *tuner, wf_error *err);

/* Call it once every wave has added every fold. Returns the micro-F1 at the thresholds that it
 * writes, or at 0 if they are NULL. */
double wf_svm_tuner_finish(wf_svm_tuner *tuner, uint32_t min_labels, float *thresholds);
