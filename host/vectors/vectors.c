/* Making, loading and saving a wf_vectors. */
#include "vectors/vectors.h"

#include "core/bounds.h"
#include "core/error.h"
#include "team/team.h"
#include "train/context.h"
#include "vectors/ngrams.h"

#include <math.h>
#include <stdlib.h>

/* Hands out the vectors if all went well, and frees them if not. */
static wf_status deliver(wf_vectors *vectors, wf_status st, wf_vectors **out)
{
    *out = st == WF_OK ? vectors : NULL;
    if (st != WF_OK) wf_vectors_free(vectors);
    return st;
}

wf_status wf_vectors_adopt(const wf_keys *keys, float *values, uint32_t dim, wf_vectors **out,
                           wf_error *err)
{
    wf_vectors *vectors = malloc(sizeof *vectors);
    if (!vectors) {
        free(values);
        return deliver(NULL, wf_fail_memory(err), out);
    }
    *vectors = (wf_vectors){{.values = values, .dim = dim}};
    return deliver(vectors, wf_keys_copy(&vectors->rows.keys, keys, err), out);
}

wf_status wf_vectors_at_random(const wf_keys *keys, uint32_t dim, wf_vectors **out, wf_error *err)
{
    const wf_matrix matrix = {calloc((size_t)keys->count + 1, dim * sizeof(float)), keys->count,
                              dim, dim};
    if (!matrix.values) return deliver(NULL, wf_fail_memory(err), out);
    for (uint32_t row = 0; row < matrix.n_rows; row++)
        for (uint32_t i = 0; i < dim; i++)
            wf_row(matrix, row)[i] = wf_initial_value(matrix, row, i, 1, 1);
    return wf_vectors_adopt(keys, matrix.values, dim, out, err);
}

wf_status wf_add_given_key(wf_keys *keys, wf_span key, wf_error *err)
{
    const uint32_t place = keys->count;
    if (key.size == 0 || key.size > WF_MAX_TOKEN_BYTES || !wf_utf8_is_valid(key))
        return wf_fail(err, WF_ERR_ARGUMENT, "key %u is empty, over %s, or not UTF-8", place,
                       wf_phrase_bytes(WF_MAX_TOKEN_BYTES).text);
    uint32_t id;
    WF_TRY(wf_keys_add(keys, key, &id, err));
    if (id == place) return WF_OK;
    return wf_fail(err, WF_ERR_ARGUMENT, "keys %u and %u are equal", id, place);
}

static wf_status copy_rows(wf_keyed_rows *rows, const char *const *keys, const size_t *key_lengths,
                           const float *values, uint32_t n_rows, uint32_t dim, wf_error *err)
{
    WF_TRY(wf_check_range("the number of rows", n_rows, 1, WF_MAX_KEYS, err));
    WF_TRY(wf_check_range("dim", dim, 1, WF_MAX_DIM, err));
    rows->dim = dim;
    rows->values = malloc((size_t)n_rows * dim * sizeof *values);
    if (!rows->values) return wf_fail_memory(err);

    for (uint32_t row = 0; row < n_rows; row++) {
        const wf_span key = {keys[row], key_lengths ? key_lengths[row] : strlen(keys[row])};
        WF_TRY(wf_add_given_key(&rows->keys, key, err));
        for (size_t i = (size_t)row * dim; i < ((size_t)row + 1) * dim; i++) {
            if (!isfinite(values[i]))
                return wf_fail(err, WF_ERR_ARGUMENT, "row %u has a value that is not finite", row);
            rows->values[i] = values[i];
        }
    }
    return WF_OK;
}

wf_status wf_vectors_create(const char *const *keys, const size_t *key_lengths, const float *values,
                            uint32_t n_rows, uint32_t dim, wf_vectors **out, wf_error *err)
{
    wf_vectors *vectors = calloc(1, sizeof *vectors);
    if (!vectors) return deliver(NULL, wf_fail_memory(err), out);
    return deliver(vectors, copy_rows(&vectors->rows, keys, key_lengths, values, n_rows, dim, err),
                   out);
}

wf_status wf_vectors_load(wf_context *ctx, const char *path, wf_vectors **out, wf_error *err)
{
    wf_vectors *vectors = calloc(1, sizeof *vectors);
    if (!vectors) return deliver(NULL, wf_fail_memory(err), out);
    wf_range_push("read vectors");
    const wf_status st = wf_read_vector_file(&ctx->host, path, vectors, err);
    wf_range_pop();
    return deliver(vectors, st, out);
}

wf_status wf_vectors_save(wf_context *ctx, const wf_vectors *vectors, const char *path,
                          wf_error *err)
{
    wf_range_push("write vectors");
    const wf_status st = wf_write_vector_file(&ctx->host, path, &vectors->rows, err);
    wf_range_pop();
    return st;
}

void wf_vectors_release(wf_vectors *vectors)
{
    wf_keys_free(&vectors->rows.keys);
    free(vectors->rows.values);
    wf_ngrams_free(&vectors->ngrams);
    free(vectors->counts);
}

void wf_vectors_free(wf_vectors *vectors)
{
    if (vectors) wf_vectors_release(vectors);
    free(vectors);
}

uint32_t wf_vectors_count(const wf_vectors *vectors)
{
    return vectors->rows.keys.count;
}

uint32_t wf_vectors_dim(const wf_vectors *vectors)
{
    return vectors->rows.dim;
}

const float *wf_vectors_values(const wf_vectors *vectors)
{
    return vectors->rows.values;
}

const char *wf_vectors_key(const wf_vectors *vectors, uint32_t row, size_t *length)
{
    const wf_keys *keys = &vectors->rows.keys;
    const wf_span key = row < keys->count ? wf_keys_get(keys, row) : (wf_span){0};
    if (length) *length = key.size;
    return key.data;
}

uint32_t wf_vectors_find(const wf_vectors *vectors, const char *key, size_t length)
{
    const uint32_t id = wf_keys_find(&vectors->rows.keys, (wf_span){key, length});
    return id == WF_NO_KEY ? WF_NO_ROW : id;
}

wf_status wf_vectors_guess(const wf_vectors *vectors, wf_span word, float *values, size_t *n_ngrams,
                           wf_error *err)
{
    wf_buffer buckets = {0};
    const wf_status st = wf_list_buckets(&vectors->ngrams, word, &buckets, err);
    *n_ngrams = WF_N_ITEMS(uint32_t, buckets);
    memset(values, 0, vectors->rows.dim * sizeof *values);
    wf_add_buckets(&vectors->ngrams, vectors->rows.dim, &buckets, 1 / fmaxf((float)*n_ngrams, 1),
                   values);
    wf_buffer_free(&buckets);
    return st;
}

wf_status wf_vectors_look_up(const wf_vectors *vectors, const char *key, size_t length,
                             float *values, wf_error *err)
{
    const size_t row = wf_vectors_find(vectors, key, length), dim = vectors->rows.dim;
    const wf_span word = {key, length};
    size_t n_rows = 1;
    if (row == WF_NO_ROW)
        WF_TRY(wf_vectors_guess(vectors, word, values, &n_rows, err));
    else
        memcpy(values, vectors->rows.values + row * dim, dim * sizeof *values);
    return n_rows ? WF_OK : wf_fail(err, WF_ERR_ARGUMENT, "%s has no vector", wf_quoted(word));
}

wf_ngrams wf_vectors_ngrams(const wf_vectors *vectors)
{
    return vectors->ngrams;
}

const uint64_t *wf_vectors_counts(const wf_vectors *vectors)
{
    return vectors->counts;
}

static wf_status attach_ngrams(wf_vectors *vectors, wf_ngrams given, wf_error *err)
{
    WF_TRY(wf_check_range("max_n", given.max_n, 0, WF_MAX_NGRAM, err));
    WF_TRY(wf_check_range("n_buckets", given.n_buckets, 0, WF_MAX_BUCKETS, err));
    for (uint32_t bucket = 0; bucket < given.n_buckets; bucket++) {
        const uint32_t row = given.rows ? given.rows[bucket] : bucket;
        if (row >= given.n_rows && row != WF_NO_ROW)
            return wf_fail(err, WF_ERR_ARGUMENT, "bucket %u has no such row", bucket);
    }
    wf_ngrams_free(&vectors->ngrams);
    wf_ngrams own = given;
    own.rows = given.rows ? wf_copy_of(given.rows, given.n_buckets * sizeof *given.rows) : NULL;
    own.values = wf_copy_of(given.values, sizeof(float) * given.n_rows * vectors->rows.dim);
    if (own.values && (own.rows || !given.rows)) {
        vectors->ngrams = own;
        return WF_OK;
    }
    wf_ngrams_free(&own);
    return wf_fail_memory(err);
}

wf_status wf_vectors_attach(wf_vectors *vectors, const wf_ngrams *ngrams, const uint64_t *counts,
                            wf_error *err)
{
    if (ngrams) WF_TRY(attach_ngrams(vectors, *ngrams, err));
    if (!counts) return WF_OK;
    free(vectors->counts);
    vectors->counts = wf_copy_of(counts, vectors->rows.keys.count * sizeof *counts);
    return vectors->counts ? WF_OK : wf_fail_memory(err);
}

wf_status wf_agree_on_vectors(wf_team *team, wf_status st, wf_vectors **vectors, wf_report **report,
                              wf_error *err)
{
    st = wf_team_agree(team, st, err);
    if (st == WF_OK) return st;
    wf_vectors_free(*vectors);
    *vectors = NULL;
    if (report) wf_report_free(*report);
    if (report) *report = NULL;
    return st;
}
