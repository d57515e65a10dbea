/* Solving the labels' problems on a device, in waves of as many as keep it busy. The rows stay on
 * the device, and each pass visits them in an order that depends only on the seed. */
#pragma once

#include "backend/svm.h"
#include "svm/dataset.h"
#include "train/twin.h"

#define WF_SVM_FOLDS 5u
#define WF_SVM_NO_FOLD WF_SVM_FOLDS

typedef struct wf_svm_solver {
    const wf_svm_dataset *data;
    const wf_svm_options *opts;
    wf_device *device;
    uint32_t wave_labels; /* The most in a wave. */
    wf_svm_pass pass;
    wf_twin order;
    wf_twin problems;
    wf_twin marks;
    float *fold_scores; /* If thresholds are tuned: on the host, n_rows x wave_labels. */
    float *fetched;     /* Where a GPU's weights reach the host, n_fetched tiles at a time. */
    size_t n_fetched;

    /* The wave at hand. */
    uint32_t first_label;
    uint32_t n_labels;
    uint32_t n_passes;
} wf_svm_solver;

/* Plans the memory for n_labels, and takes it from the arena. */
wf_status wf_svm_solver_init(wf_svm_solver *solver, wf_arena *arena, const wf_svm_dataset *data,
                             uint32_t n_columns, uint32_t n_labels, const wf_svm_options *opts,
                             wf_error *err);

uint32_t wf_svm_fold_of(const wf_svm_solver *solver, uint32_t row);

/* Starts a wave from zero weights, on all rows but those of one fold. */
void wf_svm_solver_start(wf_svm_solver *solver, uint32_t first_label, uint32_t n_labels,
                         uint32_t fold);

/* Makes one pass. The host may then read the problems. */
wf_status wf_svm_solver_pass(wf_svm_solver *solver, wf_error *err);

/* Copies the wave's weights into their labels' columns. The last row gets the biases. */
wf_status wf_svm_solver_fetch(wf_svm_solver *solver, wf_matrix weights, int n_threads,
                              wf_error *err);
