/* A table of text, such as CSV, read one row at a time, as spreadsheets and people save it. */
#pragma once

#include "core/host.h"
#include "io/input.h"

typedef struct wf_table wf_table;

/* Valid until the next row is read. */
typedef struct wf_table_row {
    const wf_span *cells; /* Without their quotes and the space around them; any bytes. */
    size_t n_cells;       /* 0 at the end. */
    uint64_t line;        /* Where the row starts. */
} wf_table_row;

/* The input must be switched to text, and outlive the table. With separator 0, it is the one of
 * tab, semicolon, comma and bar that cuts the first rows most evenly; failing those, spaces
 * between numbers. */
wf_status wf_table_open(wf_input *in, char separator, wf_table **out, wf_error *err);
void wf_table_free(wf_table *table);

/* Rows of nothing but empty cells are passed over. */
wf_status wf_table_next(wf_table *table, wf_table_row *row, wf_error *err);

/* From here on, a last row that has "Total" and then only numbers is passed over too. */
void wf_table_skip_totals(wf_table *table);
uint64_t wf_table_totals_line(const wf_table *table); /* 0 if there was none. */
void wf_warn_of_totals(const wf_host *host, const char *file, uint64_t line);

/* The finite number in a cell, or NaN if the cell is empty or says NA or the like. Decimal commas
 * and marks between thousands are understood. Anything else is an error. */
wf_status wf_table_number(const wf_table *table, const wf_table_row *row, size_t column,
                          double *value, wf_error *err);

/* Call this before any row is read, or never. It consumes the header, and any title above it. The
 * header is the first row that holds the name hint (which may be NULL), or else the first that is
 * as wide as most; if that one holds a number, it is data, and columns have only numbers.
 * From here on every row has wf_table_width cells: a short one is padded, a long one refused. */
wf_status wf_table_read_header(wf_table *table, const char *hint, wf_error *err);
size_t wf_table_width(const wf_table *table);
const char *wf_table_name(const wf_table *table, size_t column); /* UTF-8; "" if it has none. */

/* Finds a column by its name, in any case, or by its number from 1. *column counts from 0. */
wf_status wf_table_find(const wf_table *table, const char *name, size_t *column, wf_error *err);

/* The same for a list such as "title,abstract" or "2,5-9". Appends a size_t for each column. */
wf_status wf_table_find_list(const wf_table *table, const char *list, wf_buffer *columns,
                             wf_error *err);

typedef struct wf_table_numbers {
    bool keeps_missing;     /* Whether a row that lacks a value is kept, with NaN for it. */
    wf_buffer rows;         /* double; the caller frees it. */
    uint64_t n_missing;     /* Such rows, */
    uint64_t first_missing; /* and the line of the first. */
} wf_table_numbers;

/* Appends the numbers in some columns (size_t) of all the rows under the header. */
wf_status wf_table_read_numbers(wf_table *table, const wf_host *host, const wf_buffer *columns,
                                wf_table_numbers *numbers, wf_error *err);
