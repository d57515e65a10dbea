/* Documents as weighted means of their words' vectors: SIF (Arora, Liang and Ma 2017).
 *
 * That method counts the words, and takes the common direction, in the documents at hand. Here both
 * come from the words' vectors alone, so that documents can stream, and later queries need nothing
 * but those vectors to match them. */
#pragma once

#include "corpus/tokenizer.h"
#include "vectors/vectors.h"

typedef struct wf_composer {
    wf_context *ctx;
    const wf_vectors *vectors;
    wf_embed_options opts;
    double all_frequencies;
    float *common;    /* The direction that all documents share. */
    wf_keys openings; /* Every start of a phrase among the keys, such as new and bank_of. */

    /* The batch at hand: a sparse matrix of documents, over its own words. */
    wf_chunk chunk;
    wf_keys words;
    wf_buffer starts, columns, phrase;

    uint64_t n_tokens, n_known, n_blank;
} wf_composer;

/* Free *c even on failure. */
wf_status wf_composer_open(wf_composer *c, wf_context *ctx, const wf_vectors *vectors,
                           const wf_embed_options *opts, wf_error *err);
void wf_composer_free(wf_composer *c);

wf_status wf_composer_add(wf_composer *c, wf_span text, wf_error *err);
uint32_t wf_composer_count(const wf_composer *c);
bool wf_composer_is_full(const wf_composer *c);

/* Writes dim values for each document of the batch, and empties it. */
wf_status wf_composer_flush(wf_composer *c, float *values, wf_error *err);

/* Tells the user if many words, or whole documents, were unknown. */
void wf_composer_warn(const wf_composer *c);
