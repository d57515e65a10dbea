/* Telling the formats of vector files apart. */
#include "vectors/file.h"

#include "core/error.h"
#include "io/cut.h"

#include <inttypes.h>

#define SAMPLE_BYTES (2 * WF_MIB) /* Enough for a row of text at the largest dimension. */

/* Binary has a header, then something that is neither a row of text nor a botched one. */
static bool looks_binary(wf_span start)
{
    uint64_t n_rows, dim;
    if (!wf_parse_vector_header(wf_cut(&start, '\n'), &n_rows, &dim)) return false;
    wf_span rest = start;
    if (wf_is_text_row(wf_cut(&rest, '\n'), dim)) return false;

    for (size_t i = 0; i < start.size; i++) {
        const unsigned char c = (unsigned char)start.data[i];
        if (c < ' ' && c != '\t' && c != '\n' && c != '\r') return true;
    }
    /* A few floats can all be printable, but they are seldom UTF-8 as well. */
    const char *space = memchr(start.data, ' ', start.size);
    const size_t n_left = space ? start.size - (size_t)(space + 1 - start.data) : 0;
    return space && !wf_utf8_is_valid((wf_span){space + 1, WF_MIN(n_left, wf_size_mul(dim, 4))});
}

static wf_status read_rows(wf_input *in, wf_row_sink *sink, wf_error *err)
{
    wf_span start;
    WF_TRY(wf_input_peek(in, SAMPLE_BYTES, &start, err));
    if (start.size >= 6 && memcmp(start.data, "\x93NUMPY", 6) == 0)
        WF_TRY(wf_read_npy_vectors(in, sink, err));
    else if (looks_binary(start))
        WF_TRY(wf_read_binary_vectors(in, sink, err));
    else
        WF_TRY(wf_read_text_vectors(in, sink, err));

    if (sink->n_rows == 0) return wf_fail(err, WF_ERR_FORMAT, "%s: empty: no vectors", sink->file);
    wf_bad_bytes_warn(&sink->bad, sink->host);
    if (sink->first_repeat)
        wf_warn_at(sink->host, sink->file, sink->first_repeat,
                   "this key came before; only the first row of a key is kept (%" PRIu64
                   " dropped)",
                   sink->n_rows - sink->keys.count);
    return WF_OK;
}

wf_status wf_read_vector_file(const wf_host *host, const char *path, wf_keyed_rows *rows,
                              wf_error *err)
{
    wf_input *in;
    WF_TRY(wf_input_open(path, &in, err));
    wf_row_sink sink = {.host = host, .file = wf_input_name(in)};
    const wf_status st = read_rows(in, &sink, err);
    if (st == WF_OK) {
        *rows = (wf_keyed_rows){sink.keys, WF_ITEMS(float, sink.values), sink.dim};
    } else {
        wf_keys_free(&sink.keys);
        wf_buffer_free(&sink.values);
    }
    wf_buffer_free(&sink.key);
    wf_input_free(in);
    return st;
}
