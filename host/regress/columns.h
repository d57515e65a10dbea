/* A table, opened to read some of its columns as numbers and categories. */
#pragma once

#include "regress/predictors.h"
#include "table/table.h"

typedef struct wf_regress_columns {
    wf_input *in;
    wf_table *table;
    wf_buffer chosen;                   /* size_t: those of x, and then any of y or of ids. */
    bool is_text[WF_MAX_X_COLUMNS + 1]; /* Of each of those. */
    const wf_predictors *x;
    wf_keys *growing; /* The categories of x, if the table may add to them. */
    wf_table_numbers numbers;
    wf_buffer ids;          /* Each ends in NUL. */
    wf_error first_unknown; /* Of the cells whose category x lacks. They count as missing. */
} wf_regress_columns;

/* Reads the header, which may hold the name hint. With keeps_missing every row will be kept, even
 * one of totals. Close the columns even on failure. */
wf_status wf_regress_columns_open(wf_regress_columns *columns, const wf_host *host,
                                  const char *path, const char *hint, const wf_predictors *x,
                                  bool keeps_missing, wf_error *err);
void wf_regress_columns_close(wf_regress_columns *columns);

/* Chooses the next column. */
wf_status wf_regress_columns_add(wf_regress_columns *columns, const char *name, wf_error *err);

/* Chooses those of a known x, by their own names unless there is a list of others. */
wf_status wf_regress_columns_match(wf_regress_columns *columns, const char *list, wf_error *err);

/* Fills the numbers from the chosen columns, and warns of rows that lack a value. */
wf_status wf_regress_columns_read(wf_regress_columns *columns, const wf_host *host, wf_error *err);
