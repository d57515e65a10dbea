/* word2vec's defaults and limits. */
#pragma once

#include "warpfit.h"

/* Completes the caller's options, which may be NULL, with the defaults, and checks them. */
wf_status wf_word2vec_options_read(const wf_word2vec_options *given, wf_word2vec_options *opts,
                                   wf_error *err);

/* Replaces the method auto by the one that it stands for. */
void wf_word2vec_choose_method(const wf_context *ctx, wf_word2vec_options *opts);
