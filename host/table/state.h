/* What the files of the table reader share. */
#pragma once

#include "table/table.h"

#include <csv.h>

#define WF_PREVIEW_BYTES (64 * WF_KIB)
#define WF_NO_SEPARATOR '\x1f' /* That of a table of one column. */

enum { WF_DOT = 1, WF_COMMA = 2, WF_EITHER_MARK = WF_DOT | WF_COMMA };

struct wf_table {
    wf_input *in;
    wf_table_rules rules;   /* Once it is open, their dialect is whole. */
    unsigned decimal_marks; /* Those that the first rows use beyond doubt. */
    wf_buffer cells;        /* wf_span: the last row. */

    struct csv_parser parser; /* For rows with quotes. */
    wf_buffer unquoted;       /* The text of their cells. */
    bool is_row_done;
    wf_error cell_fault; /* The first, which libcsv cannot be told of. */

    size_t width;    /* 0 until the header is read. */
    wf_buffer names; /* char *, each owned; empty if there is no header. */

    wf_buffer held; /* A line that is kept while we look past it. */
    uint64_t totals_line;
};

/* Frees what a table holds, but not the table. */
void wf_table_release(wf_table *table);

/* A cell that is a plain number with this decimal mark means just that. */
static inline char wf_table_usual_mark(const wf_table *table)
{
    const char separator = table->rules.dialect.separator;
    if (table->decimal_marks == WF_DOT || (!table->decimal_marks && separator != ';')) return '.';
    if (table->decimal_marks == WF_EITHER_MARK || separator == ',') return '\x01'; /* None. */
    return ',';
}

/* The decimal marks with which a cell is a number; 0 if it is none. */
unsigned wf_cell_marks(wf_span cell);

/* Finds the decimal marks of some columns (size_t), or with NULL of all, unless one was given. */
wf_status wf_table_find_marks(wf_table *table, const wf_buffer *columns, wf_error *err);

/* A row is the totals if it starts like them, only empty rows follow it, and its cells agree. */
bool wf_line_may_be_totals(wf_span line);
bool wf_are_totals(const wf_span *cells, size_t n_cells);

/* So is one whose numbers are the sums of their columns, whatever it is called. */
bool wf_ends_with_sums(const double *rows, size_t n_rows, size_t n_columns, const bool *is_text);

/* Whether a cell is that name, but for case and a # before it. */
bool wf_cell_is_name(wf_span cell, wf_span name);

/* shift is 1 if the header lacks a name for the first column, and -1 if it starts with a mere #. */
wf_status wf_table_keep_names(wf_table *table, const wf_table_row *header, int shift,
                              wf_error *err);

static inline wf_span wf_cell_trim(wf_span cell)
{
    while (cell.size > 0 && (cell.data[cell.size - 1] == ' ' || cell.data[cell.size - 1] == '\t'))
        cell.size--;
    while (cell.size > 0 && (*cell.data == ' ' || *cell.data == '\t'))
        cell = wf_span_after(cell, 1);
    return cell;
}
