/* Reading a file of questions about words, and finding those words among vectors, whatever their
 * case. */
#pragma once

#include "io/input.h"
#include "vectors/vectors.h"

#define WF_MAX_FIELDS 8

typedef struct wf_questions {
    wf_input *in;
    uint32_t n_rows; /* How many rows are known. */
    wf_keys folded;
    wf_buffer first_rows; /* uint32_t: for each folded key, the first row that has it. */
    uint32_t *standard;   /* For each row, the first row that differs from it at most in case. */
    wf_buffer scratch;

    /* The line at hand. Fields past the last that fits are counted, but not kept. */
    wf_span fields[WF_MAX_FIELDS];
    size_t n_fields;
} wf_questions;

/* Knows the first n_rows rows; 0 means all. Close it even on failure. */
wf_status wf_questions_open(wf_questions *q, const char *path, const wf_vectors *vectors,
                            uint32_t n_rows, wf_error *err);
void wf_questions_close(wf_questions *q);

/* Splits the next line that is not blank or a # comment; n_fields is 0 at the end. */
wf_status wf_questions_next(wf_questions *q, wf_error *err);

/* Finds the rows of the first n fields. *are_known says whether all have one. */
wf_status wf_questions_find(wf_questions *q, size_t n, uint32_t *rows, bool *are_known,
                            wf_error *err);

/* Fills err with why too few questions are known to give a score. */
void wf_questions_explain_too_few(const wf_questions *q, const wf_score *score, wf_error *err);
