/* Turning some records into sparse rows. Chunks only read the vocabulary, so any number can be
 * parsed at once. */
#pragma once

#include "corpus/document.h"
#include "corpus/tokenizer.h"
#include "svm/ngrams.h"

#define WF_NEW_WORD 0x80000000u /* Marks a column as a place in the chunk's new_words. */
#define WF_SVM_MAX_WEIGHT                                                                          \
    1e9 /* Of a row or a label, so that no cost overflows. Less than its inverse counts as 0. */

/* What a call wants of its documents. */
typedef struct wf_svm_request {
    wf_documents documents;
    wf_columns columns; /* Without labels, they are not wanted. */
    const wf_svm_vocabulary *vocabulary;

    /* While a vocabulary is learnt, rows hold counts, and indices as they were given. Otherwise
     * they hold the model's columns and values, and lack what it does not know. */
    bool learns;

    bool refuses_index_0; /* The model counts from 1, so such a row must count otherwise. */
} wf_svm_request;

typedef struct wf_svm_record {
    size_t end; /* After its LF. */
    uint64_t line;
} wf_svm_record;

/* Where a row ends in each of its chunk's arrays, and its weight. */
typedef struct wf_svm_ends {
    size_t entries;
    size_t labels;
    size_t id;
    float weight;
} wf_svm_ends;

typedef struct wf_svm_chunk {
    /* From the reader. For documents in memory, parse is NULL and a line is a row from 1. */
    const char *file;
    wf_parser *parse;
    wf_svm_input input;
    wf_buffer text;
    wf_buffer records; /* wf_svm_record */

    wf_buffer ends;    /* wf_svm_ends: one of zeros, and then one for each row. */
    wf_buffer columns; /* uint32_t, distinct in a row. */
    wf_buffer values;  /* float */
    wf_buffer labels;  /* As in a wf_document. */
    wf_buffer ids;     /* Each ends in NUL. */
    wf_keys new_words;
    bool has_only_ones;
    wf_bad_bytes bad;
    uint64_t spaced_line;     /* The first with a space in a cell's label, or 0. */
    uint64_t unlabelled_line; /* The first of a file that has no label, or 0. */
    uint64_t members;         /* Of all its documents. */
    wf_error error;

    wf_document document; /* The rest is scratch. */
    wf_chunk words;
    wf_buffer places;
    wf_ngram_cutter ngrams;
} wf_svm_chunk;

/* A failure is left in chunk->error. Where labels are wanted, a blank document makes no row. Nor
 * does one of weight 0, in training. */
void wf_svm_parse_chunk(wf_svm_chunk *chunk, const wf_svm_request *request);
void wf_svm_chunk_free(wf_svm_chunk *chunk);

typedef struct wf_svm_row {
    uint32_t *columns;
    float *values;
    size_t n_entries;
    wf_span labels;
    wf_span id;
    float weight;
} wf_svm_row;

static inline size_t wf_svm_n_rows(const wf_svm_chunk *chunk)
{
    return WF_N_ITEMS(wf_svm_ends, chunk->ends) - 1;
}

static inline wf_svm_row wf_svm_row_at(const wf_svm_chunk *chunk, size_t row)
{
    const wf_svm_ends *from = WF_ITEMS(wf_svm_ends, chunk->ends) + row, *to = from + 1;
    return (wf_svm_row){WF_ITEMS(uint32_t, chunk->columns) + from->entries,
                        WF_ITEMS(float, chunk->values) + from->entries,
                        to->entries - from->entries,
                        {chunk->labels.data + from->labels, to->labels - from->labels},
                        {chunk->ids.data + from->id, to->id - from->id},
                        to->weight};
}
