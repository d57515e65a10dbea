/* Documents in a table such as CSV. Its rows can only be found in order, so each is cut down to a
 * record of its wanted cells, which wf_parse_table_record takes from there. */
#pragma once

#include "corpus/document.h"
#include "io/input.h"

typedef struct wf_document_table {
    struct wf_table *table;
    wf_buffer columns[3]; /* size_t: those of the id, of the labels, and of the text. */
    bool has_indicators;  /* The columns of labels hold 0 or 1, and are named for their labels. */
    const char *file;
    uint64_t n_rows;
    uint64_t units_line; /* The first row's, if it has labels but no text; else 0. */
} wf_document_table;

/* Where labels are wanted, a row of totals is passed over. Free *out even on failure. */
wf_status wf_document_table_open(wf_input *in, const wf_columns *columns, wf_dialect dialect,
                                 wf_document_table *out, wf_error *err);
void wf_document_table_free(wf_document_table *table);

/* Appends the next record. *line is 0 at the end. */
wf_status wf_document_table_next(wf_document_table *table, wf_buffer *records, uint64_t *line,
                                 wf_error *err);
