/* A labelled document, and a parser for each format that holds one in a record.
 *
 * Parsers share nothing, so any number may run at once. Their errors name no file or line. */
#pragma once

#include "core/buffer.h"

typedef struct wf_document {
    wf_buffer text;    /* Its words; or else: */
    wf_buffer indices; /* uint32_t, rising. */
    wf_buffer values;  /* float; none is 0. */
    wf_buffer labels;  /* Each is UTF-8, holds no white space, and ends in NUL. */
    wf_buffer id;      /* UTF-8 without control characters. */
    uint32_t n_labels;
    uint64_t n_bad_bytes;
    uint64_t
        members; /* Of JSON: a bit for each name of text that it has, then from 32 of labels. */
    bool has_spaced_label; /* A cell's label held a space, which may have been meant to part it. */
    bool keeps_spaces;     /* In its labels, after all. Clearing leaves this. */
} wf_document;

/* Which parts of a table's row or a JSON object are wanted. labels and id may be NULL. */
typedef struct wf_columns {
    const char *text;
    const char *labels;
    const char *id;
    const char *label_separators;
    bool are_events; /* Its text may then be a number, and its labels keep their spaces. */
} wf_columns;

void wf_document_clear(wf_document *doc);
void wf_document_free(wf_document *doc);

wf_status wf_document_add_text(wf_document *doc, wf_span text, wf_error *err);
wf_status wf_document_add_label(wf_document *doc, wf_span name, wf_error *err);
wf_status wf_document_add_label_cell(wf_document *doc, wf_span cell, const char *separators,
                                     wf_error *err);
wf_status wf_document_set_id(wf_document *doc, wf_span id, wf_error *err);

/* Puts the features in order. Fails if an index occurs twice. */
wf_status wf_document_sort(wf_document *doc, wf_error *err);

/* Each adds to a cleared document. The record is followed by a LF. */
typedef wf_status wf_parser(wf_span record, const wf_columns *columns, wf_document *doc,
                            wf_error *err);

wf_parser wf_parse_libsvm, wf_parse_fasttext, wf_parse_json, wf_parse_table_record;

/* Fails if a column is not among the members of any object. With none at all, there was no JSON. */
wf_status wf_check_json_members(const wf_columns *columns, uint64_t members, const char *file,
                                wf_error *err);

#define WF_FASTTEXT_PREFIX "__label__"
