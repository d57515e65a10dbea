/* Phrases, as gensim finds them: pairs of words that become one word, such as new_york. */
#pragma once

#include "corpus/corpus.h"

/* Finds or reads the phrases that the options ask for, and joins them in a corpus whose words are
 * not yet ranked. The earlier words are those of a run that this one goes on from. */
wf_status wf_join_phrases(const wf_host *host, const wf_corpus_options *opts,
                          const wf_keys *earlier, wf_corpus *corpus, wf_error *err);
