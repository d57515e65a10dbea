/* word2vec's binary format. word2vec.c ends each row with LF, and gensim does not. */
#include "vectors/file.h"

#include "core/bounds.h"
#include "core/error.h"
#include "vectors/key_escape.h"

#include <inttypes.h>
#include <math.h>

#define MAX_EXTENSION 1024 /* Bytes of a key after its first space. */

/* Finds the space after the next key, skipping LFs before it. *key_bytes is SIZE_MAX at the end. */
static wf_status find_key(wf_input *in, const wf_row_sink *sink, size_t *key_bytes, wf_error *err)
{
    wf_span rest;
    for (;; wf_input_skip(in, 1)) {
        WF_TRY(wf_input_peek(in, 1, &rest, err));
        if (rest.size == 0 || *rest.data != '\n') break;
    }
    *key_bytes = SIZE_MAX;
    for (size_t n_searched = 0; rest.size > n_searched;) {
        const char *space = memchr(rest.data + n_searched, ' ', rest.size - n_searched);
        n_searched = *key_bytes = space ? (size_t)(space - rest.data) : rest.size;
        if (n_searched > WF_MAX_LINE_BYTES)
            return wf_fail(err, WF_ERR_FORMAT,
                           "%s: the key of row %" PRIu64 " is past the limit of %s", sink->file,
                           sink->n_rows + 1, wf_phrase_bytes(WF_MAX_LINE_BYTES).text);
        if (space) break;
        WF_TRY(wf_input_peek(in, n_searched + 1, &rest, err));
    }
    return WF_OK;
}

/* Whether what follows a key of this length cannot be the row's values, so the key goes on. */
static bool is_misplaced(wf_span rest, size_t key_bytes, size_t dim, bool has_line_ends)
{
    const size_t end = key_bytes + 1 + dim * sizeof(float);
    if (end > rest.size) return true;
    if (end < rest.size && rest.data[end] == '\n') return false;
    if (has_line_ends) return end < rest.size;

    /* Read as floats, misplaced bytes are mostly huge, and the end of a key is tiny. */
    for (size_t i = 0; i < dim; i++) {
        float value;
        memcpy(&value, rest.data + key_bytes + 1 + i * sizeof value, sizeof value);
        if (!(fabsf(value) < 1e12f) || (i == 0 && value != 0 && fabsf(value) < 1e-18f)) return true;
    }
    return false;
}

/* gensim writes the spaces in a key as they are. Returns the length that fits the row. */
static size_t extend_key(wf_span rest, size_t key_bytes, size_t dim, bool has_line_ends)
{
    if (!is_misplaced(rest, key_bytes, dim, has_line_ends)) return key_bytes;
    for (size_t end = key_bytes + 1; end < WF_MIN(rest.size, key_bytes + MAX_EXTENSION); end++) {
        if ((unsigned char)rest.data[end] < ' ') break;
        if (rest.data[end] == ' ' && wf_utf8_is_valid((wf_span){rest.data, end}) &&
            !is_misplaced(rest, end, dim, has_line_ends))
            return end;
    }
    return key_bytes;
}

wf_status wf_read_binary_vectors(wf_input *in, wf_row_sink *sink, wf_error *err)
{
    wf_span rest;
    uint64_t n_promised = 0, dim = 0;
    WF_TRY(wf_input_line(in, &rest, err));
    wf_parse_vector_header(rest, &n_promised, &dim);
    WF_TRY(wf_sink_set_dim(sink, dim, 1, err));

    for (bool has_line_ends = false;;) {
        size_t key_bytes;
        float *values;
        WF_TRY(find_key(in, sink, &key_bytes, err));
        if (key_bytes == SIZE_MAX) return wf_sink_check_count(sink, n_promised, err);

        WF_TRY(wf_input_peek(in, key_bytes + MAX_EXTENSION + 2 + dim * sizeof *values, &rest, err));
        key_bytes = extend_key(rest, key_bytes, dim, has_line_ends);
        const size_t row_bytes = key_bytes + 1 + dim * sizeof *values;
        has_line_ends = rest.size > row_bytes && rest.data[row_bytes] == '\n';
        if (rest.size < row_bytes)
            return wf_fail(err, WF_ERR_FORMAT,
                           "%s: the file ends inside row %" PRIu64 " of %" PRIu64, sink->file,
                           sink->n_rows + 1, n_promised);
        WF_TRY(wf_sink_next_row(sink, &values, err));
        memcpy(values, rest.data + key_bytes + 1, dim * sizeof *values);
        WF_TRY(wf_sink_add(sink, (wf_span){rest.data, key_bytes}, sink->n_rows + 1, err));
        wf_input_skip(in, row_bytes);
    }
}

wf_status wf_format_binary_row(const wf_keyed_rows *rows, uint32_t row, wf_buffer *out,
                               wf_error *err)
{
    WF_TRY(wf_key_escape(wf_keys_get(&rows->keys, row), out, err));
    WF_TRY(wf_buffer_append(out, " ", 1, err));
    WF_TRY(wf_format_npy_row(rows, row, out, err));
    return wf_buffer_append(out, "\n", 1, err);
}
