/* Where records come from, and the files that they can go to. */
#include "glove/records.h"

#include "core/error.h"
#include "corpus/corpus.h"
#include "glove/cooccur.h"
#include "train/context.h"

#include <math.h>
#include <stdlib.h>

#define NO_PAIRS "nothing to count: no line keeps two words together"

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

/* Counts the corpus if there is one, and otherwise reads the two files. */
typedef struct source {
    const wf_corpus *corpus;
    const wf_cooccur_options *opts;
    const char *records_path, *vocabulary_path;
} source;

static wf_status fill_records(packer *p, source from, wf_error *err)
{
    wf_keys *words = &p->records->words;
    WF_TRY(from.corpus ? wf_keys_copy(words, &from.corpus->words, err)
                       : wf_read_vocabulary(p->host, from.vocabulary_path, words, err));
    p->open = calloc(words->count, sizeof *p->open);
    if (!p->open) return wf_fail_memory(err);
    WF_TRY(from.corpus ? wf_count_cooccurrences(p->host, from.corpus, from.opts, pack, p, err)
                       : wf_read_records(p->host, from.records_path, words->count, pack, p, err));
    for (uint32_t word = 0; word < words->count; word++)
        if (p->open[word].n_records) WF_TRY(close_item(p, &p->open[word], err));
    return p->records->count ? WF_OK : wf_fail(err, WF_ERR_FORMAT, NO_PAIRS);
}

static wf_status make_records(wf_context *ctx, source from, wf_records **out, wf_error *err)
{
    packer p = {.host = &ctx->host, .records = calloc(1, sizeof *p.records)};
    wf_range_push(from.corpus ? "count records" : "read records");
    const wf_status st = p.records ? fill_records(&p, from, err) : wf_fail_memory(err);
    wf_range_pop();
    free(p.open);
    *out = st == WF_OK ? p.records : NULL;
    if (st != WF_OK) wf_records_free(p.records);
    return st;
}

wf_status wf_records_from_corpus(wf_context *ctx, const wf_corpus *corpus,
                                 const wf_cooccur_options *opts, wf_records **out, wf_error *err)
{
    return make_records(ctx, (source){.corpus = corpus, .opts = opts}, out, err);
}

wf_status wf_records_load(wf_context *ctx, const char *records_path, const char *vocabulary_path,
                          wf_records **out, wf_error *err)
{
    return make_records(ctx, (source){NULL, NULL, records_path, vocabulary_path}, out, err);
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

wf_status wf_cooccur_save(wf_context *ctx, const wf_corpus *corpus, const wf_cooccur_options *opts,
                          const char *records_path, const char *vocabulary_path,
                          uint64_t *n_records, wf_error *err)
{
    writer records = {0};
    wf_output *vocabulary = NULL;
    wf_range_push("count records");
    wf_status st = wf_output_open(vocabulary_path, &vocabulary, err);
    if (st == WF_OK) st = wf_write_vocabulary(vocabulary, &corpus->words, corpus->counts, err);
    if (st == WF_OK) st = wf_output_finish(vocabulary, err);
    if (st == WF_OK) st = wf_output_open(records_path, &records.output, err);
    if (st == WF_OK)
        st = wf_count_cooccurrences(&ctx->host, corpus, opts, write_and_count, &records, err);
    if (st == WF_OK && records.count == 0) st = wf_fail(err, WF_ERR_FORMAT, NO_PAIRS);
    if (st == WF_OK) st = wf_output_finish(records.output, err);
    if (st == WF_OK) st = wf_output_publish(records.output, err);
    if (st == WF_OK) st = wf_output_publish(vocabulary, err);
    wf_range_pop();

    if (n_records) *n_records = records.count;
    wf_output_free(records.output);
    wf_output_free(vocabulary);
    return st;
}
