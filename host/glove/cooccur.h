/* Counting co-occurrences. */
#pragma once

#include "io/record_file.h"

/* Gives the sink each pair of words once, sorted by word and then context, on the calling thread.
 * The records do not depend on the threads or the memory limit. Fails if there are none. opts may
 * be NULL. */
wf_status wf_count_cooccurrences(const wf_host *host, const wf_corpus *corpus,
                                 const wf_cooccur_options *opts, wf_record_sink *sink, void *user,
                                 wf_error *err);
