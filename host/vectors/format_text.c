/* word2vec's text format, and the dialects of GloVe (no header) and fastText. */
#include "vectors/file.h"

#include "core/error.h"
#include "io/number.h"
#include "vectors/key_escape.h"

#include <math.h>

/* Takes the first field, and any more that are not numbers: GloVe's own files have such keys. */
static wf_span take_key(wf_span *line, size_t n_fields)
{
    wf_span key = wf_next_field(line);
    for (double unused; n_fields > 1; n_fields--) {
        wf_span rest = *line;
        const wf_span field = wf_next_field(&rest);
        if (wf_parse_double(field, &unused)) break;
        key.size = (size_t)(field.data + field.size - key.data);
        *line = rest;
    }
    return key;
}

static size_t count_fields(wf_span line)
{
    size_t n = 0;
    while (wf_next_field(&line).size)
        n++;
    return n;
}

/* Parses up to dim numbers, stopping before a field that is not one. values may be NULL. */
static size_t take_values(wf_span *line, size_t dim, float *values)
{
    size_t n = 0;
    for (double value; n < dim; n++) {
        wf_span rest = *line;
        if (!wf_parse_double(wf_next_field(&rest), &value)) break;
        if (values) values[n] = (float)value;
        *line = rest;
    }
    return n;
}

static bool parse_row(wf_span line, size_t n_key_fields, size_t dim, wf_span *key, float *values)
{
    *key = take_key(&line, n_key_fields);
    return take_values(&line, dim, values) == dim && wf_next_field(&line).size == 0;
}

bool wf_is_text_row(wf_span line, uint64_t dim)
{
    wf_span key;
    return parse_row(line, 1, dim, &key, NULL);
}

static wf_status explain_row(const wf_row_sink *sink, wf_span line, uint64_t number, wf_error *err)
{
    const wf_span key = wf_next_field(&line);
    const size_t n_values = take_values(&line, SIZE_MAX, NULL);
    const wf_span field = wf_next_field(&line);
    if (field.size)
        return wf_fail_at(err, sink->file, number, "value %zu, %s, is not a number", n_values + 1,
                          wf_quoted(field));
    return wf_fail_at(err, sink->file, number, "%s has %zu values, but should have %u",
                      wf_quoted(key), n_values, sink->dim);
}

static wf_status add_row(wf_row_sink *sink, wf_span line, uint64_t number, wf_error *err)
{
    float *values;
    wf_span key;
    WF_TRY(wf_sink_next_row(sink, &values, err));
    if (!parse_row(line, 1, sink->dim, &key, values)) {
        const size_t n_fields = count_fields(line);
        wf_span rest = line; /* gensim writes a key of white space as it is. */
        const size_t n_spaces = (size_t)(wf_next_field(&WF_SPAN(line)).data - line.data);
        if (n_fields == sink->dim && n_spaces > 1 &&
            take_values(&rest, sink->dim, values) == sink->dim)
            key = (wf_span){line.data, n_spaces - 1};
        else if (n_fields <= sink->dim ||
                 !parse_row(line, n_fields - sink->dim, sink->dim, &key, values))
            return explain_row(sink, line, number, err);
    }
    return wf_sink_add(sink, key, number, err);
}

/* Whether the last value is shorter than a program makes the others, or stops in its exponent. */
static bool ends_short(wf_span line)
{
    size_t shortest = SIZE_MAX;
    if (line.data[line.size - 1] == ' ') return false;
    wf_next_field(&line);
    wf_span last = wf_next_field(&line);
    for (wf_span next; (next = wf_next_field(&line)).size; last = next)
        shortest = WF_MIN(shortest, last.size);
    const bool has_half_exponent = last.size > 3 && (last.data[last.size - 3] | ' ') == 'e';
    return shortest != SIZE_MAX && shortest >= 6 && (last.size + 1 < shortest || has_half_exponent);
}

/* A file that was cut can only be told by its last line, which then has no line end. */
static wf_status check_end(const wf_input *in, wf_span line, wf_error *err)
{
    if (wf_input_ended_line(in) || !ends_short(line)) return WF_OK;
    return wf_fail_at(err, wf_input_name(in), wf_input_line_number(in),
                      "the last value looks cut short; if it is whole, end the line");
}

/* Node ids may be keys, but fractions throughout are values. */
static wf_status check_keys(const wf_row_sink *sink, wf_error *err)
{
    uint32_t n_fractions = 0;
    for (uint32_t id = 0; id < sink->keys.count; id++) {
        double value;
        if (!wf_parse_double(wf_keys_get(&sink->keys, id), &value)) return WF_OK;
        n_fractions += value != floor(value);
    }
    if (2 * n_fractions <= sink->keys.count) return WF_OK;
    return wf_fail_at(err, sink->file, 1,
                      "the rows have no keys, only values; put each row's word before them, as "
                      "with: paste -d ' ' words.txt %s",
                      sink->file);
}

wf_status wf_read_text_vectors(wf_input *in, wf_row_sink *sink, wf_error *err)
{
    bool has_header = false;
    uint64_t n_promised = 0, dim;
    WF_TRY(wf_input_as_text(in, err));
    for (;;) {
        wf_span line;
        WF_TRY(wf_input_line(in, &line, err));
        if (!line.data) break;
        const uint64_t number = wf_input_line_number(in);
        if (wf_next_field(&WF_SPAN(line)).size == 0) continue;

        if (sink->dim == 0) {
            has_header = wf_parse_vector_header(line, &n_promised, &dim);
            if (!has_header && (dim = count_fields(line) - 1) == 0)
                return wf_fail_at(err, sink->file, number,
                                  "%s is not a key and numbers, with spaces between",
                                  wf_quoted(line));
            WF_TRY(wf_sink_set_dim(sink, dim, number, err));
            if (has_header) continue;
        }
        WF_TRY(add_row(sink, line, number, err));
        WF_TRY(check_end(in, line, err));
    }
    return has_header ? wf_sink_check_count(sink, n_promised, err) : check_keys(sink, err);
}

wf_status wf_format_text_row(const wf_keyed_rows *rows, uint32_t row, wf_buffer *out, wf_error *err)
{
    WF_TRY(wf_key_escape(wf_keys_get(&rows->keys, row), out, err));
    WF_TRY(wf_buffer_reserve(out, (size_t)rows->dim * (WF_FLOAT_TEXT_BYTES + 1) + 1, err));
    const float *values = rows->values + (size_t)row * rows->dim;
    char *to = out->data + out->size;
    for (uint32_t i = 0; i < rows->dim; i++) {
        *to++ = ' ';
        to = wf_format_float(to, values[i]);
    }
    *to++ = '\n';
    out->size = (size_t)(to - out->data);
    return WF_OK;
}
