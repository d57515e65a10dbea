/* Cutting text into rows and cells. */
#include "table/state.h"

#include "core/bounds.h"
#include "core/error.h"
#include "io/cut.h"
#include "io/number.h"

#include <string.h>

#define MAX_CELLS (1u << 20)

static char separator_of(const wf_table *t)
{
    return t->rules.dialect.separator;
}

static bool keeps_quotes(const wf_table *t)
{
    return t->rules.has_names && (separator_of(t) == '\t' || separator_of(t) == ' ');
}

/* NetworkX ends an edge with its attributes, in braces. */
static wf_span without_attributes(const wf_table *t, wf_span line)
{
    if (!t->rules.has_names || line.size == 0 || line.data[line.size - 1] != '}') return line;
    for (size_t at = 1; at + 1 < line.size; at++)
        if (line.data[at] == '{' && strchr("'}", line.data[at + 1]) &&
            strchr(WF_NAME_SEPARATORS, line.data[at - 1]))
            return (wf_span){line.data, at - 1};
    return line;
}

wf_span wf_table_attributes(const wf_table *t, wf_span line)
{
    return wf_span_after(line, without_attributes(t, line).size);
}

/* Any number of spaces make one separator. */
static inline wf_span take_cell(wf_span *line, char separator)
{
    return separator == ' ' ? wf_next_field(line) : wf_cell_trim(wf_cut(line, separator));
}

size_t wf_table_cut_usual(const wf_table *t, wf_span line, wf_span *cells, size_t n_cells)
{
    const char separator = separator_of(t);
    size_t n_filled = 0, i = 0;
    line = without_attributes(t, line);
    for (const bool has_quotes = !keeps_quotes(t) && memchr(line.data, '"', line.size); line.size;
         i++) {
        wf_span cell;
        if (has_quotes && *line.data == '"') {
            wf_cut(&line, '"');
            if (!memchr(line.data, '"', line.size)) return SIZE_MAX;
            cell = wf_cell_trim(wf_cut(&line, '"'));
            if (wf_cut(&line, separator).size) return SIZE_MAX;
        } else {
            cell = take_cell(&line, separator);
            if (has_quotes && memchr(cell.data, '"', cell.size)) return SIZE_MAX;
        }
        if (i < n_cells) cells[i] = cell;
        if (cell.size) n_filled = i + 1;
    }
    for (; i < n_cells; i++)
        cells[i] = (wf_span){"", 0};
    return n_filled;
}

static inline wf_status add_cell(wf_table *t, wf_span cell, wf_error *err)
{
    if (WF_N_ITEMS(wf_span, t->cells) == MAX_CELLS)
        return wf_fail_at(err, wf_input_name(t->in), wf_input_line_number(t->in),
                          "the row has more cells than the limit of %u", MAX_CELLS);
    if (t->cells.size + sizeof cell > t->cells.capacity)
        WF_TRY(wf_buffer_reserve(&t->cells, sizeof cell, err));
    WF_ITEMS(wf_span, t->cells)[WF_N_ITEMS(wf_span, t->cells)] = cell;
    t->cells.size += sizeof cell;
    return WF_OK;
}

/* Most lines have no quotes, and their cells need no copy. */
static wf_status cut_plain(wf_table *t, wf_span line, wf_error *err)
{
    t->cells.size = 0;
    const char separator = separator_of(t);
    for (bool has_more = true; has_more;) {
        const bool ends_empty = line.size && line.data[line.size - 1] == separator;
        const wf_span cell = take_cell(&line, separator);
        if (separator != ' ' || cell.size) WF_TRY(add_cell(t, cell, err));
        has_more = line.size || ends_empty;
    }
    return WF_OK;
}

/* The text may yet move, so only the size of the cell is kept. */
static void on_cell(void *text, size_t size, void *table)
{
    wf_table *t = table;
    const wf_span cell = wf_cell_trim((wf_span){text, size});
    if (t->cell_fault.status == WF_OK &&
        wf_buffer_append(&t->unquoted, cell.data, cell.size, &t->cell_fault) == WF_OK)
        add_cell(t, (wf_span){NULL, cell.size}, &t->cell_fault);
}

static void on_row(int terminator, void *table)
{
    ((wf_table *)table)->is_row_done = true;
}

static bool feed(wf_table *t, wf_span line)
{
    return csv_parse(&t->parser, line.data, line.size, on_cell, on_row, t) == line.size &&
           csv_parse(&t->parser, "\n", 1, on_cell, on_row, t) == 1;
}

static wf_status fail_quote(const wf_table *t, uint64_t line, const char *cause, wf_error *err)
{
    return wf_fail_at(err, wf_input_name(t->in), line,
                      "a quote in this row %s; inside quotes, write \" as \"\"", cause);
}

/* Peeking may move the line. */
static wf_status look_past(wf_table *t, wf_span *line, wf_span *rest, wf_error *err)
{
    if (line->data != t->held.data) {
        t->held.size = 0;
        WF_TRY(wf_buffer_append(&t->held, line->data, line->size, err));
        line->data = t->held.data;
    }
    return wf_input_peek(t->in, WF_PREVIEW_BYTES, rest, err);
}

static size_t count_tabs(wf_span line)
{
    size_t n = 0;
    for (size_t i = 0; i < line.size; i++)
        n += line.data[i] == '\t';
    return n;
}

static wf_status cut_quoted(wf_table *t, wf_span line, wf_error *err)
{
    const uint64_t first = wf_input_line_number(t->in);
    csv_free(&t->parser);
    csv_init(&t->parser, CSV_STRICT);
    csv_set_delim(&t->parser, (unsigned char)separator_of(t));
    csv_set_blk_size(&t->parser, line.size + 4 * WF_KIB);
    t->cells.size = t->unquoted.size = 0;
    t->is_row_done = false;
    t->cell_fault.status = WF_OK;

    if (!feed(t, line)) {
        /* Then its quotes are text, as in 5" disk, if the cells come out right. */
        WF_TRY(cut_plain(t, line, err));
        const bool fits =
            t->width == 0 || t->rules.is_ragged || WF_N_ITEMS(wf_span, t->cells) == t->width;
        return fits ? WF_OK : fail_quote(t, first, "is out of place", err);
    }
    if (!t->is_row_done && separator_of(t) == '\t') {
        /* Tabs are often written without quoting. A cell of several lines would not leave a whole
         * row on each of them. */
        wf_span rest;
        WF_TRY(look_past(t, &line, &rest, err));
        const size_t n_tabs = count_tabs(line);
        if (n_tabs && (!t->width || n_tabs + 1 == t->width) &&
            (rest.size == 0 || count_tabs(wf_cut(&rest, '\n')) == n_tabs))
            return cut_plain(t, line, err);
    }
    for (size_t n_bytes = line.size; !t->is_row_done; n_bytes += line.size + 1) {
        WF_TRY(wf_input_line(t->in, &line, err));
        if (!line.data) return fail_quote(t, first, "is never closed", err);
        if (n_bytes > WF_MAX_LINE_BYTES)
            return fail_quote(t, first, "is not closed within the limit of 16 MiB", err);
        if (!feed(t, line)) return fail_quote(t, first, "is not closed at the end of a cell", err);
    }
    WF_TRY(wf_pass_on(&t->cell_fault, err));

    wf_span *cells = WF_ITEMS(wf_span, t->cells);
    for (size_t i = 0, at = 0; i < WF_N_ITEMS(wf_span, t->cells); at += cells[i++].size)
        cells[i].data = t->unquoted.data + at;
    return WF_OK;
}

static bool holds_only(wf_span text, const char *some, char other)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != other && !strchr(some, text.data[i])) return false;
    return true;
}

/* As where files were joined. */
static bool repeats_header(const wf_table *t, const wf_table_row *row)
{
    for (size_t i = 0; i < WF_MAX(row->n_filled, t->width); i++) {
        const wf_span cell = i < row->n_filled ? row->cells[i] : wf_span_of("");
        const char *name = i < t->width ? wf_table_name(t, i) : "";
        if (strnlen(name, cell.size + 1) != cell.size || memcmp(name, cell.data, cell.size) != 0)
            return false;
    }
    return t->width > 1 && row->n_filled > 1;
}

static bool is_padding(wf_span cell, bool is_quoted)
{
    return cell.size == 0 || (is_quoted && cell.size == 2 && wf_starts_with(cell, "\"\""));
}

/* Leaves n_filled at 0 if the row is to be passed over. */
static wf_status cut(wf_table *t, wf_span line, wf_table_row *row, wf_error *err)
{
    bool is_last = false;
    if (t->rules.skips_totals && wf_line_may_be_totals(line)) {
        wf_span rest;
        WF_TRY(look_past(t, &line, &rest, err));
        is_last = rest.size < WF_PREVIEW_BYTES && holds_only(rest, " \t\n\"", separator_of(t));
    }
    row->attributes = wf_table_attributes(t, line);
    line = without_attributes(t, line);
    row->has_quotes = !keeps_quotes(t) && memchr(line.data, '"', line.size);
    WF_TRY(row->has_quotes ? cut_quoted(t, line, err) : cut_plain(t, line, err));
    row->cells = WF_ITEMS(wf_span, t->cells);
    row->n_cells = row->n_filled = WF_N_ITEMS(wf_span, t->cells);
    const bool is_all_quoted = keeps_quotes(t) && wf_starts_with(line, "\"");
    while (row->n_filled > 0 && is_padding(row->cells[row->n_filled - 1], is_all_quoted))
        row->n_filled--;
    if (is_last && wf_are_totals(row->cells, row->n_filled)) t->totals_line = row->line;
    if (t->totals_line == row->line || (t->names.size && repeats_header(t, row))) row->n_filled = 0;
    return WF_OK;
}

wf_status wf_table_next(wf_table *t, wf_table_row *row, wf_error *err)
{
    do {
        wf_span line;
        *row = (wf_table_row){0};
        WF_TRY(wf_input_line(t->in, &line, err));
        if (!line.data) return WF_OK;
        row->line = wf_input_line_number(t->in);
        WF_TRY(cut(t, line, row, err));
    } while (row->n_filled == 0);
    if (t->rules.is_ragged || !t->width) return WF_OK;

    /* Between spaces, nothing shows which cell a short row lacks. */
    const char separator = separator_of(t);
    if (row->n_filled > t->width || (separator == ' ' && row->n_filled < t->width && t->width > 2))
        return wf_fail_at(err, wf_input_name(t->in), row->line,
                          "the row has %zu cells, but the table has %zu columns; a cell that is "
                          "empty or holds the separator %s needs quotes",
                          row->n_filled, t->width,
                          separator == '\t' ? "(a tab)" : wf_quoted(((wf_span){&separator, 1})));
    while (WF_N_ITEMS(wf_span, t->cells) < t->width)
        WF_TRY(add_cell(t, (wf_span){"", 0}, err));
    row->cells = WF_ITEMS(wf_span, t->cells);
    row->n_cells = t->width;
    return WF_OK;
}

void wf_table_release(wf_table *t)
{
    for (size_t i = 0; i < WF_N_ITEMS(char *, t->names); i++)
        free(WF_ITEMS(char *, t->names)[i]);
    WF_FREE_BUFFERS(&t->names, &t->cells, &t->unquoted, &t->held);
    csv_free(&t->parser);
}

size_t wf_table_width(const wf_table *table)
{
    return table->width;
}

void wf_table_free(wf_table *table)
{
    if (table) wf_table_release(table);
    free(table);
}
