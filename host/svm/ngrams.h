/* A text's features besides its words: runs of words, and pieces of words. A run has spaces between
 * its words. A piece has a star on each side where its word goes on, so no word is spelt like it.
 */
#pragma once

#include "svm/features.h"

/* Zeroed, it is ready. */
typedef struct wf_ngram_cutter {
    wf_buffer probes; /* wf_probe: the result, valid until the next text. */
    wf_buffer text;   /* Their keys. */
    wf_buffer words;  /* wf_span */
} wf_ngram_cutter;

/* The words are folded, with white space between them. */
wf_status wf_cut_ngrams(wf_ngram_cutter *cutter, wf_span words, const wf_svm_vocabulary *vocabulary,
                        wf_error *err);
void wf_ngram_cutter_free(wf_ngram_cutter *cutter);
