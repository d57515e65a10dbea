/* Co-occurrence records as GloVe trains on them: packed into items, each of one word. */
#pragma once

#include "backend/glove.h"
#include "glove/record_file.h"
#include "io/store.h"

struct wf_records {
    wf_keys words;
    wf_store items; /* wf_glove_item; unused places are zero. */
    uint64_t count;

    /* If there is one, the items are those of the words that are dealt to this rank. */
    wf_team *team;
    uint64_t n_others; /* The records of the other ranks. */
};

static inline uint64_t wf_records_n_items(const wf_records *records)
{
    return records->items.size / sizeof(wf_glove_item);
}

static inline uint64_t wf_n_all_records(const wf_records *records)
{
    return records->count + records->n_others;
}

/* Consecutive records of one word. */
typedef struct wf_record_run {
    wf_record *records;
    uint32_t word;
    uint32_t count;
} wf_record_run;

/* Takes enough runs at a time to share among threads, and may overwrite their records. */
typedef wf_status wf_run_sink(void *user, const wf_record_run *runs, size_t n_runs, wf_error *err);

/* Gives all its records to a sink. */
typedef wf_status wf_record_source(const void *source, wf_record_sink *sink, void *user,
                                   wf_error *err);

/* Takes over the words, which the records' ids index. */
wf_status wf_records_collect(const wf_host *host, wf_keys *words, wf_record_source *produce,
                             const void *source, wf_records **out, wf_error *err);

/* Writes the records, and unless its path is NULL the vocabulary. n_records may be NULL. */
wf_status wf_records_write(const wf_keys *words, const uint64_t *counts, wf_record_source *produce,
                           const void *source, const char *records_path,
                           const char *vocabulary_path, uint64_t *n_records, wf_error *err);
