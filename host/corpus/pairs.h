/* The pairs that may be phrases: two successive words of a line that are not connectors, with any
 * connectors between them. A pair is known by a 64-bit hash of its ids. */
#pragma once

#include "backend/token.h"
#include "corpus/corpus.h"

#define WF_MAX_PAIR_WORDS 8

typedef struct wf_word_pair {
    uint64_t hash;
    uint32_t n_words; /* 0 while none is open. */
    uint32_t words[WF_MAX_PAIR_WORDS];
} wf_word_pair;

#define WF_EMPTY_PAIR 1 /* The hash of no words. */

static inline uint64_t wf_pair_hash(uint64_t of_earlier_words, uint32_t word)
{
    return wf_keys_mix(of_earlier_words * 0xD6E8FEB86659FD93u + word);
}

static inline void wf_pair_add(wf_word_pair *pair, uint32_t word)
{
    pair->hash = wf_pair_hash(pair->n_words ? pair->hash : WF_EMPTY_PAIR, word);
    pair->words[pair->n_words++] = word;
}

/* Takes the next token. If that completes the open pair, it returns true, and the caller must then
 * close the pair, or start the next with wf_pair_restart. */
static inline bool wf_pair_step(wf_word_pair *pair, const bool *is_connector, uint32_t token)
{
    const uint32_t word = token & WF_TOKEN_WORD;
    if (token & WF_TOKEN_STARTS_LINE || pair->n_words == WF_MAX_PAIR_WORDS) pair->n_words = 0;
    if (pair->n_words || !is_connector[word]) wf_pair_add(pair, word);
    return pair->n_words > 1 && !is_connector[word];
}

static inline void wf_pair_restart(wf_word_pair *pair)
{
    const uint32_t last = pair->words[pair->n_words - 1];
    pair->n_words = 0;
    wf_pair_add(pair, last);
}

typedef struct wf_counted_pair {
    wf_word_pair pair;
    uint64_t count;
    double score; /* For the caller. */
} wf_counted_pair;

/* Lists the pairs that occur at least min_count times (wf_counted_pair), in no fixed order, and
 * counts all the distinct ones. */
wf_status wf_count_pairs(const wf_host *host, const wf_corpus *corpus, const bool *is_connector,
                         uint32_t min_count, wf_buffer *common, uint64_t *n_distinct,
                         wf_error *err);
