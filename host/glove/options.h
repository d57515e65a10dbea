/* GloVe's defaults and limits. */
#pragma once

#include "warpfit.h"

/* Completes the caller's options, which may be NULL, with the defaults, and checks them. */
wf_status wf_glove_options_read(const wf_glove_options *given, wf_glove_options *opts,
                                wf_error *err);
