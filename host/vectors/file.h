/* Vector files: what the readers and writers of their formats share. docs/formats.md describes
 * the formats. */
#pragma once

#include "core/keys.h"
#include "io/input.h"
#include "io/output.h"
#include "io/unicode.h"

/* Keyed rows, as a file holds them. */
typedef struct wf_keyed_rows {
    wf_keys keys;
    float *values; /* keys.count x dim */
    uint32_t dim;
} wf_keyed_rows;

struct wf_vectors {
    wf_keyed_rows rows;
    wf_ngrams ngrams;
    uint64_t *counts; /* May be NULL. */
};

/* ---- Reading --------------------------------------------------------------------------------- */

/* Gathers rows as a reader finds them. Memory grows with the rows, not with a header's claim. */
typedef struct wf_row_sink {
    const wf_host *host;
    const char *file;
    uint32_t dim;
    wf_keys keys;
    wf_buffer values;
    wf_ngrams ngrams; /* Only a fastText model has these two. */
    wf_buffer counts;

    uint64_t n_rows; /* Repeats included. */
    uint64_t first_repeat;
    wf_bad_bytes bad;
    wf_buffer key; /* The one at hand. */
} wf_row_sink;

/* Each takes the line, or for binary formats the row, to name in messages. */
wf_status wf_sink_set_dim(wf_row_sink *sink, uint64_t dim, uint64_t line, wf_error *err);

/* Where to put the next row's values, before adding its key. */
wf_status wf_sink_next_row(wf_row_sink *sink, float **values, wf_error *err);
wf_status wf_sink_add(wf_row_sink *sink, wf_span key, uint64_t line, wf_error *err);

/* Fails if there are fewer rows than a header promised, and warns if there are more. */
wf_status wf_sink_check_count(const wf_row_sink *sink, uint64_t n_promised, wf_error *err);

/* True if the line is the two counts that start a word2vec file. */
bool wf_parse_vector_header(wf_span line, uint64_t *n_rows, uint64_t *dim);

/* True if the line is a key and dim numbers. */
bool wf_is_text_row(wf_span line, uint64_t dim);

wf_status wf_read_text_vectors(wf_input *in, wf_row_sink *sink, wf_error *err);
wf_status wf_read_binary_vectors(wf_input *in, wf_row_sink *sink, wf_error *err);
wf_status wf_read_npy_vectors(wf_input *in, wf_row_sink *sink, wf_error *err);
wf_status wf_read_fasttext_model(wf_input *in, wf_row_sink *sink, wf_error *err);
bool wf_is_fasttext_model(wf_span start);

/* Picks the reader by the file's content. Release *vectors even on failure. */
wf_status wf_read_vector_file(const wf_host *host, const char *path, wf_vectors *vectors,
                              wf_error *err);

/* ---- Writing --------------------------------------------------------------------------------- */

/* Appends one row of a file to a buffer. */
typedef wf_status wf_row_format_fn(const wf_keyed_rows *rows, uint32_t row, wf_buffer *out,
                                   wf_error *err);

wf_row_format_fn wf_format_text_row, wf_format_binary_row, wf_format_npy_row, wf_format_key_row;

#define WF_HEADER_BYTES 128

/* Each returns the header's length. */
size_t wf_format_word2vec_header(const wf_keyed_rows *rows, char header[WF_HEADER_BYTES]);
size_t wf_format_npy_header(const wf_keyed_rows *rows, char header[WF_HEADER_BYTES]);

typedef struct wf_vector_format {
    size_t (*header)(const wf_keyed_rows *rows, char header[WF_HEADER_BYTES]); /* May be NULL. */
    wf_row_format_fn *row;
    size_t value_bytes; /* Roughly. */
    bool has_keys_apart;
} wf_vector_format;

/* Both pick the format by the file's name. */
const wf_vector_format *wf_vector_format_of(const char *path);
wf_status wf_write_vector_file(const wf_host *host, const char *path, const wf_keyed_rows *rows,
                               wf_error *err);
