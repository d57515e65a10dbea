/* A file of documents: which format it has, and where each record starts and ends. */
#pragma once

#include "core/host.h"
#include "corpus/document_table.h"

/* What the caller knows, for a file whose start could be several formats. */
typedef struct wf_document_hints {
    wf_dialect dialect;
    bool names_columns; /* The user did, so it is a table or JSON Lines. */
    bool expects_text;  /* Lines without labels are text, unless they are clearly LIBSVM. */
    bool is_live;       /* As for wf_input_open_live. */
} wf_document_hints;

typedef struct wf_document_file {
    wf_input *in;
    wf_parser *parse;
    wf_document_table table;
    bool has_header; /* That of Extreme Classification, whose features count from 0. */
    uint64_t n_claimed;
    uint64_t n_records;
} wf_document_file;

/* Free *file even on failure. */
wf_status wf_document_file_open(const char *path, const wf_columns *columns,
                                wf_document_hints hints, wf_document_file *file, wf_error *err);

/* The same, taking over an input that is switched to text. */
wf_status wf_document_file_adopt(wf_input *in, const wf_columns *columns, wf_document_hints hints,
                                 wf_document_file *file, wf_error *err);
void wf_document_file_free(wf_document_file *file);

/* Appends the next record and a LF. *line is 0 at the end. */
wf_status wf_document_file_next(wf_document_file *file, wf_buffer *records, uint64_t *line,
                                wf_error *err);

/* What the user should hear of a file that has been read. It outlives the file. */
typedef struct wf_document_remarks {
    const char *file;
    wf_dialect dialect; /* If it is a table. */
    uint64_t n_claimed, n_found;
    uint64_t totals_line, units_line; /* Or 0. */
} wf_document_remarks;

wf_document_remarks wf_document_file_remarks(const wf_document_file *file);
void wf_document_remarks_warn(const wf_document_remarks *remarks, const wf_host *host);
