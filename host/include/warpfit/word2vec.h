/* word2vec. */
#pragma once

#include "corpus.h"
#include "report.h"
#include "vectors.h"

typedef enum wf_word2vec_model {
    WF_WORD2VEC_SKIP_GRAM = 0, /* Each context predicts the word by itself. */
    WF_WORD2VEC_CBOW = 1,      /* The mean of the contexts does. */
} wf_word2vec_model;

typedef enum wf_word2vec_method {
    WF_WORD2VEC_ORIGINAL = 0,   /* Fresh negatives for each pair of words. */
    WF_WORD2VEC_SHARED = 1,     /* One draw of negatives for each window. */
    WF_WORD2VEC_COMBINED = 2,   /* One draw for a group of related windows. */
    WF_WORD2VEC_SUCCESSIVE = 3, /* One pool of negatives for a tile of consecutive words. */
    WF_WORD2VEC_AUTO = 4,
} wf_word2vec_method;

typedef enum wf_word2vec_output {
    WF_WORD2VEC_WORD = 0, /* A word's own row, as in gensim. */
    WF_WORD2VEC_SUM = 1,  /* That, plus the row by which it is predicted. */
    WF_WORD2VEC_AUTO_OUTPUT = 2,
} wf_word2vec_output;

typedef struct wf_word2vec_options {
    uint32_t size;
    wf_word2vec_model model;
    wf_word2vec_method method;
    wf_word2vec_output output;
    uint32_t dim, window, negative, epochs;
    uint32_t combine, tile, pool, segment, in_flight;
    uint32_t min_n, max_n, buckets;
    bool subwords, fixed_window, precise;
    uint64_t seed;
    double sample, lr, ns_exponent;
    const char *init_path; /* Give it to the corpus too. */
} wf_word2vec_options;

extern const wf_option_table wf_word2vec_table;
void wf_word2vec_options_init(wf_word2vec_options *opts, size_t size);

/* Refuses what wf_word2vec_train would refuse, before a corpus is read. */
wf_status wf_word2vec_options_check(const wf_word2vec_options *opts, wf_error *err);

/* Trains skip-gram or CBOW, with negative sampling. report may be NULL. */
wf_status wf_word2vec_train(wf_context *ctx, const wf_corpus *corpus,
                            const wf_word2vec_options *opts, wf_vectors **out, wf_report **report,
                            wf_error *err);
