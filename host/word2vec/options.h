/* word2vec's table of options. */
#pragma once

#include "warpfit.h"

/* Checks the caller's options, which may be NULL, and chooses the method if that is left open. */
wf_status wf_word2vec_options_settle(wf_context *ctx, const wf_word2vec_options *given,
                                     wf_word2vec_options *opts, wf_error *err);
