/* word2vec. */
#pragma once

#include "corpus.h"
#include "report.h"
#include "vectors.h"

WF_BEGIN_C

typedef enum wf_word2vec_method {
    WF_WORD2VEC_ORIGINAL = 0,   /* Fresh negatives for each pair of words. */
    WF_WORD2VEC_SHARED = 1,     /* One draw of negatives for each window. */
    WF_WORD2VEC_COMBINED = 2,   /* One draw for a group of related windows. */
    WF_WORD2VEC_SUCCESSIVE = 3, /* One pool of negatives for a tile of consecutive words. */
    /* Successive; but combined if combine is changed, or if the run resumes or starts from a
     * checkpoint of another method. */
    WF_WORD2VEC_AUTO = 4,
} wf_word2vec_method;

typedef struct wf_word2vec_options {
    uint32_t size;
    wf_word2vec_method method; /* Default auto. */
    uint32_t dim;              /* Default 100. */
    uint32_t window;           /* The most context words on each side; default 5. */
    uint32_t negative;         /* Negative samples; default 5. */
    uint32_t epochs;           /* Default 5. */
    uint32_t combine;          /* The most windows in a group; default 8. */
    uint32_t segment;          /* Words among which groups are formed; default 500,000. */
    uint32_t in_flight;        /* Items in a round; 0 (default) for the device's own choice. */
    uint32_t fixed_window;     /* 1 to use the whole window always; default 0, a random width. */
    uint64_t seed;             /* Default 1. */
    double sample;             /* Sub-sampling threshold, 0 to keep all words; default 1e-3. */
    double lr;                 /* The first learning rate; default 0.025. */
    double ns_exponent;        /* Negatives are drawn by count to this power; default 0.75. */
    const char *init_path;     /* A checkpoint, whose rows the corpus's words start with. */
    uint32_t tile;             /* Consecutive words that share a pool; 0 (default) to choose. */
    uint32_t pool;             /* The negatives in a pool; 0 (default) to choose. */
    uint32_t precise;          /* 1 to keep a float's precision on tensor cores; default 0. */
    uint32_t reserved;
} wf_word2vec_options;

void wf_word2vec_options_init(wf_word2vec_options *opts, size_t size);

/* Refuses what wf_word2vec_train would refuse, before a corpus is read. */
wf_status wf_word2vec_options_check(const wf_word2vec_options *opts, wf_error *err);

/* Trains skip-gram with negative sampling. report may be NULL. */
wf_status wf_word2vec_train(wf_context *ctx, const wf_corpus *corpus,
                            const wf_word2vec_options *opts, wf_vectors **out, wf_report **report,
                            wf_error *err);

WF_END_C
