/* Counting co-occurrences. */
#pragma once

#include "glove/records.h"

/* Gives the sink each pair of words once, sorted by word and then context, on the calling thread.
 * The records do not depend on the device, the threads or the memory limits. Fails if there are
 * none. opts may be NULL. */
wf_status wf_count_cooccurrences(wf_context *ctx, const wf_corpus *corpus,
                                 const wf_cooccur_options *opts, wf_run_sink *sink, void *user,
                                 wf_error *err);
