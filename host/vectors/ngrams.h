/* A word's character n-grams, hashed as fastText hashes them. */
#pragma once

#include "core/buffer.h"

#define WF_MAX_NGRAM 32u
#define WF_MAX_BUCKETS (1u << 28)

/* Replaces the list by the word's buckets (uint32_t), one for each n-gram. */
wf_status wf_list_buckets(const wf_ngrams *ngrams, wf_span word, wf_buffer *buckets, wf_error *err);

/* NULL if the bucket's values are all zero. */
static inline const float *wf_bucket_values(const wf_ngrams *ngrams, uint32_t dim, uint32_t bucket)
{
    const uint32_t row = ngrams->rows ? ngrams->rows[bucket] : bucket;
    return row == WF_NO_ROW ? NULL : ngrams->values + (size_t)row * dim;
}

/* Adds the values of some buckets, each times a factor, to a row. */
void wf_add_buckets(const wf_ngrams *ngrams, uint32_t dim, const wf_buffer *buckets, float factor,
                    float *row);

/* A word's vector is the mean of its own row and of its buckets. Each turns one into the other. */
void wf_own_row_to_vector(const wf_ngrams *ngrams, uint32_t dim, const wf_buffer *buckets,
                          float *row);
void wf_vector_to_own_row(const wf_ngrams *ngrams, uint32_t dim, const wf_buffer *buckets,
                          float *row);

void wf_ngrams_free(wf_ngrams *ngrams);
