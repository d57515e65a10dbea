/* The learners behind the measures. Each behaves as scikit-learn's does with its defaults. */
#pragma once

#include "eval/examples.h"

#define WF_N_COSTS 7       /* An SVM's C runs from 0.001 to 1000. */
#define WF_TEST_BLOCK 256u /* Examples whose distances are taken at once. */

/* Both lists rise. */
typedef struct wf_split {
    const wf_examples *examples;
    const uint32_t *train, *test;
    uint32_t n_train, n_test;
    uint64_t seed;
    uint32_t svm_examples; /* The most that an SVM learns from. */
} wf_split;

/* Sets predictions[i] for each example i of the test list. False if memory ran out. */
typedef bool wf_learner_fn(const wf_split *split, double *predictions);

wf_learner_fn wf_predict_by_tree;       /* CART, by Gini impurity, grown in full. */
wf_learner_fn wf_predict_by_neighbours; /* The vote, or the mean, of the nearest three. */
wf_learner_fn wf_predict_by_bayes;      /* Gaussian and naive. */
wf_learner_fn wf_predict_by_plane; /* Least squares; the shortest solution, if there are many. */

/* With an RBF kernel. It fills WF_N_COSTS arrays of predictions, one after another. */
wf_learner_fn wf_predict_by_svms;
