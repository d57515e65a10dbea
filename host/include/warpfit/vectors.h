/* Keyed vectors: their files, and searching them. */
#pragma once

#include "context.h"

/* A matrix of floats with a distinct key for each row. */
typedef struct wf_vectors wf_vectors;

#define WF_NO_ROW UINT32_MAX

/* Copies n_rows keys and n_rows x dim values, row by row. Without key_lengths, keys end at NUL. */
wf_status wf_vectors_create(const char *const *keys, const size_t *key_lengths, const float *values,
                            uint32_t n_rows, uint32_t dim, wf_vectors **out, wf_error *err);

/* Reads word2vec text or binary, GloVe text, fastText .vec or .bin, or NumPy, by the content. */
wf_status wf_vectors_load(wf_context *ctx, const char *path, wf_vectors **out, wf_error *err);

/* The name picks the format: .bin is word2vec binary, .npy is NumPy with a .keys.txt beside it,
 * anything else word2vec text; a further .gz compresses. A failure leaves an old file whole. */
wf_status wf_vectors_save(wf_context *ctx, const wf_vectors *vectors, const char *path,
                          wf_error *err);

/* Writes a model that fastText and gensim load. Only this format keeps n-grams and counts. */
wf_status wf_vectors_save_fasttext(wf_context *ctx, const wf_vectors *vectors, const char *path,
                                   wf_error *err);

/* Says, before the work is done, whether wf_vectors_save could write this shape there without
 * replacing one of the inputs. Pass 0 rows while the shape is unknown. */
wf_status wf_vectors_check_output(const char *path, uint32_t n_rows, uint32_t dim,
                                  const char *const *inputs, size_t n_inputs, wf_error *err);

/* Says whether there is room for such a fastText model. */
wf_status wf_vectors_check_fasttext(const char *path, uint32_t n_rows, uint32_t n_buckets,
                                    uint32_t dim, wf_error *err);

/* The first of those checks, for any other file that the caller means to write. */
wf_status wf_check_output(const char *path, const char *const *inputs, size_t n_inputs,
                          wf_error *err);

/* Refuses outputs of which two would be one file. vectors_path is for wf_vectors_save, which may
 * write a second file beside it. Any path may be NULL. */
wf_status wf_check_outputs_differ(const char *vectors_path, const char *const *others,
                                  size_t n_others, wf_error *err);

void wf_vectors_free(wf_vectors *vectors);

uint32_t wf_vectors_count(const wf_vectors *vectors);
uint32_t wf_vectors_dim(const wf_vectors *vectors);
const float *wf_vectors_values(const wf_vectors *vectors); /* count x dim, row by row. */

/* A key ends in NUL, but may also hold one: *length (may be NULL) is its size in bytes. It is NULL
 * past the last row. Keys and values stay valid until the vectors are freed. */
const char *wf_vectors_key(const wf_vectors *vectors, uint32_t row, size_t *length);

/* The row whose key has exactly these bytes, or WF_NO_ROW. */
uint32_t wf_vectors_find(const wf_vectors *vectors, const char *key, size_t length);

/* Writes a key's dim values: those of its row, or else the mean of its n-grams'. It fails with
 * WF_ERR_ARGUMENT if it has neither. */
wf_status wf_vectors_look_up(const wf_vectors *vectors, const char *key, size_t length,
                             float *values, wf_error *err);

/* Vectors with subwords also have values for character n-grams, which are hashed into buckets. */
typedef struct wf_ngrams {
    uint32_t min_n, max_n;
    uint32_t n_buckets; /* 0 without subwords. */
    uint32_t n_rows;
    const uint32_t *rows; /* For each bucket, or WF_NO_ROW for zeros. NULL if each has its own. */
    const float *values;  /* n_rows x dim */
} wf_ngrams;

wf_ngrams wf_vectors_ngrams(const wf_vectors *vectors);
const uint64_t *wf_vectors_counts(const wf_vectors *vectors); /* In the corpus; NULL if unknown. */

/* Copies what those two gave for vectors of the same shape. Either may be NULL. */
wf_status wf_vectors_attach(wf_vectors *vectors, const wf_ngrams *ngrams, const uint64_t *counts,
                            wf_error *err);

typedef struct wf_hit {
    uint32_t row; /* WF_NO_ROW where the candidates ran out. */
    float cosine;
} wf_hit;

/* Writes the k nearest other rows of each given row, best first: n_rows x k hits. */
wf_status wf_vectors_nearest(wf_context *ctx, const wf_vectors *vectors, const uint32_t *rows,
                             size_t n_rows, uint32_t k, wf_hit *hits, wf_error *err);

/* Writes the k best answers to "a is to b as c is to what?", leaving out those three. */
wf_status wf_vectors_analogy(wf_context *ctx, const wf_vectors *vectors, uint32_t a, uint32_t b,
                             uint32_t c, uint32_t k, wf_hit *hits, wf_error *err);

/* The same for keys, which need no row if the vectors have n-grams. */
wf_status wf_vectors_analogy_of(wf_context *ctx, const wf_vectors *vectors, const char *a,
                                const char *b, const char *c, uint32_t k, wf_hit *hits,
                                wf_error *err);

/* Writes the k nearest rows to each of n_queries x dim values. A query of zeros has none. */
wf_status wf_vectors_nearest_to(wf_context *ctx, const wf_vectors *vectors, const float *queries,
                                size_t n_queries, uint32_t k, wf_hit *hits, wf_error *err);
