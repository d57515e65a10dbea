/* Text as the trainers see it: a run of word ids, and their vocabulary. */
#pragma once

#include "core/keys.h"
#include "io/store.h"

struct wf_corpus {
    wf_keys words;            /* By falling count, if they come from text. */
    uint64_t *counts;         /* Of each word. */
    uint64_t *earlier_counts; /* How much of each is from an earlier run; NULL without one. */
    wf_store tokens;          /* uint32_t each, as backend/token.h lays them out. */
    bool may_be_random;       /* As walks on a dense graph are. Then little to learn is no fault. */

    /* If there is one, the tokens are this rank's share, and all else is of the whole. */
    wf_team *team;
    uint64_t n_others; /* The tokens of the other ranks. */
};

static inline size_t wf_n_tokens(const wf_corpus *corpus)
{
    return corpus->tokens.size / sizeof(uint32_t);
}

/* Keeps the words that the options ask for, numbers them by rank, and rewrites the tokens to
 * match. name is the input's, for errors. */
wf_status wf_corpus_rank_words(wf_corpus *corpus, const wf_host *host,
                               const wf_corpus_options *opts, const char *name, wf_error *err);

/* Adds each word's count to the corpus's. Words that are new to it come last. */
wf_status wf_corpus_add_words(wf_corpus *corpus, const wf_keys *words, const uint64_t *counts,
                              wf_error *err);
