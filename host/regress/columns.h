/* Some columns of a table, read as numbers. */
#pragma once

#include "core/host.h"
#include "io/table.h"

typedef struct wf_columns {
    wf_input *in;
    wf_table *table;
    wf_buffer chosen; /* size_t: the caller appends up to WF_REGRESS_MAX_TERMS. */
} wf_columns;

/* Reads the header, which may hold the name hint. Close the columns even on failure. */
wf_status wf_columns_open(wf_columns *columns, const char *path, const char *hint, wf_error *err);
void wf_columns_close(wf_columns *columns);

/* Gets a row's values, with NaN for those that are missing. */
typedef wf_status wf_values_fn(void *user, const double *values, uint64_t line, wf_error *err);
wf_status wf_columns_read(wf_columns *columns, const wf_host *host, wf_values_fn *take, void *user,
                          wf_error *err);
