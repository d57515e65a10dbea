/* The records of a text: counted from its corpus, or read from files. */
#include "core/error.h"
#include "corpus/corpus.h"
#include "glove/cooccur.h"
#include "glove/records.h"
#include "train/context.h"

typedef struct counted {
    const wf_host *host;
    const wf_corpus *corpus;
    const wf_cooccur_options *opts;
} counted;

static wf_status count(const void *source, wf_record_sink *sink, void *user, wf_error *err)
{
    const counted *from = source;
    wf_range_push("count records");
    const wf_status st =
        wf_count_cooccurrences(from->host, from->corpus, from->opts, sink, user, err);
    wf_range_pop();
    return st;
}

wf_status wf_records_from_corpus(wf_context *ctx, const wf_corpus *corpus,
                                 const wf_cooccur_options *opts, wf_records **out, wf_error *err)
{
    wf_keys words = {0};
    *out = NULL;
    wf_status st = wf_keys_copy(&words, &corpus->words, err);
    if (st == WF_OK)
        st = wf_records_collect(&ctx->host, &words, count, &(counted){&ctx->host, corpus, opts},
                                out, err);
    wf_keys_free(&words);
    return st;
}

wf_status wf_cooccur_save(wf_context *ctx, const wf_corpus *corpus, const wf_cooccur_options *opts,
                          const char *records_path, const char *vocabulary_path,
                          uint64_t *n_records, wf_error *err)
{
    return wf_records_write(&corpus->words, corpus->counts, count,
                            &(counted){&ctx->host, corpus, opts}, records_path, vocabulary_path,
                            n_records, err);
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
