/* Numbers as tables spell them: 1234.5, 1234,5, 1.234,5, 1,234.5, 1 234,5. */
#include "table/state.h"

#include "core/error.h"
#include "core/size.h"
#include "io/decimal.h"

#include <math.h>
#include <string.h>

bool wf_cell_is_missing(wf_span cell)
{
    return cell.size == 0 || wf_cell_is_one_of(cell, "NA N/A #N/A <NA> NaN null None \\N ? - .");
}

static size_t take(wf_span *text, const char *const *choices, size_t n_choices)
{
    for (size_t i = 0; i < n_choices; i++) {
        const size_t size = strlen(choices[i]);
        if (text->size < size || memcmp(text->data, choices[i], size) != 0) continue;
        *text = wf_span_after(*text, size);
        return size;
    }
    return 0;
}

static size_t take_digits(wf_span *text, char **out)
{
    size_t n = 0;
    for (; n < text->size && wf_is_digit(text->data[n]); n++)
        *(*out)++ = text->data[n];
    *text = wf_span_after(*text, n);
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

bool wf_cell_is_number(wf_span cell)
{
    return wf_cell_marks(cell) != 0;
}

static wf_status fail_cell(const wf_table *table, const wf_table_row *row, size_t column,
                           const char *cause, wf_error *err)
{
    const char *name = wf_table_name(table, column);
    const wf_span cell = row->cells[column];
    return wf_fail_at(err, wf_input_name(table->in), row->line, "%s in column %zu%s%s %s",
                      wf_quoted(cell), column + 1, *name ? " " : "",
                      *name ? wf_quoted(wf_span_of(name)) : "", cause);
}

/* Which way to read a cell such as 1,234 or 1.234; 0 if the table does not tell. With nothing else
 * to go by, semicolons stand for decimal commas, and other separators for dots. */
static unsigned settle(const wf_table *table, wf_span cell)
{
    const unsigned own = memchr(cell.data, '.', cell.size) ? WF_DOT : WF_COMMA;
    const unsigned usual = table->rules.dialect.separator == ';' ? WF_COMMA : WF_DOT;
    if (table->decimal_marks == WF_EITHER_MARK) return 0;
    return table->decimal_marks ? table->decimal_marks : own & usual;
}

wf_status wf_table_number(const wf_table *table, const wf_table_row *row, size_t column,
                          double *value, wf_error *err)
{
    const wf_span cell = row->cells[column];
    const char *end = cell.data + cell.size;
    if (wf_take_decimal(cell.data, end, wf_table_usual_mark(table), value) == end) return WF_OK;

    double with_comma = 0;
    unsigned marks = parse_both_ways(cell, value, &with_comma);
    if (table->rules.dialect.decimal) marks &= table->decimal_marks;
    if (marks == 0) {
        *value = NAN;
        return wf_cell_is_missing(cell)
                   ? WF_OK
                   : fail_cell(table, row, column, "is not a finite number", err);
    }
    if (marks == WF_EITHER_MARK && *value != with_comma) marks = settle(table, cell);
    if (marks == WF_COMMA) *value = with_comma;
    return marks ? WF_OK
                 : fail_cell(table, row, column,
                             "may have a decimal mark or a mark between thousands; say which mark "
                             "is the decimal one with the option decimal",
                             err);
}
