/* Telling the formats of vector files apart, and the checks that hold for rows of any of them. */
#include "vectors/file.h"

#include "core/bounds.h"
#include "core/error.h"
#include "io/cut.h"
#include "io/number.h"
#include "vectors/key_escape.h"

#include <inttypes.h>
#include <math.h>

#define SAMPLE_BYTES (2 * WF_MIB) /* Enough for a row of text at the largest dimension. */

wf_status wf_sink_set_dim(wf_row_sink *sink, uint64_t dim, uint64_t line, wf_error *err)
{
    if (dim < 1 || dim > WF_MAX_DIM)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s:%" PRIu64 ": the dimension is %" PRIu64 ", but its limits are 1 to %u",
                       sink->file, line, dim, WF_MAX_DIM);
    sink->dim = (uint32_t)dim;
    return WF_OK;
}

wf_status wf_sink_next_row(wf_row_sink *sink, float **values, wf_error *err)
{
    WF_TRY(wf_buffer_reserve(&sink->values, sink->dim * sizeof **values, err));
    *values = WF_ITEMS(float, sink->values) + WF_N_ITEMS(float, sink->values);
    return WF_OK;
}

wf_status wf_sink_add(wf_row_sink *sink, wf_span key, uint64_t line, wf_error *err)
{
    if (key.size == 0)
        return wf_fail(err, WF_ERR_FORMAT, "%s:%" PRIu64 ": no key", sink->file, line);
    const float *values = WF_ITEMS(float, sink->values) + WF_N_ITEMS(float, sink->values);
    for (uint32_t i = 0; i < sink->dim; i++)
        if (!isfinite(values[i]))
            return wf_fail(err, WF_ERR_FORMAT,
                           "%s:%" PRIu64 ": value %u of %s is not a finite float", sink->file, line,
                           i + 1, wf_phrase_quote(key.data, key.size).text);

    uint64_t n_bad = 0;
    WF_TRY(wf_key_read(key, &sink->key, &n_bad, err));
    wf_bad_bytes_add(&sink->bad, n_bad, sink->file, line);

    const uint32_t n_before = sink->keys.count;
    uint32_t id;
    WF_TRY(wf_keys_add(&sink->keys, (wf_span){sink->key.data, sink->key.size}, &id, err));
    if (id == n_before)
        sink->values.size += sink->dim * sizeof *values;
    else if (!sink->first_repeat)
        sink->first_repeat = line;
    sink->n_rows++;
    return WF_OK;
}

wf_status wf_sink_check_count(const wf_row_sink *sink, uint64_t n_promised, wf_error *err)
{
    if (sink->n_rows < n_promised)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s:1: the header promises %" PRIu64
                       " rows, but the file ends after %" PRIu64,
                       sink->file, n_promised, sink->n_rows);
    if (sink->n_rows > n_promised)
        wf_say(sink->host, WF_WARNING,
               "%s:1: the header promises %" PRIu64 " rows, but there are %" PRIu64
               "; all are kept",
               sink->file, n_promised, sink->n_rows);
    return WF_OK;
}

bool wf_parse_vector_header(wf_span line, uint64_t *n_rows, uint64_t *dim)
{
    return wf_parse_count(wf_next_field(&line), n_rows) &&
           wf_parse_count(wf_next_field(&line), dim) && wf_next_field(&line).size == 0;
}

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
        wf_say(sink->host, WF_WARNING,
               "%s:%" PRIu64 ": this key came before; only the first row of a key is kept (%" PRIu64
               " dropped)",
               sink->file, sink->first_repeat, sink->n_rows - sink->keys.count);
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
