/* Taking records from any source, into items or into files. */
#include "glove/records.h"

#include "core/error.h"
#include "glove/pack.h"

#include <stdlib.h>
#include <string.h>

#define RECORDS_PER_THREAD 16384 /* Gathered before they are packed. */

/* Holds records that come a few at a time. */
typedef struct gatherer {
    wf_packer *packer;
    wf_record *records;
    wf_record_run *runs;
    size_t n_records, capacity;
} gatherer;

static wf_status flush(gatherer *g, wf_error *err)
{
    size_t n_runs = 0;
    for (wf_record *next = g->records, *end = next + g->n_records; next < end;) {
        wf_record *first = next++;
        while (next < end && next->word == first->word)
            next++;
        g->runs[n_runs++] = (wf_record_run){first, first->word, (uint32_t)(next - first)};
    }
    g->n_records = 0;
    return wf_pack_runs(g->packer, g->runs, n_runs, err);
}

static wf_status gather(void *user, wf_record *records, size_t n_records, wf_error *err)
{
    gatherer *g = user;
    for (size_t first = 0, n; first < n_records; first += n) {
        if (g->n_records == g->capacity) WF_TRY(flush(g, err));
        n = WF_MIN(n_records - first, g->capacity - g->n_records);
        memcpy(g->records + g->n_records, records + first, n * sizeof *records);
        g->n_records += n;
    }
    return WF_OK;
}

static wf_status gather_all(wf_packer *packer, wf_record_source *produce, const void *source,
                            wf_error *err)
{
    const wf_host *host = packer->host;
    const size_t affordable = WF_MAX(host->memory_bytes / 16 / (3 * sizeof(wf_record)), 1024);
    const size_t capacity = WF_MIN(RECORDS_PER_THREAD * (size_t)host->n_threads, affordable);
    gatherer g = {packer, malloc(capacity * sizeof *g.records), malloc(capacity * sizeof *g.runs),
                  .capacity = capacity};
    wf_status st = g.records && g.runs ? produce(source, gather, &g, err) : wf_fail_memory(err);
    if (st == WF_OK) st = flush(&g, err);
    free(g.records);
    free(g.runs);
    return st;
}

wf_status wf_records_collect(const wf_host *host, wf_keys *words, wf_record_source *produce,
                             const void *source, wf_records **out, wf_error *err)
{
    wf_packer packer;
    *out = NULL;
    wf_status st = wf_packer_open(&packer, host, words, err);
    if (st == WF_OK)
        st = host->n_threads > 1 ? gather_all(&packer, produce, source, err)
                                 : produce(source, wf_pack_records, &packer, err);
    if (st == WF_OK) st = wf_packer_finish(&packer, out, err);
    wf_packer_free(&packer);
    return st;
}

typedef struct writer {
    wf_output *output;
    uint64_t count;
} writer;

static wf_status write_and_count(void *user, wf_record *records, size_t n_records, wf_error *err)
{
    writer *w = user;
    w->count += n_records;
    return wf_write_records(w->output, records, n_records, err);
}

wf_status wf_records_write(const wf_keys *words, const uint64_t *counts, wf_record_source *produce,
                           const void *source, const char *records_path,
                           const char *vocabulary_path, uint64_t *n_records, wf_error *err)
{
    writer records = {0};
    wf_output *vocabulary = NULL;
    wf_status st = vocabulary_path ? wf_output_open(vocabulary_path, &vocabulary, err) : WF_OK;
    if (vocabulary) st = wf_write_vocabulary(vocabulary, words, counts, err);
    if (st == WF_OK && vocabulary) st = wf_output_finish(vocabulary, err);
    if (st == WF_OK) st = wf_output_open(records_path, &records.output, err);
    if (st == WF_OK) st = produce(source, write_and_count, &records, err);
    if (st == WF_OK) st = wf_output_finish(records.output, err);
    if (st == WF_OK)
        st = vocabulary ? wf_output_publish_pair(vocabulary, records.output, err)
                        : wf_output_publish(records.output, err);

    if (n_records) *n_records = records.count;
    wf_output_free(records.output);
    wf_output_free(vocabulary);
    return st;
}
