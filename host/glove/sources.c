/* The records of a text: counted from its corpus, or read from files. */
#include "core/error.h"
#include "corpus/share.h"
#include "glove/cooccur.h"
#include "glove/pack.h"
#include "train/context.h"

/* Ends a call that made records. */
static wf_status agree(wf_team *team, wf_status st, wf_records **records, wf_error *err)
{
    double n_all = st == WF_OK ? (double)(*records)->count : 0;
    if (st == WF_OK) st = wf_team_sum(team, &n_all, 1, WF_DOUBLES, err);
    st = wf_team_agree(team, st, err);
    if (st == WF_OK && *records) {
        (*records)->team = team;
        (*records)->n_others = (uint64_t)n_all - (*records)->count;
        return WF_OK;
    }
    wf_records_free(*records);
    *records = NULL;
    return st;
}

/* A word's row needs all the text, so the ranks first hand round their tokens. */
wf_status wf_records_from_corpus(wf_context *ctx, const wf_corpus *corpus,
                                 const wf_cooccur_options *opts, wf_records **out, wf_error *err)
{
    wf_keys words = {0};
    wf_packer packer = {0};
    wf_corpus whole = {corpus->words, corpus->counts, .team = corpus->team};
    *out = NULL;
    wf_status st = wf_keys_copy(&words, &corpus->words, err);
    if (st == WF_OK && corpus->team) st = wf_gather_tokens(&ctx->host, corpus, &whole.tokens, err);
    if (st == WF_OK) st = wf_packer_open(&packer, &ctx->host, &words, err);
    if (st == WF_OK)
        st = wf_count_cooccurrences(ctx, corpus->team ? &whole : corpus, opts, wf_pack_runs,
                                    &packer, err);
    if (st == WF_OK) st = wf_packer_finish(&packer, out, err);
    wf_packer_free(&packer);
    wf_store_free(&whole.tokens);
    wf_keys_free(&words);
    return agree(corpus->team, st, out, err);
}

typedef struct counted {
    wf_context *ctx;
    const wf_corpus *corpus;
    const wf_cooccur_options *opts;
} counted;

typedef struct relay {
    wf_record_sink *sink;
    void *user;
    wf_place place;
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
    if (corpus->team)
        return wf_fail(err, WF_ERR_ARGUMENT, "records are saved by one process, not by a team");
    return wf_records_write(&corpus->words, corpus->counts, count, &(counted){ctx, corpus, opts},
                            records_path, vocabulary_path, n_records, err);
}

typedef struct stored {
    const wf_context *ctx;
    const char *path;
    uint32_t n_words;
} stored;

static wf_status pass_own(void *user, wf_record *records, size_t n_records, wf_error *err)
{
    const relay *to = user;
    size_t n_own = 0;
    for (size_t i = 0; i < n_records; i++)
        if (wf_is_dealt_to(to->place, records[i].word)) records[n_own++] = records[i];
    return to->sink(to->user, records, n_own, err);
}

static wf_status read_file(const void *source, wf_record_sink *sink, void *user, wf_error *err)
{
    const stored *from = source;
    wf_team *team = from->ctx->team;
    return wf_read_records(&from->ctx->host, from->path, from->n_words, team ? pass_own : sink,
                           team ? &(relay){sink, user, wf_team_place(team)} : user, err);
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
                                &(stored){ctx, records_path, words.count}, out, err);
    wf_range_pop();
    wf_keys_free(&words);
    return agree(ctx->team, st, out, err);
}
