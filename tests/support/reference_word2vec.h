/* word2vec stated once more, naively and in double precision, from docs/word2vec.md. It shares no
 * code with the backends, and both are checked against it. */
#pragma once

#include "warpfit.h"

#include <stdbool.h>

typedef struct ref_problem {
    wf_word2vec_options opts;
    int n_tokens;
    const int *words; /* Of each token. */
    const int *lines;
    int n_words;
    const uint32_t *alias; /* The table of negatives: a threshold and another word for each. */
    bool has_ample_pool;
} ref_problem;

typedef struct ref_group {
    int n_windows;
    int positions[64];
    int n_samples;
    int words[128];
    int times[128];
} ref_group;

typedef struct ref_plan {
    int epoch;
    int first_token;
    int n_tokens;
    int n_kept;
    int *words, *left, *right;
    int n_items;
    ref_group *groups; /* NULL for the original and successive methods. */
} ref_plan;

typedef struct ref_model {
    double *in, *out; /* n_words x dim */
    double loss;
    double n_pairs;
    int n_damped;  /* How often a row's change was scaled down. */
    int n_clamped; /* How often the sigmoid was taken as 0 or 1. */
} ref_model;

ref_plan ref_plan_segment(const ref_problem *problem, int epoch, int segment);
void ref_plan_free(ref_plan *plan);

ref_model ref_model_initial(const ref_problem *problem);
void ref_model_free(ref_model *model);

/* In rounds of opts.in_flight items; if that is 0, an item at a time, with only tiles and the
 * samples of groups damped. */
void ref_train_segment(const ref_problem *problem, const ref_plan *plan, ref_model *model);

/* A whole run. The model's loss and pairs are those of the last epoch. */
ref_model ref_train(const ref_problem *problem);
