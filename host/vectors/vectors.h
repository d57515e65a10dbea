/* Keyed vectors, and searching them by cosine. */
#pragma once

#include "backend/search.h"
#include "vectors/file.h"

/* Copies the keys, and takes over the values, which it frees on failure. */
wf_status wf_vectors_adopt(const wf_keys *keys, float *values, uint32_t dim, wf_vectors **out,
                           wf_error *err);

/* Adds the next of a caller's keys. Refuses one that no file could hold, or that came before. */
wf_status wf_add_given_key(wf_keys *keys, wf_span key, wf_error *err);

/* Uniform within 1 of 0, and always the same. There may be no keys. */
wf_status wf_vectors_at_random(const wf_keys *keys, uint32_t dim, wf_vectors **out, wf_error *err);

/* Asks what is near b - a + c, each as a unit vector, other than those three. With a and c
 * WF_NO_ROW, it asks for the neighbours of b. */
typedef struct wf_query {
    uint32_t a, b, c;
} wf_query;

typedef struct wf_queries {
    const wf_query *items;
    size_t count;
    const float
        *outsiders; /* More rows to ask with, which are numbered on from the vectors' own. */
} wf_queries;

/* Searches the first n_rows rows, and writes k hits for each query. */
wf_status wf_vectors_search(wf_context *ctx, const wf_vectors *vectors, uint32_t n_rows,
                            wf_queries queries, uint32_t k, wf_hit *hits, wf_error *err);

/* The mean of a word's n-grams. *n_ngrams is 0, and so are the values, if it has none. */
wf_status wf_vectors_guess(const wf_vectors *vectors, wf_span word, float *values, size_t *n_ngrams,
                           wf_error *err);

void wf_vectors_release(wf_vectors *vectors); /* Frees all but the struct. */

/* 0 if either row is zero. */
double wf_cosine(const float *a, const float *b, uint32_t dim);

/* Ends a call that trained vectors: if any rank failed, they all free their results. */
wf_status wf_agree_on_vectors(wf_team *team, wf_status st, wf_vectors **vectors, wf_report **report,
                              wf_error *err);
