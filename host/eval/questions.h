/* Reading a file of questions about words, and finding those words among vectors, whatever their
 * case. */
#pragma once

#include "table/table.h"
#include "vectors/vectors.h"

typedef struct wf_questions {
    wf_input *in;
    wf_table *table;
    uint32_t n_rows; /* How many rows are known. */
    wf_keys folded;
    wf_buffer first_rows; /* uint32_t: for each folded key, the first row that has it. */
    uint32_t *standard;   /* For each row, the first row that differs from it at most in case. */
    wf_buffer scratch;

    wf_table_row row; /* The one at hand, without any column of row numbers. */
} wf_questions;

/* A question has at least so many cells. Knows the first n_rows rows, or with 0 all. Close it even
 * on failure. */
wf_status wf_questions_open(wf_questions *q, const wf_host *host, const char *path, size_t n_cells,
                            const wf_vectors *vectors, uint32_t n_rows, wf_error *err);
void wf_questions_close(wf_questions *q);

/* Reads the next row that is not a # comment. */
wf_status wf_questions_next(wf_questions *q, wf_error *err);

/* Finds the rows of the first n cells. *are_known says whether all have one. */
wf_status wf_questions_find(wf_questions *q, size_t n, uint32_t *rows, bool *are_known,
                            wf_error *err);

/* Fills err with why too few questions are known to give a score. */
void wf_questions_explain_too_few(const wf_questions *q, const wf_score *score, wf_error *err);
