/* Cutting text into rows and cells. */
#include "table/state.h"

#include "core/bounds.h"
#include "core/error.h"
#include "io/number.h"

#include <inttypes.h>
#include <string.h>

#define MAX_CELLS (1u << 20)

static inline wf_status add_cell(wf_table *t, wf_span cell, wf_error *err)
{
    if (WF_N_ITEMS(wf_span, t->cells) == MAX_CELLS)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s:%" PRIu64 ": the row has more cells than the limit of %u",
                       wf_input_name(t->in), wf_input_line_number(t->in), MAX_CELLS);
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
    if (t->separator == ' ') { /* Any number of them make one. */
        for (wf_span cell; (cell = wf_next_field(&line)).size > 0;)
            WF_TRY(add_cell(t, cell, err));
        return WF_OK;
    }
    for (const char *at = line.data, *end = at + line.size;;) {
        const char *stop = memchr(at, t->separator, (size_t)(end - at));
        WF_TRY(add_cell(t, wf_cell_trim((wf_span){at, (size_t)((stop ? stop : end) - at)}), err));
        if (!stop) return WF_OK;
        at = stop + 1;
    }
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
    return wf_fail(err, WF_ERR_FORMAT,
                   "%s:%" PRIu64 ": a quote in this row %s; inside quotes, write \" as \"\"",
                   wf_input_name(t->in), line, cause);
}

static wf_status cut_quoted(wf_table *t, wf_span line, wf_error *err)
{
    const uint64_t first = wf_input_line_number(t->in);
    csv_free(&t->parser);
    csv_init(&t->parser, CSV_STRICT);
    csv_set_delim(&t->parser, (unsigned char)t->separator);
    csv_set_blk_size(&t->parser, line.size + 4 * WF_KIB);
    t->cells.size = t->unquoted.size = 0;
    t->is_row_done = false;
    t->cell_fault.status = WF_OK;

    if (!feed(t, line)) {
        /* Then its quotes are text, as in 5" disk, if the cells come out right. */
        WF_TRY(cut_plain(t, line, err));
        const bool fits = t->width == 0 || WF_N_ITEMS(wf_span, t->cells) == t->width;
        return fits ? WF_OK : fail_quote(t, first, "is out of place", err);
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

size_t wf_table_n_filled(const wf_table *t)
{
    size_t n = WF_N_ITEMS(wf_span, t->cells);
    while (n > 0 && WF_ITEMS(wf_span, t->cells)[n - 1].size == 0)
        n--;
    return n;
}

/* Leaves no cells if they are the totals. */
static wf_status cut(wf_table *t, wf_span line, wf_error *err)
{
    bool is_last = false;
    if (t->skips_totals && wf_line_may_be_totals(line)) {
        t->held.size = 0;
        WF_TRY(wf_buffer_append(&t->held, line.data, line.size, err));
        line.data = t->held.data;
        WF_TRY(wf_table_is_at_end(t, &is_last, err));
    }
    WF_TRY(memchr(line.data, '"', line.size) ? cut_quoted(t, line, err) : cut_plain(t, line, err));
    if (is_last && wf_table_holds_totals(t)) {
        t->totals_line = wf_input_line_number(t->in);
        t->cells.size = 0;
    }
    return WF_OK;
}

wf_status wf_table_next(wf_table *t, wf_table_row *row, wf_error *err)
{
    size_t n_filled = 0;
    *row = (wf_table_row){0};
    while (n_filled == 0) {
        wf_span line;
        WF_TRY(wf_input_line(t->in, &line, err));
        if (!line.data) return WF_OK;
        row->line = wf_input_line_number(t->in);
        WF_TRY(cut(t, line, err));
        n_filled = wf_table_n_filled(t);
    }
    if (t->width && n_filled > t->width)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s:%" PRIu64 ": the row has %zu cells, but the table has %zu columns; "
                       "a cell that holds the separator %s needs quotes",
                       wf_input_name(t->in), row->line, n_filled, t->width,
                       t->separator == '\t' ? "(a tab)" : wf_phrase_quote(&t->separator, 1).text);
    while (WF_N_ITEMS(wf_span, t->cells) < t->width)
        WF_TRY(add_cell(t, (wf_span){"", 0}, err));
    row->cells = WF_ITEMS(wf_span, t->cells);
    row->n_cells = t->width ? t->width : WF_N_ITEMS(wf_span, t->cells);
    return WF_OK;
}

void wf_table_release(wf_table *t)
{
    for (size_t i = 0; i < WF_N_ITEMS(char *, t->names); i++)
        free(WF_ITEMS(char *, t->names)[i]);
    wf_buffer_free(&t->names);
    wf_buffer_free(&t->cells);
    wf_buffer_free(&t->unquoted);
    wf_buffer_free(&t->held);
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
