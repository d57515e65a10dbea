/* Choosing each label's threshold from the scores of rows that were held out of its training. */
#pragma once

#include "svm/solver.h"

/* Scores a fold's rows with the weights of the solver's wave, into their rows of held_out. */
void wf_svm_score_fold(const wf_svm_solver *solver, uint32_t fold, wf_matrix weights,
                       wf_matrix held_out, int n_threads);

/* Once every fold is scored, sets the thresholds of the wave's labels. */
wf_status wf_svm_choose_thresholds(const wf_svm_solver *solver, wf_matrix held_out,
                                   float *thresholds, wf_error *err);
