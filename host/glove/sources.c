/* The records of a text: counted from its corpus, or read from files. */
#include "core/error.h"
#include "corpus/corpus.h"
#include "glove/cooccur.h"
#include "glove/pack.h"
#include "train/context.h"

wf_status wf_records_from_corpus(wf_context *ctx, const wf_corpus *corpus,
                                 const wf_cooccur_options *opts, wf_records **out, wf_error *err)
{
    wf_keys words = {0};
    wf_packer packer = {0};
    *out = NULL;
    wf_status st = wf_keys_copy(&words, &corpus->words, err);
    if (st == WF_OK) st = wf_packer_open(&packer, &ctx->host, &words, err);
    if (st == WF_OK) st = wf_count_cooccurrences(ctx, corpus, opts, wf_pack_runs, &packer, err);
    if (st == WF_OK) st = wf_packer_finish(&packer, out, err);
    wf_packer_free(&packer);
    wf_keys_free(&words);
    return st;
}

typedef struct counted {
    wf_context *ctx;
    const wf_corpus *corpus;
    const wf_cooccur_options *opts;
} counted;

typedef struct relay {
    wf_record_sink *sink;
    void *user;
} relay;

/* Runs that are adjacent in memory go as one, which makes for fewer writes. */
static wf_status pass_runs(void *user, const wf_record_run *runs, size_t n_runs, wf_error *err)
{
    const relay *to = user;
    for (size_t i = 0; i < n_runs;) {
        wf_record *first = runs[i].records, *end = first;
        for (; i < n_runs && runs[i].records == end; i++)
            end += runs[i].count;
        WF_TRY(to->sink(to->user, first, (size_t)(end - first), err));
    }
    return WF_OK;
}

static wf_status count(const void *source, wf_record_sink *sink, void *user, wf_error *err)
{
    const counted *from = source;
    return wf_count_cooccurrences(from->ctx, from->corpus, from->opts, pass_runs,
                                  &(relay){sink, user}, err);
}

wf_status wf_cooccur_save(wf_context *ctx, const wf_corpus *corpus, const wf_cooccur_options *opts,
                          const char *records_path, const char *vocabulary_path,
                          uint64_t *n_records, wf_error *err)
{
    return wf_records_write(&corpus->words, corpus->counts, count, &(counted){ctx, corpus, opts},
                            records_path, vocabulary_path, n_records, err);
}

typedef struct stored {
    const wf_host *host;
    const char *path;
    uint32_t n_words;
} stored;

static wf_status read_file(const void *source, wf_record_sink *sink, void *user, wf_error *err)
{
    const stored *from = source;
    return wf_read_records(from->host, from->path, from->n_words, sink, user, err);
}

wf_status wf_records_load(wf_context *ctx, const char *records_path, const char *vocabulary_path,
                          wf_records **out, wf_error *err)
{
    wf_keys words = {0};
    *out = NULL;
    wf_range_push("read records");
    wf_status st = wf_read_vocabulary(&ctx->host, vocabulary_path, &words, err);
    if (st == WF_OK)
        st = wf_records_collect(&ctx->host, &words, read_file,
                                &(stored){&ctx->host, records_path, words.count}, out, err);
    wf_range_pop();
    wf_keys_free(&words);
    return st;
}
