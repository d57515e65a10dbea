/* What the files of the table reader share. */
#pragma once

#include "table/table.h"

#include <csv.h>

enum { WF_DOT = 1, WF_COMMA = 2, WF_EITHER_MARK = WF_DOT | WF_COMMA };

struct wf_table {
    wf_input *in;
    char separator;
    unsigned decimal_marks; /* Those that the first rows use beyond doubt. */
    wf_buffer cells;        /* wf_span: the last row. */

    struct csv_parser parser; /* For rows with quotes. */
    wf_buffer unquoted;       /* The text of their cells. */
    bool is_row_done;
    wf_error cell_fault; /* The first, which libcsv cannot be told of. */

    size_t width;    /* 0 until the header is read. */
    wf_buffer names; /* char *, each owned; empty if there is no header. */

    bool skips_totals;
    wf_buffer held; /* A line that may be the totals, while we look past it. */
    uint64_t totals_line;
};

/* Frees what a table holds, but not the table. */
void wf_table_release(wf_table *table);

/* The number of cells in the last row, up to the last that is not empty. */
size_t wf_table_n_filled(const wf_table *table);

/* A cell that is a plain number with this decimal mark means just that. */
static inline char wf_table_usual_mark(const wf_table *table)
{
    return table->decimal_marks == WF_COMMA && table->separator != ',' ? ',' : '.';
}

/* The decimal marks with which a cell is a number; 0 if it is none. */
unsigned wf_cell_marks(wf_span cell);

/* A row is the totals if it starts like them, only empty rows follow it, and its cells agree. The
 * second peeks at the input; the third looks at the last row, which must have a cell. */
bool wf_line_may_be_totals(wf_span line);
wf_status wf_table_is_at_end(wf_table *table, bool *is_at_end, wf_error *err);
bool wf_table_holds_totals(const wf_table *table);

/* Whether a cell is that name, but for case. */
bool wf_cell_is_name(wf_span cell, wf_span name);
wf_status wf_table_keep_names(wf_table *table, const wf_table_row *header, wf_error *err);

static inline wf_span wf_cell_trim(wf_span cell)
{
    while (cell.size > 0 && (cell.data[cell.size - 1] == ' ' || cell.data[cell.size - 1] == '\t'))
        cell.size--;
    while (cell.size > 0 && (*cell.data == ' ' || *cell.data == '\t'))
        cell = (wf_span){cell.data + 1, cell.size - 1};
    return cell;
}
