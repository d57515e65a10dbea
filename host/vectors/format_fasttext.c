/* fastText's binary models of words. docs/formats.md describes the format. */
#include "vectors/vectors.h"

#include "core/bounds.h"
#include "core/error.h"
#include "io/cut.h"
#include "train/context.h"
#include "vectors/key_escape.h"
#include "vectors/ngrams.h"

#include <math.h>
#include <stdlib.h>

#define MAGIC 793712314
#define VERSION 12
#define NOT_PRUNED (-1)
#define BLOCK_BYTES WF_MIB

enum { NEGATIVE_SAMPLING = 2, N_LOSSES = 4 };
enum { SKIP_GRAM = 2, SUPERVISED = 3 };

/* The oldest files start with this. They lack the stamp, the pruning and the two flags. */
typedef struct __attribute__((packed)) settings {
    int32_t dim, window, epochs, min_count, negative, word_ngrams, loss, model;
    int32_t n_buckets, min_n, max_n, rate_period;
    double sample;
    int32_t n_entries, n_words, n_labels;
    int64_t n_tokens;
} settings;

typedef struct stamp {
    int32_t magic, version;
} stamp;

/* What follows a word and its NUL. */
typedef struct __attribute__((packed)) entry {
    int64_t count;
    uint8_t is_label;
} entry;

typedef struct shape {
    int64_t n_rows, n_columns;
} shape;

static bool are_plausible(const settings *s)
{
    return s->dim >= 1 && s->dim <= (int32_t)WF_MAX_DIM && s->loss >= 1 && s->loss <= N_LOSSES &&
           s->model >= 1 && s->model <= SUPERVISED && s->n_buckets >= 0 && s->min_n >= 0 &&
           s->max_n >= 0 && s->n_words >= 1 && s->n_labels >= 0 &&
           s->n_entries - s->n_words == s->n_labels;
}

bool wf_is_fasttext_model(wf_span start)
{
    settings old = {0};
    memcpy(&old, start.data, WF_MIN(start.size, sizeof old));
    return old.dim == MAGIC || (old.n_entries >= 0 && are_plausible(&old));
}

/* ---- Reading --------------------------------------------------------------------------------- */

static wf_status refuse(const wf_input *in, const char *fault, wf_error *err)
{
    return wf_fail(err, WF_ERR_FORMAT, "%s: this fastText model is %s", wf_input_name(in), fault);
}

static wf_status take(wf_input *in, void *to, size_t n_bytes, wf_error *err)
{
    wf_span bytes;
    WF_TRY(wf_input_peek(in, n_bytes, &bytes, err));
    if (bytes.size < n_bytes) return refuse(in, "cut off", err);
    memcpy(to, bytes.data, n_bytes);
    wf_input_skip(in, n_bytes);
    return WF_OK;
}

static wf_status take_settings(wf_input *in, settings *s, bool *is_stamped, wf_error *err)
{
    wf_span start;
    stamp first = {0};
    int64_t n_pruned = NOT_PRUNED;
    WF_TRY(wf_input_peek(in, sizeof first, &start, err));
    *is_stamped = memcmp(start.data, &(int32_t){MAGIC}, sizeof first.magic) == 0;
    if (*is_stamped) WF_TRY(take(in, &first, sizeof first, err));
    WF_TRY(take(in, s, sizeof *s, err));
    if (*is_stamped) WF_TRY(take(in, &n_pruned, sizeof n_pruned, err));
    if (first.version > VERSION) return refuse(in, "of a newer version than 12", err);
    if (s->model == SUPERVISED)
        return refuse(in,
                      n_pruned < 0 ? "supervised, and only unsupervised ones are read"
                                   : "supervised and quantised, and neither kind is read",
                      err);
    if (n_pruned >= 0) return refuse(in, "quantised, and only whole ones are read", err);
    if (s->n_entries < 0 || !are_plausible(s)) return refuse(in, "damaged", err);
    if (s->n_buckets > (int32_t)WF_MAX_BUCKETS || s->max_n > (int32_t)WF_MAX_NGRAM)
        return refuse(in, "past the limits of 2^28 buckets and n-grams of 32", err);
    return WF_OK;
}

/* Each word keeps its NUL, and its own bytes, which are what was hashed. */
static wf_status take_words(wf_input *in, const settings *s, wf_buffer *words, wf_buffer *counts,
                            wf_error *err)
{
    for (int32_t i = 0; i < s->n_entries; i++) {
        wf_span rest;
        entry after;
        WF_TRY(wf_input_peek(in, WF_MAX_TOKEN_BYTES + 1, &rest, err));
        const size_t size = strnlen(rest.data, rest.size) + 1;
        if (size > rest.size)
            return refuse(in, "cut off, or has a word past the limit of 1 MiB", err);
        if (i < s->n_words) WF_TRY(wf_buffer_append(words, rest.data, size, err));
        wf_input_skip(in, size);
        WF_TRY(take(in, &after, sizeof after, err));
        if (i < s->n_words) WF_TRY(wf_buffer_append(counts, &after, sizeof after.count, err));
    }
    return WF_OK;
}

/* Memory grows with the data, not with what the file claims. */
static wf_status take_values(wf_input *in, size_t n_values, wf_buffer *values, wf_error *err)
{
    const size_t n_bytes = n_values * sizeof(float), n_left = wf_input_most_bytes(in);
    if (n_bytes > n_left) return refuse(in, "cut off", err);
    while (values->size < n_bytes) {
        const size_t n = WF_MIN(n_bytes - values->size, BLOCK_BYTES);
        WF_TRY(wf_buffer_reserve(values, n, err));
        float *block = WF_ITEMS(float, *values) + WF_N_ITEMS(float, *values), marks = 0;
        WF_TRY(take(in, block, n, err));
#pragma omp simd reduction(+ : marks)
        for (size_t i = 0; i < n / sizeof *block; i++)
            marks += block[i] * 0;
        if (isnan(marks)) return refuse(in, "damaged: it has a value that is not finite", err);
        values->size += n;
    }
    return WF_OK;
}

typedef struct reader {
    wf_buffer words, own_rows, bucket_rows, buckets;
} reader;

static wf_status add_words(reader *r, wf_row_sink *sink, wf_error *err)
{
    wf_span rest = WF_SPAN(r->words);
    uint64_t *counts = WF_ITEMS(uint64_t, sink->counts);
    for (size_t i = 0; rest.size; i++) {
        const wf_span word = wf_cut(&rest, '\0');
        float *row;
        WF_TRY(wf_sink_next_row(sink, &row, err));
        WF_TRY(wf_list_buckets(&sink->ngrams, word, &r->buckets, err));
        memcpy(row, WF_ITEMS(float, r->own_rows) + i * sink->dim, sink->dim * sizeof *row);
        wf_own_row_to_vector(&sink->ngrams, sink->dim, &r->buckets, row);
        counts[sink->keys.count] = counts[i]; /* A repeated key is dropped. */
        WF_TRY(wf_sink_add(sink, word, i + 1, err));
    }
    return WF_OK;
}

static wf_status read_model(wf_input *in, reader *r, wf_row_sink *sink, wf_error *err)
{
    settings s;
    shape input;
    bool is_stamped;
    uint8_t is_quantised = 0;
    WF_TRY(take_settings(in, &s, &is_stamped, err));
    WF_TRY(take_words(in, &s, &r->words, &sink->counts, err));
    if (is_stamped) WF_TRY(take(in, &is_quantised, 1, err));
    if (is_quantised) return refuse(in, "quantised, and only whole ones are read", err);
    WF_TRY(take(in, &input, sizeof input, err));
    if (input.n_rows != (int64_t)s.n_words + s.n_buckets || input.n_columns != s.dim)
        return refuse(in, "damaged", err);

    const uint32_t n_buckets = s.max_n ? (uint32_t)s.n_buckets : 0;
    sink->dim = (uint32_t)s.dim;
    WF_TRY(take_values(in, (size_t)s.n_words * sink->dim, &r->own_rows, err));
    WF_TRY(take_values(in, (size_t)n_buckets * sink->dim, &r->bucket_rows, err));
    sink->ngrams = (wf_ngrams){(uint32_t)s.min_n, (uint32_t)s.max_n, n_buckets, n_buckets,
                               .values = WF_ITEMS(float, r->bucket_rows)};
    r->bucket_rows = (wf_buffer){0};
    return add_words(r, sink, err);
}

wf_status wf_read_fasttext_model(wf_input *in, wf_row_sink *sink, wf_error *err)
{
    reader r = {0};
    const wf_status st = read_model(in, &r, sink, err);
    WF_FREE_BUFFERS(&r.words, &r.own_rows, &r.bucket_rows, &r.buckets);
    return st;
}

/* ---- Writing --------------------------------------------------------------------------------- */

typedef struct writer {
    const wf_host *host;
    const wf_vectors *vectors;
    wf_output *output;
    wf_buffer block, key, buckets;
    wf_progress progress;
    double began;
} writer;

/* With no bytes, it puts zeros. */
static wf_status put(writer *w, const void *bytes, size_t n_bytes, wf_error *err)
{
    if (w->block.size + n_bytes > BLOCK_BYTES) {
        WF_TRY(wf_output_write(w->output, w->block.data, w->block.size, err));
        w->block.size = 0;
        WF_TRY(wf_tell_progress(w->host, w->progress, w->began, err));
    }
    if (bytes) return wf_buffer_append(&w->block, bytes, n_bytes, err);
    WF_TRY(wf_buffer_reserve(&w->block, n_bytes, err));
    memset(w->block.data + w->block.size, 0, n_bytes);
    w->block.size += n_bytes;
    return WF_OK;
}

static wf_status escape_key(writer *w, uint32_t row, wf_error *err)
{
    const wf_span key = wf_keys_get(&w->vectors->rows.keys, row);
    if (memchr(key.data, '\0', key.size))
        return wf_fail(err, WF_ERR_FORMAT, "fastText cannot hold the key %s, as it has a NUL",
                       wf_quoted(key));
    w->key.size = 0;
    return wf_key_escape(key, &w->key, err);
}

/* Where the counts are not known, these keep the rows' order. */
static int64_t count_of(const wf_vectors *vectors, uint32_t row)
{
    return vectors->counts ? (int64_t)vectors->counts[row] : vectors->rows.keys.count - row;
}

/* Only further training would use the settings that vectors do not know. They are the defaults. */
static wf_status put_dictionary(writer *w, wf_error *err)
{
    const wf_vectors *v = w->vectors;
    const int32_t n_words = (int32_t)v->rows.keys.count;
    settings s = {.dim = (int32_t)v->rows.dim,
                  .window = 5,
                  .epochs = 5,
                  .min_count = 1,
                  .negative = 5,
                  .word_ngrams = 1,
                  .loss = NEGATIVE_SAMPLING,
                  .model = SKIP_GRAM,
                  .n_buckets = (int32_t)v->ngrams.n_buckets,
                  .min_n = (int32_t)v->ngrams.min_n,
                  .max_n = (int32_t)v->ngrams.max_n,
                  .rate_period = 100,
                  .sample = 1e-4,
                  .n_entries = n_words,
                  .n_words = n_words};
    for (uint32_t row = 0; row < v->rows.keys.count; row++)
        s.n_tokens += count_of(v, row);
    WF_TRY(put(w, &(stamp){MAGIC, VERSION}, sizeof(stamp), err));
    WF_TRY(put(w, &s, sizeof s, err));
    WF_TRY(put(w, &(int64_t){NOT_PRUNED}, sizeof(int64_t), err));
    for (uint32_t row = 0; row < v->rows.keys.count; row++) {
        WF_TRY(escape_key(w, row, err));
        WF_TRY(put(w, w->key.data, w->key.size, err));
        WF_TRY(put(w, NULL, 1, err));
        WF_TRY(put(w, &(entry){count_of(v, row)}, sizeof(entry), err));
    }
    return WF_OK;
}

static wf_status put_shape(writer *w, int64_t n_rows, wf_error *err)
{
    WF_TRY(put(w, NULL, 1, err)); /* It is not quantised. */
    return put(w, &(shape){n_rows, w->vectors->rows.dim}, sizeof(shape), err);
}

static wf_status put_matrices(writer *w, float *own, wf_error *err)
{
    const wf_keyed_rows *rows = &w->vectors->rows;
    const wf_ngrams *ngrams = &w->vectors->ngrams;
    const size_t row_bytes = rows->dim * sizeof *own;
    WF_TRY(put_shape(w, (int64_t)rows->keys.count + ngrams->n_buckets, err));
    for (uint32_t row = 0; row < rows->keys.count; row++, w->progress.done++) {
        WF_TRY(escape_key(w, row, err));
        WF_TRY(wf_list_buckets(ngrams, WF_SPAN(w->key), &w->buckets, err));
        memcpy(own, rows->values + (size_t)row * rows->dim, row_bytes);
        wf_vector_to_own_row(ngrams, rows->dim, &w->buckets, own);
        WF_TRY(put(w, own, row_bytes, err));
    }
    for (uint32_t bucket = 0; bucket < ngrams->n_buckets; bucket++, w->progress.done++)
        WF_TRY(put(w, wf_bucket_values(ngrams, rows->dim, bucket), row_bytes, err));
    WF_TRY(put_shape(w, rows->keys.count, err));
    for (uint32_t row = 0; row < rows->keys.count; row++, w->progress.done++)
        WF_TRY(put(w, NULL, row_bytes, err));
    WF_TRY(wf_output_write(w->output, w->block.data, w->block.size, err));
    return wf_tell_progress(w->host, w->progress, w->began, err);
}

wf_status wf_vectors_save_fasttext(wf_context *ctx, const wf_vectors *vectors, const char *path,
                                   wf_error *err)
{
    const uint64_t n_rows = 2ull * vectors->rows.keys.count + vectors->ngrams.n_buckets;
    writer w = {&ctx->host, vectors, .began = wf_now(),
                .progress = {.stage = "write", .unit = "rows", .total = n_rows}};
    float *own = malloc(vectors->rows.dim * sizeof *own);
    wf_status st = own ? wf_output_open(path, &w.output, err) : wf_fail_memory(err);
    if (st == WF_OK) st = put_dictionary(&w, err);
    if (st == WF_OK) st = put_matrices(&w, own, err);
    if (st == WF_OK) st = wf_output_finish(w.output, err);
    if (st == WF_OK) st = wf_output_publish(w.output, err);
    wf_output_free(w.output);
    WF_FREE_BUFFERS(&w.block, &w.key, &w.buckets);
    free(own);
    return st;
}

/* Unused buckets take next to no room once they are compressed. */
wf_status wf_vectors_check_fasttext(const char *path, uint32_t n_rows, uint32_t n_buckets,
                                    uint32_t dim, wf_error *err)
{
    const uint64_t n_all = wf_path_ends_with(path, ".gz") ? n_rows : 2ull * n_rows + n_buckets;
    return wf_output_check(path, n_all * dim * sizeof(float), NULL, 0, err);
}
