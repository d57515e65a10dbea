/* Numbers as tables spell them: 1234.5, 1234,5, 1.234,5, 1,234.5, 1 234,5. */
#include "table/state.h"

#include "core/error.h"
#include "core/size.h"
#include "io/decimal.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

static bool is_missing(wf_span cell)
{
    static const char *const words[] = {"",     "NA",   "N/A", "#N/A", "<NA>", "NaN",
                                        "null", "None", "\\N", "?",    "-",    "."};
    for (size_t i = 0; i < WF_COUNT(words); i++)
        if (cell.size == strlen(words[i]) && strncasecmp(cell.data, words[i], cell.size) == 0)
            return true;
    return false;
}

static size_t take(wf_span *text, const char *const *choices, size_t n_choices)
{
    for (size_t i = 0; i < n_choices; i++) {
        const size_t size = strlen(choices[i]);
        if (text->size < size || memcmp(text->data, choices[i], size) != 0) continue;
        *text = (wf_span){text->data + size, text->size - size};
        return size;
    }
    return 0;
}

static size_t take_digits(wf_span *text, char **out)
{
    size_t n = 0;
    for (; n < text->size && wf_is_digit(text->data[n]); n++)
        *(*out)++ = text->data[n];
    *text = (wf_span){text->data + n, text->size - n};
    return n;
}

/* The other decimal mark, or a space, may stand between thousands. */
static bool parse_with(wf_span cell, char decimal_mark, double *value)
{
    static const char *const minus[] = {"-", "\u2212"}, *const plus[] = {"+"};
    const char *const between[] = {decimal_mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f"};
    char plain[400], *out = plain;
    if (cell.size >= sizeof plain) return false;
    if (!take(&cell, plus, 1) && take(&cell, minus, WF_COUNT(minus))) *out++ = '-';

    const char *lead = out;
    const size_t n_leading = take_digits(&cell, &out);
    while (take(&cell, between, WF_COUNT(between)))
        if (n_leading < 1 || n_leading > 3 || *lead == '0' || take_digits(&cell, &out) != 3)
            return false;
    for (size_t i = 0; i < cell.size; i++)
        *out++ = (char)(i == 0 && *cell.data == decimal_mark ? '.' : cell.data[i]);
    return wf_parse_double((wf_span){plain, (size_t)(out - plain)}, value) && isfinite(*value);
}

/* Returns each mark that makes the cell a number. */
static unsigned parse_both_ways(wf_span cell, double *with_dot, double *with_comma)
{
    return (parse_with(cell, '.', with_dot) ? WF_DOT : 0u) |
           (parse_with(cell, ',', with_comma) ? WF_COMMA : 0u);
}

unsigned wf_cell_marks(wf_span cell)
{
    double value;
    return parse_both_ways(cell, &value, &value);
}

static wf_status fail_cell(const wf_table *table, const wf_table_row *row, size_t column,
                           const char *cause, wf_error *err)
{
    const char *name = wf_table_name(table, column);
    const wf_span cell = row->cells[column];
    return wf_fail(err, WF_ERR_FORMAT, "%s:%" PRIu64 ": %s in column %zu%s%s %s",
                   wf_input_name(table->in), row->line, wf_phrase_quote(cell.data, cell.size).text,
                   column + 1, *name ? " " : "",
                   *name ? wf_phrase_quote(name, strlen(name)).text : "", cause);
}

/* Which way to read a cell such as 1,234 or 1.234; 0 if the table does not tell. */
static unsigned settle(const wf_table *table, wf_span cell)
{
    const unsigned seen = table->decimal_marks;
    if (memchr(cell.data, '.', cell.size))
        return wf_table_usual_mark(table) == '.' ? WF_DOT : table->separator == ';' ? WF_COMMA : 0;
    if (seen == 0) return table->separator == ';' ? WF_COMMA : 0;
    return seen == WF_EITHER_MARK ? 0 : seen;
}

wf_status wf_table_number(const wf_table *table, const wf_table_row *row, size_t column,
                          double *value, wf_error *err)
{
    const wf_span cell = row->cells[column];
    const char *end = cell.data + cell.size;
    if (wf_take_decimal(cell.data, end, wf_table_usual_mark(table), value) == end) return WF_OK;

    double with_comma = 0;
    unsigned marks = parse_both_ways(cell, value, &with_comma);
    if (marks == 0) {
        *value = NAN;
        return is_missing(cell) ? WF_OK
                                : fail_cell(table, row, column, "is not a finite number", err);
    }
    if (marks == WF_EITHER_MARK && *value != with_comma) marks = settle(table, cell);
    if (marks == WF_COMMA) *value = with_comma;
    return marks ? WF_OK
                 : fail_cell(table, row, column,
                             "may have a decimal mark or a mark between thousands; save the "
                             "table with decimal dots and no other marks",
                             err);
}
