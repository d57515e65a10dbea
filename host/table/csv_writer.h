/* Writing CSV safely. The first failure is kept, and reported on closing. */
#pragma once

#include "core/buffer.h"
#include "io/output.h"

typedef struct wf_csv {
    wf_output *output;
    wf_buffer row;
    wf_error failure;
} wf_csv;

void wf_csv_open(wf_csv *csv, const char *path);
wf_status wf_csv_close(wf_csv *csv, wf_error *err);

/* Text that a spreadsheet would take for a formula gets an apostrophe before it. */
void wf_csv_text(wf_csv *csv, wf_span text);
void wf_csv_word(wf_csv *csv, const char *word); /* One of ours, which needs no quotes. */
void wf_csv_number(wf_csv *csv, double value);   /* As in JSON; NaN is an empty cell. */
void wf_csv_end_row(wf_csv *csv);
