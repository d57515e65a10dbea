/* A log of events as a corpus: each group, such as a basket or a session, is a line of items. */
#pragma once

#include "corpus/corpus.h"

/* Fills the words, the counts and the tokens. */
wf_status wf_read_events(const wf_host *host, const char *const *paths, size_t n_paths,
                         const wf_corpus_options *opts, wf_corpus *corpus, wf_error *err);
