/* A generated corpus with options, as both the library and the reference take it. */
#pragma once

#include "check.h"
#include "reference_word2vec.h"
#include "word2vec/job.h"

typedef struct word2vec_case {
    char name[200]; /* For failures. */
    wf_corpus *corpus;
    wf_w2v_tables tables;
    ref_problem problem;
    uint32_t n_copied; /* Rows to copy, which a run with one thread would not. */

    /* Set by stage_case. */
    wf_arena arena;
    wf_w2v_job job;
    wf_trainer trainer;
    wf_batch batch;
} word2vec_case;

/* The defaults, precise, with a seed that fills 64 bits and sub-sampling that bites on a small
 * corpus. */
wf_word2vec_options small_options(wf_word2vec_method method);

/* The text has Zipf's law, and lines of 1 to about 100 words. */
void open_case(word2vec_case *c, wf_context *ctx, wf_word2vec_options opts, int n_tokens,
               int n_words);

/* Sets up the model on the context's device, and plans one epoch of the corpus as one batch. */
void stage_case(word2vec_case *c, wf_context *ctx, uint32_t epoch);

int count_segments(const word2vec_case *c);
void close_case(word2vec_case *c);
