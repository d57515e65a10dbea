/* The learners, defaults and limits of cross-validation. */
#pragma once

#include "eval/learners.h"

/* Completes the caller's options, which may be NULL, with the defaults, and checks them. */
wf_status wf_eval_options_read(const wf_eval_options *given, wf_eval_options *opts, wf_error *err);

/* *place is that of the measure's among the arrays of predictions that the learner fills. */
wf_learner_fn *wf_measure_learner(uint32_t measure, uint32_t *place);
