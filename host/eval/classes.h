/* Classes by logistic regression, of which an example may have several. */
#pragma once

#include "eval/learners.h"

/* Writes the log-odds of every class, for each of the test list in turn. False if memory ran out.
 */
bool wf_score_classes(const wf_split *split, float *scores);

/* Takes the best class out of an example's scores. */
uint32_t wf_take_best_class(float *scores, uint32_t n_classes);

/* Gives each of the test list as many classes as it really has, best first. guesses is laid out as
 * the examples' classes. */
bool wf_guess_classes(const wf_split *split, uint32_t *guesses);

/* Of the guesses for the examples from first up to end. The latter is the mean over the classes
 * that those examples have, or were given. */
typedef struct wf_f1 {
    double micro, macro;
} wf_f1;
wf_f1 wf_f1_of(const wf_examples *examples, const uint32_t *guesses, uint32_t first, uint32_t end);
