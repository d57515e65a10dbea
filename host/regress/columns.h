/* A table, opened to read some of its columns as numbers. */
#pragma once

#include "table/table.h"

typedef struct wf_regress_columns {
    wf_input *in;
    wf_table *table;
    wf_buffer chosen; /* size_t */
    wf_table_numbers numbers;
} wf_regress_columns;

/* Reads the header, which may hold the name hint. With keeps_missing every row will be kept, even
 * one of totals. Close the columns even on failure. */
wf_status wf_regress_columns_open(wf_regress_columns *columns, const wf_host *host,
                                  const char *path, const char *hint, bool keeps_missing,
                                  wf_error *err);
void wf_regress_columns_close(wf_regress_columns *columns);

/* Fills the numbers from the chosen columns, and warns of rows that lack a value. */
wf_status wf_regress_columns_read(wf_regress_columns *columns, const wf_host *host, wf_error *err);
