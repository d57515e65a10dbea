/* Choosing each label's threshold from the scores of rows that were held out of its training. */
#pragma once

#include "svm/solver.h"

typedef struct wf_svm_tuner {
    const wf_svm_dataset *data;
    uint32_t n_labels;
    wf_matrix scores;                    /* Of each row, with the wave at hand. */
    struct wf_svm_histogram *histograms; /* For each label. */
    wf_svm_tag *best;                    /* For each row, over all waves. */
} wf_svm_tuner;

/* Takes host memory from the arena, and leaves a failure in its device. */
wf_svm_tuner wf_svm_tuner_for(const wf_svm_solver *solver, uint32_t n_labels, wf_arena *arena);

/* Scores a fold's rows with the weights that the solver's wave learnt without them. */
void wf_svm_tuner_add_fold(wf_svm_tuner *tuner, const wf_svm_solver *solver, uint32_t fold,
                           wf_matrix weights, int n_threads);

/* Call it once every wave has added every fold. */
void wf_svm_choose_thresholds(wf_svm_tuner *tuner, wf_svm *svm);
