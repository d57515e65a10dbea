/* A linear SVM, naively and in double precision. It shares no code with the backends. */
#pragma once

#include "backend/sparse.h"
#include "train/arena.h"

typedef struct reference_svm {
    wf_sparse rows;
    uint32_t n_columns;
    const bool *is_positive; /* For each row. */
    double positive_cost;
    double negative_cost;
    wf_svm_loss loss;
    double lag;    /* The share of each step that the bias does not take. */
    double offset; /* What every score gains. Steps change it. */
} reference_svm;

/* Row i has lengths[i % n_lengths] columns, which are distinct if there are enough. With
 * has_values, its length is near 1. */
wf_sparse make_rows(uint32_t n_rows, uint32_t n_columns, const uint32_t *lengths, size_t n_lengths,
                    bool has_values, uint64_t *state);
void free_rows(wf_sparse rows);

/* Copies them to the arena's device. */
wf_sparse view_rows(wf_arena *arena, wf_sparse rows);

double reference_dot(wf_sparse rows, uint32_t row, const double *weights);

/* One step of dual coordinate descent, on one row. */
void reference_svm_step(reference_svm *svm, uint32_t row, double *alphas, double *weights);
double reference_svm_objective(const reference_svm *svm, const double *weights);
