/* The defaults and limits of cross-validation. */
#pragma once

#include "warpfit.h"

/* Completes the caller's options, which may be NULL, with the defaults, and checks them. */
wf_status wf_eval_options_read(const wf_eval_options *given, wf_eval_options *opts, wf_error *err);
