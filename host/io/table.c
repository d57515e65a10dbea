/* Cutting text into rows and cells, and finding the separator and the header. */
#include "io/table_state.h"

#include "core/bounds.h"
#include "core/error.h"

#include <inttypes.h>
#include <string.h>

#define SAMPLE_BYTES (64 * WF_KIB)
enum { MAX_COUNTED_WIDTH = 1023 };

static inline wf_status add_cell(wf_table *t, wf_span cell, wf_error *err)
{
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
    t->is_out_of_memory |= wf_buffer_append(&t->unquoted, cell.data, cell.size, NULL) != WF_OK ||
                           add_cell(t, (wf_span){NULL, cell.size}, NULL) != WF_OK;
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
    const uint64_t first = wf_table_line(t);
    csv_free(&t->parser);
    csv_init(&t->parser, CSV_STRICT);
    csv_set_delim(&t->parser, (unsigned char)t->separator);
    csv_set_blk_size(&t->parser, line.size + 4 * WF_KIB);
    t->cells.size = t->unquoted.size = 0;
    t->is_row_done = false;

    if (!feed(t,
              line)) { /* Then its quotes are text, as in 5" disk, if the cells come out right. */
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
    if (t->is_out_of_memory) return wf_fail_memory(err);

    wf_span *cells = WF_ITEMS(wf_span, t->cells);
    for (size_t i = 0, at = 0; i < WF_N_ITEMS(wf_span, t->cells); at += cells[i++].size)
        cells[i].data = t->unquoted.data + at;
    return WF_OK;
}

/* The number of cells up to the last that is not empty. */
static size_t filled_width(const wf_table *t)
{
    size_t n = WF_N_ITEMS(wf_span, t->cells);
    while (n > 0 && WF_ITEMS(wf_span, t->cells)[n - 1].size == 0)
        n--;
    return n;
}

wf_status wf_table_next(wf_table *t, wf_table_row *row, wf_error *err)
{
    size_t n_filled = 0;
    *row = (wf_table_row){0};
    while (n_filled == 0) {
        wf_span line;
        WF_TRY(wf_input_line(t->in, &line, err));
        if (!line.data) return WF_OK;
        row->line = wf_table_line(t);
        WF_TRY(memchr(line.data, '"', line.size) ? cut_quoted(t, line, err)
                                                 : cut_plain(t, line, err));
        n_filled = filled_width(t);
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

static void release(wf_table *t)
{
    for (size_t i = 0; i < WF_N_ITEMS(char *, t->names); i++)
        free(WF_ITEMS(char *, t->names)[i]);
    wf_buffer_free(&t->names);
    wf_buffer_free(&t->cells);
    wf_buffer_free(&t->unquoted);
    csv_free(&t->parser);
}

/* What the first rows look like when cut at one separator. */
typedef struct survey {
    size_t width, n_agreeing; /* The commonest number of cells, and the rows that have it. */
    unsigned decimal_marks;
    size_t n_titles; /* The rows above the header, or above the data if there is none. */
    size_t n_columns;
    bool has_header;
} survey;

typedef struct row_shape {
    size_t n_cells, n_filled;
    bool has_hint, has_number;
} row_shape;

static row_shape shape_of(const wf_table *t, const wf_table_row *row, const char *hint)
{
    row_shape shape = {row->n_cells, filled_width(t)};
    const wf_span name = wf_cell_trim((wf_span){hint, hint ? strlen(hint) : 0});
    for (size_t i = 0; i < row->n_cells; i++) {
        shape.has_number |= wf_cell_is_number(row->cells[i]);
        shape.has_hint |= name.size > 0 && wf_cell_is_name(row->cells[i], name);
    }
    shape.has_hint &= !wf_cell_is_number(name);
    return shape;
}

static void place_header(survey *s, const row_shape *rows, size_t n_rows)
{
    size_t at = 0;
    while (at < n_rows && !(rows[at].has_hint && rows[at].n_filled >= WF_MIN(s->width, 2)))
        at++;
    /* A spreadsheet pads a title with empty cells, to the width of the table. */
    for (size_t need = s->width; at == n_rows && need > 0; need--)
        for (at = 0; at < n_rows && rows[at].n_filled < need;)
            at++;
    if (at == n_rows) return;
    s->n_titles = at;
    s->n_columns = rows[at].n_cells;
    s->has_header = rows[at].has_hint || !rows[at].has_number;
}

/* Reads a copy of the start, so nothing is consumed. The copy may end inside a row, and a fault in
 * it is reported when the real reading gets there. */
static wf_status take_survey(wf_input *in, char separator, const char *hint, survey *s,
                             wf_error *err)
{
    wf_span start;
    wf_table t = {.separator = separator};
    WF_TRY(wf_input_peek(in, SAMPLE_BYTES, &start, err));
    start.size = WF_MIN(start.size, SAMPLE_BYTES);
    WF_TRY(wf_input_from_memory(start, wf_input_name(in), &t.in, err));

    *s = (survey){0};
    row_shape first[32];
    size_t n_rows = 0, n_of_width[MAX_COUNTED_WIDTH + 1] = {0};
    for (wf_table_row row; wf_table_next(&t, &row, NULL) == WF_OK && row.n_cells; n_rows++) {
        if (n_rows < WF_COUNT(first)) first[n_rows] = shape_of(&t, &row, hint);
        for (size_t i = 0; i < row.n_cells; i++)
            s->decimal_marks |= wf_cell_decimal_mark(row.cells[i]);
        n_of_width[WF_MIN(row.n_cells, MAX_COUNTED_WIDTH)]++;
    }
    for (size_t width = 1; width <= MAX_COUNTED_WIDTH; width++)
        if (n_of_width[width] >= WF_MAX(s->n_agreeing, 1))
            s->n_agreeing = n_of_width[s->width = width];
    place_header(s, first, WF_MIN(n_rows, WF_COUNT(first)));
    wf_input_free(t.in);
    release(&t);
    return WF_OK;
}

wf_status wf_table_open(wf_input *in, char separator, wf_table **out, wf_error *err)
{
    /* The earlier wins a tie, as 1,5;2,5 has more commas than semicolons. */
    const char *candidates = separator ? (char[]){separator, '\0'} : "\t;,|";
    wf_table t = {.in = in, .separator = (char)(separator ? separator : ',')};
    *out = NULL;
    for (size_t most = 0; *candidates; candidates++) {
        survey s;
        WF_TRY(take_survey(in, *candidates, NULL, &s, err));
        if (most == 0) t.decimal_marks = s.decimal_marks;
        if (s.width < 2 || s.n_agreeing <= most) continue;
        most = s.n_agreeing;
        t.separator = *candidates;
        t.decimal_marks = s.decimal_marks;
    }
    if (!(*out = malloc(sizeof t))) return wf_fail_memory(err);
    **out = t;
    return WF_OK;
}

wf_status wf_table_read_header(wf_table *t, const char *hint, wf_error *err)
{
    survey s;
    wf_table_row row = {0};
    WF_TRY(take_survey(t->in, t->separator, hint, &s, err));
    if (s.n_columns == 0) { /* No row can be read. If that is for a fault, say which. */
        WF_TRY(wf_table_next(t, &row, err));
        return wf_fail(err, WF_ERR_FORMAT, "%s: the table %s", wf_input_name(t->in),
                       row.n_cells ? "has no header in its first 64 KiB" : "is empty");
    }
    for (size_t i = 0; i < s.n_titles + s.has_header; i++)
        WF_TRY(wf_table_next(t, &row, err));
    t->width = s.has_header ? row.n_cells : s.n_columns;
    return s.has_header ? wf_table_keep_names(t, &row, err) : WF_OK;
}

size_t wf_table_width(const wf_table *table)
{
    return table->width;
}

void wf_table_free(wf_table *table)
{
    if (table) release(table);
    free(table);
}
