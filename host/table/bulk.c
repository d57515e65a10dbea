/* Reading whole columns of numbers, fast. Threads parse the usual lines of a block, in one pass
 * over their bytes. Each other line goes to wf_table_next in its turn, so the rules stay there. */
#include "table/state.h"

#include "core/error.h"
#include "core/size.h"
#include "io/decimal.h"

#include <math.h>
#include <string.h>

#define PIECE_BYTES (256 * WF_KIB)
#define UNUSED SIZE_MAX
enum { MAX_PIECES = 16, SLOW_ROWS = 256 };

/* Whole lines, and what one thread made of them. */
typedef struct piece {
    wf_span text;
    wf_buffer sizes;  /* uint32_t: each line's bytes, or 0 if it is not usual. */
    wf_buffer values; /* Of the usual lines. */
    bool is_parsed;   /* False if memory ran out. */
} piece;

typedef struct reader {
    wf_table *table;
    const size_t *columns;
    size_t n_columns;
    size_t *places; /* Of each column of the table in a row of numbers. */
    wf_table_numbers *numbers;
    piece pieces[MAX_PIECES];
    uint64_t last_line; /* Of the last row, or 0 if that lacks a value. */
    bool is_done;
} reader;

static const char *skip_cell(const char *at, char separator)
{
    const bool is_quoted = *at == '"';
    const char stop = (char)(is_quoted ? '"' : separator);
    for (at += is_quoted; *at != stop && *at != '"' && *at != '\n';)
        at++;
    return !is_quoted ? at : *at == '"' ? at + 1 : NULL;
}

/* Returns the start of the next line, or NULL if this one is not usual. The text ends in LF. */
static const char *parse_line(const reader *r, const char *at, const char *end, double *values)
{
    const char separator = r->table->rules.dialect.separator, mark = wf_table_usual_mark(r->table);
    if (r->places[0] == UNUSED && wf_line_may_be_totals((wf_span){at, (size_t)(end - at)}))
        return NULL;
    for (size_t column = 0, last = r->table->width - 1; column <= last; column++) {
        while (*at == ' ')
            at++;
        const size_t place = r->places[column];
        at = place == UNUSED ? skip_cell(at, separator)
                             : wf_take_decimal(at, end, mark, &values[place]);
        if (!at || *at++ != (column < last ? separator : '\n')) return NULL;
    }
    return at;
}

/* A usual line has two bytes or more for each number. */
static void parse_piece(const reader *r, piece *p)
{
    const size_t n_bytes = p->text.size;
    p->sizes.size = 0;
    p->is_parsed =
        wf_buffer_reserve(&p->sizes, n_bytes * sizeof(uint32_t), NULL) == WF_OK &&
        wf_buffer_reserve(&p->values, (n_bytes / 2 + r->n_columns) * sizeof(double), NULL) == WF_OK;
    if (!p->is_parsed) return;

    uint32_t *sizes = WF_ITEMS(uint32_t, p->sizes);
    double *values = WF_ITEMS(double, p->values);
    for (const char *at = p->text.data, *end = at + n_bytes; at < end;) {
        const char *next = parse_line(r, at, end, values);
        *sizes++ = next ? (uint32_t)(next - at) : 0;
        values += next ? r->n_columns : 0;
        at = next ? next : (const char *)memchr(at, '\n', (size_t)(end - at)) + 1;
    }
    p->sizes.size = (size_t)((char *)sizes - p->sizes.data);
}

static wf_status take_row(reader *r, wf_error *err)
{
    wf_table_numbers *numbers = r->numbers;
    wf_table_row row;
    WF_TRY(wf_table_next(r->table, &row, err));
    r->is_done = row.n_cells == 0;
    if (r->is_done) return WF_OK;

    WF_TRY(wf_buffer_reserve(&numbers->rows, r->n_columns * sizeof(double), err));
    double *values = WF_ITEMS(double, numbers->rows) + WF_N_ITEMS(double, numbers->rows);
    bool is_missing = false;
    for (size_t i = 0; i < r->n_columns; i++) {
        const wf_span cell = row.cells[r->columns[i]];
        values[i] = wf_cell_is_one_of(cell, "true");
        if (numbers->is_text && numbers->is_text[i])
            WF_TRY(numbers->code_of(numbers->user, i, cell, row.line, &values[i], err));
        else if (!wf_cell_is_one_of(cell, "true false"))
            WF_TRY(wf_table_number(r->table, &row, r->columns[i], &values[i], err));
        is_missing |= isnan(values[i]);
    }
    r->last_line = is_missing ? 0 : row.line;
    if (is_missing && numbers->n_missing++ == 0) numbers->first_missing = row.line;
    if (!is_missing || numbers->keeps_missing) numbers->rows.size += r->n_columns * sizeof(double);
    return WF_OK;
}

/* line is the number of the line before the piece. */
static wf_status take_piece(reader *r, const piece *p, uint64_t line, wf_error *err)
{
    const uint32_t *sizes = WF_ITEMS(uint32_t, p->sizes);
    const size_t n_lines = WF_N_ITEMS(uint32_t, p->sizes),
                 row_bytes = r->n_columns * sizeof(double);
    const char *values = p->values.data;
    if (!p->is_parsed) return wf_fail_memory(err);
    for (size_t at = 0; at < n_lines;) {
        if (line + at < wf_input_line_number(r->table->in)) { /* take_row has consumed it. */
            values += sizes[at++] ? row_bytes : 0;
        } else if (sizes[at] == 0) {
            WF_TRY(take_row(r, err));
        } else {
            size_t n_usual = 0, n_bytes = 0;
            for (; at < n_lines && sizes[at]; n_usual++)
                n_bytes += sizes[at++];
            WF_TRY(wf_buffer_append(&r->numbers->rows, values, n_usual * row_bytes, err));
            values += n_usual * row_bytes;
            wf_input_skip_lines(r->table->in, n_bytes, n_usual);
            r->last_line = wf_input_line_number(r->table->in);
        }
    }
    return WF_OK;
}

static wf_status take_block(reader *r, size_t most_pieces, wf_error *err)
{
    wf_span rest;
    size_t n_pieces = 0;
    WF_TRY(wf_input_peek(r->table->in, most_pieces * PIECE_BYTES, &rest, err));
    for (const char *last; n_pieces < most_pieces &&
                           (last = memrchr(rest.data, '\n', WF_MIN(rest.size, PIECE_BYTES)));) {
        const size_t size = (size_t)(last + 1 - rest.data);
        r->pieces[n_pieces++].text = (wf_span){rest.data, size};
        rest = (wf_span){last + 1, rest.size - size};
    }
    for (size_t i = 0; n_pieces == 0 && !r->is_done && i < SLOW_ROWS; i++)
        WF_TRY(take_row(r, err));
    if (n_pieces == 0) return WF_OK;

#pragma omp parallel for schedule(static) num_threads(n_pieces)
    for (size_t i = 0; i < n_pieces; i++)
        parse_piece(r, &r->pieces[i]);

    uint64_t line = wf_input_line_number(r->table->in);
    for (const piece *p = r->pieces; p < r->pieces + n_pieces; p++) {
        WF_TRY(take_piece(r, p, line, err));
        line += WF_N_ITEMS(uint32_t, p->sizes);
    }
    return WF_OK;
}

static wf_status take_all(reader *r, const wf_host *host, wf_error *err)
{
    size_t most_pieces = r->numbers->is_text ? 0 : (size_t)WF_MIN(host->n_threads, MAX_PIECES);
    memset(r->places, 0xff, r->table->width * sizeof *r->places);
    for (size_t i = 0; i < r->n_columns; i++) {
        if (r->places[r->columns[i]] != UNUSED) most_pieces = 0; /* A column has only one place. */
        r->places[r->columns[i]] = i;
    }
    for (const double began = wf_now(); !r->is_done;) {
        WF_TRY(take_block(r, most_pieces, err));
        const uint64_t n_lines = wf_input_line_number(r->table->in);
        const wf_progress progress = {"read", "lines", n_lines, r->is_done ? n_lines : 0};
        WF_TRY(wf_tell_progress(host, progress, began, err));
    }
    return WF_OK;
}

wf_status wf_table_read_numbers(wf_table *table, const wf_host *host, const wf_buffer *columns,
                                wf_table_numbers *numbers, wf_error *err)
{
    reader r = {table, WF_ITEMS(size_t, *columns), WF_N_ITEMS(size_t, *columns),
                malloc(table->width * sizeof *r.places), numbers};
    wf_status st = r.places ? wf_table_find_marks(table, columns, err) : wf_fail_memory(err);
    if (st == WF_OK) wf_report_dialect(host, wf_input_name(table->in), wf_table_dialect(table));
    if (st == WF_OK) st = take_all(&r, host, err);
    const size_t n_rows = WF_N_ITEMS(double, numbers->rows) / r.n_columns;
    if (st == WF_OK && table->rules.skips_totals && r.last_line && !table->totals_line &&
        wf_ends_with_sums(WF_ITEMS(double, numbers->rows), n_rows, r.n_columns, numbers->is_text)) {
        table->totals_line = r.last_line;
        numbers->rows.size -= r.n_columns * sizeof(double);
    }
    for (size_t i = 0; i < MAX_PIECES; i++) {
        WF_FREE_BUFFERS(&r.pieces[i].sizes, &r.pieces[i].values);
    }
    free(r.places);
    return st;
}
