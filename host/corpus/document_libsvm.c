/* A line of LIBSVM, SVM-light or Extreme Classification: "2,5 qid:7 1:0.5 9:1 # comment".
 * The LF after the line stands in for most checks of its length. */
#include "core/error.h"
#include "corpus/document.h"
#include "io/decimal.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define MAX_DIGITS 19 /* What 64 bits always hold. */

static bool ends_field(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '#';
}

static const char *skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

static wf_span field_at(const char *start)
{
    const char *end = start;
    while (!ends_field(*end))
        end++;
    return (wf_span){start, (size_t)(end - start)};
}

/* Returns where the field ends. Its value is NaN if it is no number. */
static const char *take_value(const char *start, const char *line_end, float *value)
{
    double number;
    const char *end = wf_take_decimal(start, line_end, '.', &number);
    if (!end || !ends_field(*end)) {
        const wf_span field = field_at(start);
        if (!wf_parse_double(field, &number)) number = NAN;
        end = start + field.size;
    }
    *value = (float)number;
    return end;
}

static wf_status refuse(wf_span line, wf_span field, const char *fault, wf_error *err)
{
    return wf_fail(err, WF_ERR_FORMAT, "column %td: %s %s", field.data - line.data + 1,
                   wf_quoted(field), fault);
}

/* +1, 1 and 1.0 are one label. */
static wf_status add_label(wf_span line, wf_span name, wf_document *doc, wf_error *err)
{
    double value;
    const size_t n_signs = name.data[0] == '+';
    if (!wf_parse_double(wf_span_after(name, n_signs), &value) || !isfinite(value))
        return refuse(line, name,
                      "is not a number, as a LIBSVM label is (text needs " WF_FASTTEXT_PREFIX
                      " before its labels, and a table its columns named)",
                      err);
    char plain[24];
    if (value == floor(value) && fabs(value) < 0x1p53)
        name = (wf_span){plain, (size_t)snprintf(plain, sizeof plain, "%lld", (long long)value)};
    return wf_document_add_label(doc, name, err);
}

/* Labels run on for as long as commas join them. */
static wf_status parse_labels(wf_span line, const char **at, wf_document *doc, wf_error *err)
{
    for (const char *start = skip_blanks(line.data);; start = skip_blanks(*at + 1)) {
        const wf_span name = {start, strcspn(start, ",: \t\n#")};
        *at = start;
        if (start[name.size] == ':') return WF_OK;
        if (name.size > 0) WF_TRY(add_label(line, name, doc, err));
        *at = skip_blanks(start + name.size);
        if (**at != ',') return WF_OK;
    }
}

wf_status wf_parse_libsvm(wf_span line, const wf_columns *columns, wf_document *doc, wf_error *err)
{
    const char *at, *end = line.data + line.size;
    WF_TRY(parse_labels(line, &at, doc, err));
    WF_TRY(wf_buffer_reserve(&doc->indices, line.size + 4, err)); /* "1:1 " is 4 bytes. */
    WF_TRY(wf_buffer_reserve(&doc->values, line.size + 4, err));
    uint32_t *indices = WF_ITEMS(uint32_t, doc->indices);
    float *values = WF_ITEMS(float, doc->values);
    size_t n = 0;

    for (; *at != '\n' && *at != '#'; at = skip_blanks(at)) {
        const char *start = at;
        uint64_t index = 0;
        for (; wf_is_digit(*at); at++)
            index = 10 * index + (uint64_t)(*at - '0');
        if (at == start || *at != ':') {
            if (strncmp(start, "qid:", 4) != 0 && strncmp(start, "sid:", 4) != 0)
                return refuse(line, field_at(start), "is not index:value", err);
            at += field_at(start).size;
            continue;
        }
        if (at - start > MAX_DIGITS || index >= UINT32_MAX)
            return refuse(line, field_at(start), "has an index past the limit of 4294967294", err);
        indices[n] = (uint32_t)index;
        if (at[1] == '1' && at[2] == ' ') {
            values[n++] = 1;
            at += 3;
            continue;
        }
        at = take_value(at + 1, end, &values[n]);
        if (!isfinite(values[n]))
            return refuse(line, field_at(start), "has no finite value, such as 0.5", err);
        n += values[n] != 0;
    }
    doc->indices.size = doc->values.size = 4 * n;
    return wf_document_sort(doc, err);
}
