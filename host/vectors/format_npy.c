/* NumPy's .npy format, with the keys one to a line in a file beside it. */
#include "vectors/file.h"

#include "core/error.h"
#include "core/size.h"
#include "io/number.h"
#include "io/paths.h"
#include "vectors/key_escape.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_HEADER_BYTES 65536

typedef struct array {
    uint64_t n_rows;
    uint64_t dim;
    size_t value_bytes;
} array;

/* Reads the dictionary that NumPy writes, once its spaces are gone. */
static wf_status parse_header(const char *header, const char *file, array *a, wf_error *err)
{
    a->value_bytes = strstr(header, "'descr':'<f4'") ? 4 : strstr(header, "'descr':'<f8'") ? 8 : 0;
    if (!a->value_bytes || !strstr(header, "'fortran_order':False"))
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s: the array is not float32 or float64 in C order; save "
                       "numpy.ascontiguousarray(array, 'float32')",
                       file);

    const char *first = strstr(header, "'shape':(");
    first = first ? first + strlen("'shape':(") : "";
    const wf_span rows = {first, strcspn(first, ",)")};
    const char *second = first + rows.size + (first[rows.size] == ',');
    if (!wf_parse_count(rows, &a->n_rows) ||
        !wf_parse_count((wf_span){second, strcspn(second, ")")}, &a->dim))
        return wf_fail(err, WF_ERR_FORMAT, "%s: the array does not have two dimensions", file);
    return WF_OK;
}

static wf_status read_header(wf_input *in, array *a, wf_error *err)
{
    wf_span start;
    uint32_t length = 0;
    WF_TRY(wf_input_peek(in, MAX_HEADER_BYTES, &start, err));
    const size_t offset = start.size > 6 && start.data[6] == 1 ? 10 : 12; /* By version. */
    if (start.size >= offset) memcpy(&length, start.data + 8, offset - 8);
    if (offset + length > WF_MIN(start.size, MAX_HEADER_BYTES))
        return wf_fail(err, WF_ERR_FORMAT, "%s: the NumPy header is cut off", wf_input_name(in));

    char header[MAX_HEADER_BYTES], *end = header;
    for (size_t i = offset; i < offset + length; i++)
        if (start.data[i] != ' ') *end++ = start.data[i];
    *end = '\0';
    wf_input_skip(in, offset + length);
    return parse_header(header, wf_input_name(in), a, err);
}

static wf_status read_values(wf_input *in, const array *a, wf_row_sink *sink, wf_error *err)
{
    wf_span row;
    float *values;
    WF_TRY(wf_input_peek(in, a->dim * a->value_bytes, &row, err));
    if (row.size < a->dim * a->value_bytes)
        return wf_fail(err, WF_ERR_FORMAT, "%s: the file ends inside row %" PRIu64 " of %" PRIu64,
                       sink->file, sink->n_rows + 1, a->n_rows);
    WF_TRY(wf_sink_next_row(sink, &values, err));
    if (a->value_bytes == sizeof *values) memcpy(values, row.data, a->dim * sizeof *values);
    for (size_t i = 0; a->value_bytes == sizeof(double) && i < a->dim; i++) {
        double value;
        memcpy(&value, row.data + i * sizeof value, sizeof value);
        values[i] = (float)value;
    }
    wf_input_skip(in, a->dim * a->value_bytes);
    return WF_OK;
}

static wf_status read_rows(wf_input *in, wf_input *keys, const array *a, wf_row_sink *sink,
                           wf_error *err)
{
    WF_TRY(wf_input_as_text(keys, err));
    for (;;) {
        wf_span key;
        WF_TRY(wf_input_line(keys, &key, err));
        const bool is_full = sink->n_rows == a->n_rows;
        if (is_full && !key.data) return WF_OK;
        if (is_full && key.size == 0) continue;
        if (is_full || key.size == 0)
            return wf_fail_at(err, wf_input_name(keys), wf_input_line_number(keys),
                              "%s, but %s has %" PRIu64 " rows",
                              is_full ? "one more key" : "no key", sink->file, a->n_rows);
        WF_TRY(read_values(in, a, sink, err));
        WF_TRY(wf_sink_add(sink, key, sink->n_rows + 1, err));
    }
}

wf_status wf_read_npy_vectors(wf_input *in, wf_row_sink *sink, wf_error *err)
{
    array a;
    WF_TRY(read_header(in, &a, err));
    WF_TRY(wf_sink_set_dim(sink, a.dim, 1, err));

    const wf_keys_path keys_path = wf_npy_keys_path(sink->file);
    wf_input *keys;
    wf_status st = wf_input_open(keys_path.text, &keys, err);
    if (st == WF_OK) st = read_rows(in, keys, &a, sink, err);
    sink->bad.first_file = keys_path.text; /* They are the keys' bytes, not the array's. */
    if (st == WF_OK) wf_bad_bytes_warn(&sink->bad, sink->host);
    sink->bad = (wf_bad_bytes){0};
    wf_input_free(keys);
    return st;
}

size_t wf_format_npy_header(const wf_keyed_rows *rows, char header[WF_HEADER_BYTES])
{
    /* Version 1.0, padded so that the values start at a multiple of 64. */
    static const char start[10] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, WF_HEADER_BYTES - 10, 0};
    memcpy(header, start, sizeof start);
    size_t length = sizeof start;
    length += (size_t)snprintf(header + length, WF_HEADER_BYTES - length,
                               "{'descr': '<f4', 'fortran_order': False, 'shape': (%u, %u), }",
                               rows->keys.count, rows->dim);
    memset(header + length, ' ', WF_HEADER_BYTES - length);
    header[WF_HEADER_BYTES - 1] = '\n';
    return WF_HEADER_BYTES;
}

wf_status wf_format_npy_row(const wf_keyed_rows *rows, uint32_t row, wf_buffer *out, wf_error *err)
{
    return wf_buffer_append(out, rows->values + (size_t)row * rows->dim,
                            rows->dim * sizeof *rows->values, err);
}

wf_status wf_format_key_row(const wf_keyed_rows *rows, uint32_t row, wf_buffer *out, wf_error *err)
{
    WF_TRY((row ? wf_key_escape : wf_key_escape_first)(wf_keys_get(&rows->keys, row), out, err));
    return wf_buffer_append(out, "\n", 1, err);
}
