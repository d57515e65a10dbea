/* The learners of cross-validation. */
#pragma once

#include "eval/learners.h"

/* *place is that of the measure's among the arrays of predictions that the learner fills. */
wf_learner_fn *wf_measure_learner(uint32_t measure, uint32_t *place);
