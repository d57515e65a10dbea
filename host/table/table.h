/* A table of text, such as CSV, read one row at a time, as spreadsheets and people save it. Every
 * reader of rows and cells uses it. docs/tables.md states its rules. */
#pragma once

#include "core/host.h"
#include "io/input.h"

typedef struct wf_table wf_table;

/* What a reader knows before it opens a table. */
typedef struct wf_table_rules {
    wf_dialect dialect;     /* What the user said. The rest is guessed. */
    const char *hint;       /* The columns that will be asked for; may be NULL. */
    const char *separators; /* Those to try; NULL for all, but spaces only between numbers. */
    const char *comments;   /* The guess passes over rows that start with one of these. */
    size_t least_width;     /* That a separator must give, if over 2. */
    bool has_numbers;       /* A row without any cannot be data. */
    bool has_names;    /* Between tabs or spaces quotes are text, and a last {...} is no cell. */
    bool is_ragged;    /* Otherwise a short row is padded, and a long one refused. */
    bool allows_doubt; /* A row that may be the header is then left as data, not refused. */
    bool skips_totals; /* A last row that has "Total" and then only numbers is passed over. */
} wf_table_rules;

#define WF_NAME_SEPARATORS "\t;, |"
#define WF_HEADER_ADVICE                                                                           \
    "this may be a header, or data; say which with the option header, yes or no"

/* Valid until the next row is read. */
typedef struct wf_table_row {
    const wf_span *cells; /* Without their quotes and the space around them; any bytes. */
    size_t n_cells;       /* 0 at the end. */
    size_t n_filled;      /* Up to the last that is not empty. */
    uint64_t line;        /* Where the row starts. */
    bool has_quotes;
    wf_span attributes; /* See wf_table_attributes. */
} wf_table_row;

/* Consumes the header, and any title above it. The input must be switched to text, and outlive the
 * table. */
wf_status wf_table_open(wf_input *in, const wf_table_rules *rules, wf_table **out, wf_error *err);
void wf_table_free(wf_table *table);

/* Whether the input is a table whose header names this column. Nothing is consumed. */
bool wf_is_table_with(wf_input *in, const char *column);

/* Its header is still WF_HEADER_AUTO if that was left in doubt. */
wf_dialect wf_table_dialect(const wf_table *table);

/* Tells the user how a file was read, and keeps that for wf_context_dialect. */
void wf_report_dialect(const wf_host *host, const char *file, wf_dialect dialect);

/* Empty rows, and repeats of the header, are passed over. */
wf_status wf_table_next(wf_table *table, wf_table_row *row, wf_error *err);

/* Cuts a line as that would, on any thread. Fills the cells that fit, and returns n_filled, or
 * SIZE_MAX if the line's quotes do not lie tightly round whole cells. */
size_t wf_table_cut_usual(const wf_table *table, wf_span line, wf_span *cells, size_t n_cells);

/* The braces that end a line of names, as NetworkX writes them. They are no cell. */
wf_span wf_table_attributes(const wf_table *table, wf_span line);

/* Shows the next few hundred rows but for comments, without consuming them. A fault in them only
 * ends the showing: it is reported when the real reading gets there. */
typedef void wf_row_fn(void *user, const wf_table_row *row);
wf_status wf_table_preview(const wf_table *table, wf_row_fn *on_row, void *user, wf_error *err);

uint64_t wf_table_totals_line(const wf_table *table); /* 0 if there was none. */
void wf_warn_of_totals(const wf_host *host, const char *file, uint64_t line);

/* The finite number in a cell, or NaN if the cell is empty or says NA or the like. Decimal commas
 * and marks between thousands are understood. Anything else is an error. */
wf_status wf_table_number(const wf_table *table, const wf_table_row *row, size_t column,
                          double *value, wf_error *err);
bool wf_cell_is_number(wf_span cell);
bool wf_cell_is_missing(wf_span cell);

/* Whether a cell is one of some words between spaces, but for ASCII case. */
bool wf_cell_is_one_of(wf_span cell, const char *words);

size_t wf_table_width(const wf_table *table);
const char *wf_table_name(const wf_table *table, size_t column); /* UTF-8; "" if it has none. */

/* Whether its header leaves the first column unnamed, as pandas and R do. */
bool wf_table_has_row_names(const wf_table *table);

/* Finds a column by its name, in any case, or by its number from 1. *column counts from 0. */
wf_status wf_table_find(const wf_table *table, const char *name, size_t *column, wf_error *err);

/* The same for a list such as "title,abstract" or "2,5-9". Appends a size_t for each column. */
wf_status wf_table_find_list(const wf_table *table, const char *list, wf_buffer *columns,
                             wf_error *err);

/* Gives the number that stands for a cell of text. place is its column's among those chosen. */
typedef wf_status wf_code_fn(void *user, size_t place, wf_span cell, uint64_t line, double *code,
                             wf_error *err);

typedef struct wf_table_numbers {
    const bool *is_text; /* Of each chosen column; NULL if none is. */
    wf_code_fn *code_of;
    void *user;

    bool keeps_missing;     /* Whether a row that lacks a value is kept, with NaN for it. */
    wf_buffer rows;         /* double; the caller frees it. */
    uint64_t n_missing;     /* Such rows, */
    uint64_t first_missing; /* and the line of the first. */
} wf_table_numbers;

/* Appends the numbers in some columns (size_t) of all the rows under the header. */
wf_status wf_table_read_numbers(wf_table *table, const wf_host *host, const wf_buffer *columns,
                                wf_table_numbers *numbers, wf_error *err);
