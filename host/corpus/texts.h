/* The documents of a file, parsed one at a time on one thread. */
#pragma once

#include "corpus/document_file.h"

typedef struct wf_texts {
    wf_document_file file;
    wf_columns columns;
    wf_buffer record;
    uint64_t members; /* Of all the JSON objects so far. */

    wf_document document; /* The one at hand, */
    uint64_t line;        /* which starts here; 0 at the end. */
} wf_texts;

/* Takes over an input that is switched to text. Close *texts even on failure. */
wf_status wf_texts_open(wf_texts *texts, wf_input *in, wf_columns columns, wf_document_hints hints,
                        wf_error *err);
wf_status wf_texts_next(wf_texts *texts, wf_error *err);
void wf_texts_close(wf_texts *texts);

/* Calls visit for each document of some files and folders, and tells the user of their progress. */
typedef wf_status wf_text_fn(void *user, wf_texts *texts, wf_error *err);
wf_status wf_visit_texts(const wf_host *host, const char *const *paths, size_t n_paths,
                         wf_columns columns, bool names_columns, wf_text_fn *visit, void *user,
                         wf_error *err);
