/* GloVe, and the co-occurrences that it learns from. */
#pragma once

#include "corpus.h"
#include "report.h"
#include "vectors.h"

/* How often each word is near each other, a neighbour at distance d counting 1 / d. */
typedef struct wf_records wf_records;

typedef struct wf_cooccur_options {
    uint32_t size;
    uint32_t window;
} wf_cooccur_options;

extern const wf_option_table wf_cooccur_table;
void wf_cooccur_options_init(wf_cooccur_options *opts, size_t size);
wf_status wf_cooccur_options_check(const wf_cooccur_options *opts, wf_error *err);

/* Counts into the two files of Stanford's GloVe tools. n_records may be NULL. */
wf_status wf_cooccur_save(wf_context *ctx, const wf_corpus *corpus, const wf_cooccur_options *opts,
                          const char *records_path, const char *vocabulary_path,
                          uint64_t *n_records, wf_error *err);

/* Counts, or reads such files, whose records may be in any order. */
wf_status wf_records_from_corpus(wf_context *ctx, const wf_corpus *corpus,
                                 const wf_cooccur_options *opts, wf_records **out, wf_error *err);
wf_status wf_records_load(wf_context *ctx, const char *records_path, const char *vocabulary_path,
                          wf_records **out, wf_error *err);

/* Copies n_keys distinct words, and n records: ids of those words from 0, and a count above 0. */
wf_status wf_records_create(wf_context *ctx, const char *const *keys, uint32_t n_keys,
                            const uint32_t *words, const uint32_t *contexts, const double *counts,
                            size_t n, wf_records **out, wf_error *err);
void wf_records_free(wf_records *records);

uint32_t wf_records_vocabulary_size(const wf_records *records);
uint64_t wf_records_count(const wf_records *records);

typedef enum wf_glove_optimizer {
    WF_GLOVE_ADAGRAD = 0,          /* As in Stanford's code, which sums (rate x gradient)^2. */
    WF_GLOVE_ADAGRAD_TEXTBOOK = 1, /* Sums gradient^2. */
    WF_GLOVE_ADAM = 2,
} wf_glove_optimizer;

typedef enum wf_glove_schedule {
    WF_GLOVE_AUTO = 0,        /* Rounds on a GPU, or if in_flight is given; otherwise plain. */
    WF_GLOVE_ROUNDS = 1,      /* Changes are summed, damped, and applied together. */
    WF_GLOVE_PLAIN = 2,       /* Workers race. */
    WF_GLOVE_ATOMIC = 3,      /* Workers race, but lose no change. */
    WF_GLOVE_ROTATING = 4,    /* Workers own a band of words and one of contexts, in turn. */
    WF_GLOVE_ALTERNATING = 5, /* Workers own and move words, and then contexts. */
} wf_glove_schedule;

typedef enum wf_glove_output {
    WF_GLOVE_SUM = 0,    /* A word's vector plus its vector as a context. */
    WF_GLOVE_WORD = 1,   /* Only the first. */
    WF_GLOVE_CONCAT = 2, /* Both, each half of dim. */
} wf_glove_output;

typedef struct wf_glove_options {
    uint32_t size;
    wf_glove_optimizer optimizer;
    wf_glove_schedule schedule;
    wf_glove_output output;
    uint32_t dim, epochs, in_flight;
    bool thread_per_record;
    uint64_t seed;
    double lr, x_max, init_range;
} wf_glove_options;

extern const wf_option_table wf_glove_table;
void wf_glove_options_init(wf_glove_options *opts, size_t size);

/* Refuses what wf_glove_train would refuse on any device, before records are made. */
wf_status wf_glove_options_check(const wf_glove_options *opts, wf_error *err);

/* report may be NULL. */
wf_status wf_glove_train(wf_context *ctx, const wf_records *records, const wf_glove_options *opts,
                         wf_vectors **out, wf_report **report, wf_error *err);
