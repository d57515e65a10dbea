/* Choosing a corpus's vocabulary, once all its tokens are in. */
#include "corpus/corpus.h"

#include "backend/token.h"
#include "core/error.h"
#include "core/size.h"
#include "core/sort.h"
#include "corpus/earlier_run.h"
#include "corpus/phrases.h"
#include "corpus/tokenizer.h"
#include "team/team.h"

#include <inttypes.h>
#include <stdlib.h>

#define BLOCK_TOKENS 16384
#define MIN_TASK_WORDS 64

typedef struct candidate {
    uint64_t count;
    wf_span text;
    uint32_t first_id;
} candidate;

static int by_rank(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    if (a->count != b->count) return a->count > b->count ? -1 : 1;

    /* As Stanford's vocab_count breaks ties, so that ids agree: by signed bytes, with the NUL. */
    for (size_t i = 0; i <= WF_MIN(a->text.size, b->text.size); i++)
        if (a->text.data[i] != b->text.data[i])
            return (signed char)a->text.data[i] - (signed char)b->text.data[i];
    return a->text.size < b->text.size ? -1 : 1;
}

/* A radix sort orders the counts. Then all threads compare the words with equal counts. */
static wf_status sort_by_rank(wf_buffer *list, const wf_host *host, wf_error *err)
{
    const size_t n = WF_N_ITEMS(candidate, *list);
    const candidate *words = WF_ITEMS(candidate, *list);
    uint64_t *keys = malloc(2 * n * sizeof *keys);
    candidate *sorted = malloc(list->size);
    if (keys && sorted) {
        for (uint32_t i = 0; i < n; i++)
            keys[i] = wf_pair(~(uint32_t)WF_MIN(words[i].count, UINT32_MAX), i);
        wf_sort_keys(keys, keys + n, n, 4);
#pragma omp parallel num_threads(host->n_threads)
#pragma omp single
        for (size_t first = 0, end = 0; first < n; first = end) {
            for (; end < n && wf_high(keys[end]) == wf_high(keys[first]); end++)
                sorted[end] = words[wf_low(keys[end])];
#pragma omp task if (end - first > MIN_TASK_WORDS)
            qsort(sorted + first, end - first, sizeof *sorted, by_rank);
        }
        memcpy(list->data, sorted, list->size);
    }
    const wf_status st = keys && sorted ? WF_OK : wf_fail_memory(err);
    free(keys);
    free(sorted);
    return st;
}

/* Drops the tokens whose new id is WF_NO_KEY, and returns how many are left. A dropped token hands
 * its line flag to the next that is kept, or to *last_flag. */
static size_t renumber_block(uint32_t *block, size_t n, const uint32_t *new_ids,
                             uint32_t *last_flag)
{
    size_t n_kept = 0;
    uint32_t flag = 0;
    for (size_t i = 0; i < n; i++) {
        const uint32_t id = new_ids[block[i] & WF_TOKEN_WORD];
        flag |= block[i] & WF_TOKEN_STARTS_LINE;
        block[n_kept] = id | flag;
        n_kept += id != WF_NO_KEY;
        flag = id != WF_NO_KEY ? 0 : flag;
    }
    *last_flag = flag;
    return n_kept;
}

/* Blocks are written back in order, so none lands on a block that is still to be read. */
static wf_status renumber_tokens(wf_corpus *corpus, const wf_host *host, const uint32_t *new_ids,
                                 wf_error *err)
{
    wf_store *tokens = &corpus->tokens;
    const size_t n_tokens = wf_n_tokens(corpus);
    size_t written_bytes = 0;
    uint32_t flag = 0;
    wf_status st = WF_OK;
#pragma omp parallel for ordered schedule(static, 1) num_threads(host->n_threads)
    for (size_t first = 0; first < n_tokens; first += BLOCK_TOKENS) {
        uint32_t block[BLOCK_TOKENS], last_flag = 0;
        wf_error read_error;
        size_t n = WF_MIN(n_tokens - first, BLOCK_TOKENS);
        read_error.status =
            wf_store_read(tokens, first * sizeof *block, block, n * sizeof *block, &read_error);
        n = read_error.status == WF_OK ? renumber_block(block, n, new_ids, &last_flag) : 0;
#pragma omp ordered
        {
            if (n) block[0] |= flag;
            flag = n ? last_flag : flag | last_flag;
            if (st == WF_OK) st = wf_pass_on(&read_error, err);
            if (st == WF_OK)
                st = wf_store_write(tokens, written_bytes, block, n * sizeof *block, err);
            written_bytes += n * sizeof *block;
        }
    }
    wf_store_truncate(tokens, written_bytes);
    return st;
}

/* Adds an earlier run's words and counts. */
wf_status wf_corpus_add_words(wf_corpus *corpus, const wf_keys *words, const uint64_t *counts,
                              wf_error *err)
{
    const size_t n_own = corpus->words.count;
    uint64_t *all = realloc(corpus->counts, (n_own + words->count + 1) * sizeof *all);
    if (!all) return wf_fail_memory(err);
    corpus->counts = all;
    memset(all + n_own, 0, words->count * sizeof *all);
    for (uint32_t word = 0, id; word < words->count; word++) {
        WF_TRY(wf_keys_add(&corpus->words, wf_keys_get(words, word), &id, err));
        all[id] += counts[word];
    }
    return WF_OK;
}

/* Lists the words that are common enough or known from before. */
static wf_status list_candidates(const wf_corpus *corpus, const wf_keys *earlier,
                                 uint32_t min_count, const char *name, wf_buffer *list,
                                 wf_error *err)
{
    uint64_t highest = 0;
    for (uint32_t id = 0; id < corpus->words.count; id++) {
        const candidate word = {corpus->counts[id], wf_keys_get(&corpus->words, id), id};
        highest = WF_MAX(highest, word.count);
        if (word.count >= WF_MAX(min_count, 1) || wf_keys_find(earlier, word.text) != WF_NO_KEY)
            WF_TRY(wf_buffer_append(list, &word, sizeof word, err));
    }
    if (list->size == 0)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s: no word occurs %u times (the commonest occurs %" PRIu64
                       "); lower min-count",
                       name, min_count, highest);
    return WF_OK;
}

static wf_status rank_words(wf_corpus *corpus, const wf_host *host, const wf_keys *earlier,
                            const wf_corpus_options *opts, const char *name, wf_error *err)
{
    wf_keys first_words = corpus->words;
    wf_buffer list = {0};
    uint32_t *new_ids = malloc(first_words.count * sizeof *new_ids);
    if (!new_ids) return wf_fail_memory(err);
    memset(new_ids, 0xff, first_words.count * sizeof *new_ids);

    wf_status st = list_candidates(corpus, earlier, opts->min_count, name, &list, err);
    if (st == WF_OK) st = sort_by_rank(&list, host, err);
    const candidate *ranked = WF_ITEMS(candidate, list);
    const size_t n_kept =
        WF_MIN(WF_N_ITEMS(candidate, list), opts->max_vocab ? opts->max_vocab : SIZE_MAX);
    corpus->words = (wf_keys){0};
    for (size_t i = 0; st == WF_OK && i < n_kept; i++) {
        st = wf_keys_add(&corpus->words, ranked[i].text, &new_ids[ranked[i].first_id], err);
        corpus->counts[i] = ranked[i].count;
    }
    if (st == WF_OK) st = renumber_tokens(corpus, host, new_ids, err);

    wf_keys_free(&first_words);
    wf_buffer_free(&list);
    free(new_ids);
    return st;
}

static wf_status note_earlier_counts(wf_corpus *corpus, const wf_earlier_run *run, wf_error *err)
{
    corpus->earlier_counts = calloc(corpus->words.count, sizeof *corpus->earlier_counts);
    if (!corpus->earlier_counts) return wf_fail_memory(err);
    for (uint32_t word = 0; word < run->words.count; word++) {
        const uint32_t id = wf_keys_find(&corpus->words, wf_keys_get(&run->words, word));
        if (id != WF_NO_KEY) corpus->earlier_counts[id] = run->counts[word];
    }
    return WF_OK;
}

wf_status wf_corpus_rank_words(wf_corpus *corpus, const wf_host *host,
                               const wf_corpus_options *opts, const char *name, wf_error *err)
{
    if (corpus->words.count == 0) return wf_fail(err, WF_ERR_FORMAT, "%s: empty: no words", name);

    wf_warn_of_clauses(host, &corpus->words, name);
    wf_earlier_run run = {0};
    const bool goes_on = wf_is_earlier_run(opts->init_path);
    wf_status st = goes_on ? wf_earlier_run_load(opts->init_path, &run, err) : WF_OK;
    if (st == WF_OK) st = wf_join_phrases(host, opts, &run.words, corpus, err);
    if (st == WF_OK && goes_on) st = wf_corpus_add_words(corpus, &run.words, run.counts, err);
    if (st == WF_OK) st = rank_words(corpus, host, &run.words, opts, name, err);
    if (st == WF_OK && goes_on) st = note_earlier_counts(corpus, &run, err);
    double n_all = (double)wf_n_tokens(corpus);
    if (st == WF_OK) st = wf_team_sum(corpus->team, &n_all, 1, WF_DOUBLES, err);
    corpus->n_others = (uint64_t)n_all - wf_n_tokens(corpus);
    if (st == WF_OK && n_all == 0)
        st = wf_fail(err, WF_ERR_FORMAT, "%s: its words are all new, and too rare to keep", name);
    wf_earlier_run_free(&run);
    return st;
}

uint32_t wf_corpus_vocabulary_size(const wf_corpus *corpus)
{
    return corpus->words.count;
}

uint64_t wf_corpus_length(const wf_corpus *corpus)
{
    return wf_n_tokens(corpus) + corpus->n_others;
}

void wf_corpus_free(wf_corpus *corpus)
{
    if (!corpus) return;
    wf_keys_free(&corpus->words);
    wf_store_free(&corpus->tokens);
    free(corpus->counts);
    free(corpus->earlier_counts);
    free(corpus);
}
