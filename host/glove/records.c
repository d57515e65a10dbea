/* Taking records from any source, into items or into files. */
#include "glove/records.h"

#include "core/error.h"

#include <math.h>
#include <stdlib.h>

/* Records may come in any order, so each word has an item that is being filled. */
typedef struct packer {
    const wf_host *host;
    wf_records *records;
    wf_glove_item *open;
} packer;

static wf_status close_item(packer *p, wf_glove_item *item, wf_error *err)
{
    WF_TRY(wf_store_append(&p->records->items, p->host, item, sizeof *item, err));
    *item = (wf_glove_item){0};
    return WF_OK;
}

static wf_status pack(void *user, wf_record *records, size_t n_records, wf_error *err)
{
    packer *p = user;
    for (const wf_record *record = records; record < records + n_records; record++) {
        wf_glove_item *item = &p->open[record->word];
        item->word = record->word;
        item->contexts[item->n_records] = record->context;
        item->log_counts[item->n_records] = (float)log(record->value);
        if (++item->n_records == WF_GLOVE_ITEM_RECORDS) WF_TRY(close_item(p, item, err));
    }
    p->records->count += n_records;
    return WF_OK;
}

static wf_status pack_all(packer *p, wf_record_source *produce, const void *source, wf_error *err)
{
    WF_TRY(produce(source, pack, p, err));
    for (uint32_t word = 0; word < p->records->words.count; word++)
        if (p->open[word].n_records) WF_TRY(close_item(p, &p->open[word], err));
    return WF_OK;
}

wf_status wf_records_collect(const wf_host *host, wf_keys *words, wf_record_source *produce,
                             const void *source, wf_records **out, wf_error *err)
{
    packer p = {host, calloc(1, sizeof *p.records), calloc(words->count, sizeof *p.open)};
    if (p.records) {
        p.records->words = *words;
        *words = (wf_keys){0};
    }
    const wf_status st =
        p.records && p.open ? pack_all(&p, produce, source, err) : wf_fail_memory(err);
    free(p.open);
    *out = st == WF_OK ? p.records : NULL;
    if (st != WF_OK) wf_records_free(p.records);
    return st;
}

void wf_records_free(wf_records *records)
{
    if (!records) return;
    wf_keys_free(&records->words);
    wf_store_free(&records->items);
    free(records);
}

uint32_t wf_records_vocabulary_size(const wf_records *records)
{
    return records->words.count;
}

uint64_t wf_records_count(const wf_records *records)
{
    return records->count;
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
    if (st == WF_OK) st = wf_output_publish(records.output, err);
    if (st == WF_OK && vocabulary) st = wf_output_publish(vocabulary, err);

    if (n_records) *n_records = records.count;
    wf_output_free(records.output);
    wf_output_free(vocabulary);
    return st;
}
