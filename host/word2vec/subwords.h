/* Subwords, which need no training kernel of their own.
 *
 * A word's row of in is the mean of its parts: a row of its own, and one for each n-gram. Training
 * moves only the rows of in. At each sync, every word hands its change to its parts, which merge
 * them by the overlap rule, and the rows of in are made again. */
#pragma once

#include "backend/sparse.h"
#include "core/keys.h"
#include "train/arena.h"

/* Which parts each word has, and which words each part. Parts are numbered as they first appear, so
 * most of a rare word's lie side by side. A bucket that no word uses has no part. */
typedef struct wf_subwords {
    wf_ngrams ngrams; /* Its rows are parts. It has no values. */
    wf_buffer word_starts, parts, shares;
    uint64_t *part_starts;
    uint32_t *words;
} wf_subwords;

/* Free *subwords even on failure. */
wf_status wf_subwords_build(const wf_keys *words, const wf_word2vec_options *opts,
                            wf_subwords *subwords, wf_error *err);
void wf_subwords_free(wf_subwords *subwords);

/* All of that on a device, and what is learnt. */
typedef struct wf_subword_model {
    wf_sparse of_words, of_parts;
    wf_matrix parts;
    wf_matrix before; /* The rows of in, as the last sync left them. */
    float *squares;
} wf_subword_model;

wf_subword_model wf_subwords_reserve(const wf_subwords *subwords, wf_arena *arena, wf_matrix in);

/* Gives the parts values whose means are the rows of in. The n-grams start as the earlier ones,
 * which may have no buckets, and otherwise at zero. A word that is not known then starts from
 * those. */
wf_status wf_subwords_start(const wf_subwords *subwords, const wf_keys *words,
                            const wf_vectors *earlier, wf_device *device,
                            const wf_subword_model *model, wf_matrix in, wf_error *err);

void wf_subwords_sync(wf_device *device, wf_stream stream, const wf_subword_model *model,
                      wf_matrix in);
