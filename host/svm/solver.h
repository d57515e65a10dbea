/* Solving the labels' problems on a device, in waves of as many as keep it busy. The rows stay on
 * the device, and each pass visits them in an order that depends only on the seed. */
#pragma once

#include "backend/svm.h"
#include "svm/dataset.h"
#include "team/team.h"
#include "train/twin.h"

#define WF_SVM_FOLDS 5u
#define WF_SVM_NO_FOLD WF_SVM_FOLDS

typedef struct wf_svm_solver {
    const wf_svm_dataset *data;
    const wf_svm_options *opts;
    wf_device *device;
    double mean_norm;     /* Squared, of a row without its bias. */
    uint32_t wave_labels; /* The most in a wave. */
    wf_svm_pass pass;
    wf_team *team;      /* Tiles of labels are dealt out to its ranks. */
    uint32_t n_trained; /* Of the labels. */
    uint32_t n_own;     /* This rank's, of those. */
    uint32_t *labels;   /* Its own, by falling count, so that those of a tile take about as long. */
    uint32_t *places;   /* Of each label, in that list. UINT32_MAX for another rank's. */
    wf_twin order;      /* And then the same rows, rising. */
    wf_twin problems;
    wf_twin marks;
    uint8_t *folds;     /* Of each row, if there are any. */
    float *fold_scores; /* On the host, n_rows x wave_labels. */
    float *fetched;     /* Where a GPU's weights reach the host, n_fetched tiles at a time. */
    size_t n_fetched;

    /* The wave at hand. */
    uint32_t first_place;
    uint32_t n_labels;
    uint32_t n_passes;
} wf_svm_solver;

static inline bool wf_svm_has_folds(const wf_svm_options *opts)
{
    return opts->tune_thresholds || opts->n_costs > 1;
}

/* Plans the memory for n_labels, and takes it from the arena. */
wf_status wf_svm_solver_init(wf_svm_solver *solver, wf_arena *arena, const wf_svm_dataset *data,
                             uint32_t n_labels, const wf_svm_options *opts, wf_team *team,
                             wf_error *err);

/* Past the wave's labels, if it is not one of them. */
static inline uint32_t wf_svm_place_in_wave(const wf_svm_solver *s, uint32_t label)
{
    return label < s->n_trained ? s->places[label] - s->first_place : UINT32_MAX;
}

/* Starts a wave from zero weights, on all rows but those of one fold. */
void wf_svm_solver_start(wf_svm_solver *solver, uint32_t first_place, uint32_t fold, double cost);

/* Makes one pass, and any sweeps. The host may then read the problems. */
wf_status wf_svm_solver_pass(wf_svm_solver *solver, wf_error *err);

typedef struct wf_svm_tile {
    wf_matrix weights;      /* A column for each of its labels. The last row has the biases. */
    const uint32_t *labels; /* In the solver's list. */
} wf_svm_tile;

typedef wf_status wf_svm_tile_fn(void *user, wf_svm_tile tile, wf_error *err);

/* Shows each of the wave's tiles on the host, on any thread. Once for each wave. */
wf_status wf_svm_solver_fetch(wf_svm_solver *solver, wf_svm_tile_fn *on_tile, void *user,
                              int n_threads, wf_error *err);
