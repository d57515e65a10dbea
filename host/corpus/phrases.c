#include "corpus/phrases.h"

#include "backend/device.h"
#include "core/bounds.h"
#include "core/error.h"
#include "corpus/pairs.h"
#include "io/cut.h"
#include "io/input.h"
#include "io/number.h"
#include "io/output.h"

#include <math.h>
#include <stdlib.h>

#define BLOCK_TOKENS 16384
#define ENGLISH "a,an,the,and,or,at,by,for,from,in,of,on,to,with,without"
#define USUAL_COUNT 5
#define USUAL_THRESHOLD 10
#define USUAL_NPMI 0.5

typedef struct joiner {
    const wf_corpus_options *opts;
    wf_corpus *corpus;
    uint32_t n_plain;   /* The words from before any phrase was added. */
    bool *is_connector; /* For each of those. */
    bool *may_start;

    wf_keys hashes;   /* Of each phrase's pair. */
    wf_buffer joined; /* uint32_t: each phrase's word. */
    wf_buffer text, listing;
} joiner;

static wf_span bytes_of(const uint64_t *hash)
{
    return (wf_span){(const char *)hash, sizeof *hash};
}

static wf_status spell(const joiner *j, const wf_word_pair *pair, char between, wf_buffer *to,
                       wf_error *err)
{
    for (uint32_t i = 0; i < pair->n_words; i++) {
        const wf_span word = wf_keys_get(&j->corpus->words, pair->words[i]);
        if (i) WF_TRY(wf_buffer_append(to, &between, 1, err));
        WF_TRY(wf_buffer_append(to, word.data, word.size, err));
    }
    return WF_OK;
}

/* Its line in the listing has the score, unless that is NaN. */
static wf_status add_phrase(joiner *j, const wf_word_pair *pair, double score, wf_error *err)
{
    uint32_t id;
    j->text.size = 0;
    WF_TRY(spell(j, pair, '_', &j->text, err));
    if (j->text.size > WF_MAX_TOKEN_BYTES) return WF_OK;
    WF_TRY(wf_keys_add(&j->hashes, bytes_of(&pair->hash), &id, err));
    if (id < WF_N_ITEMS(uint32_t, j->joined)) return WF_OK;
    WF_TRY(wf_keys_add(&j->corpus->words, WF_SPAN(j->text), &id, err));
    WF_TRY(wf_buffer_append(&j->joined, &id, sizeof id, err));
    j->may_start[pair->words[0]] = true;

    char rest[WF_FLOAT_TEXT_BYTES + 2] = "\t", *end = rest;
    if (!isnan(score)) end = wf_format_float(rest + 1, (float)score);
    *end++ = '\n';
    WF_TRY(spell(j, pair, ' ', &j->listing, err));
    return wf_buffer_append(&j->listing, rest, (size_t)(end - rest), err);
}

/* ---- Phrases that are known ------------------------------------------------------------------ */

/* One with a word that the corpus lacks cannot occur. Those between its ends are connectors. */
static wf_status add_spelt(joiner *j, wf_span text, char between, bool tells_connectors,
                           wf_error *err)
{
    wf_word_pair pair = {0};
    while (text.size) {
        const uint32_t word = wf_keys_find(&j->corpus->words, wf_cut(&text, between));
        if (word >= j->n_plain || pair.n_words == WF_MAX_PAIR_WORDS) return WF_OK;
        wf_pair_add(&pair, word);
    }
    for (uint32_t i = 1; tells_connectors && i + 1 < pair.n_words; i++)
        j->is_connector[pair.words[i]] = true;
    return pair.n_words > 1 ? add_phrase(j, &pair, NAN, err) : WF_OK;
}

static wf_status read_lines(joiner *j, wf_input *in, wf_error *err)
{
    WF_TRY(wf_input_as_text(in, err));
    for (wf_span line;;) {
        WF_TRY(wf_input_line(in, &line, err));
        if (!line.data) return WF_OK;
        wf_span phrase = wf_cut(&line, '\t');
        while (phrase.size && phrase.data[phrase.size - 1] == ' ')
            phrase.size--;
        const bool has_spaces = memchr(phrase.data, ' ', phrase.size);
        if (phrase.size && !has_spaces && !memchr(phrase.data, '_', phrase.size))
            return wf_fail_at(err, wf_input_name(in), wf_input_line_number(in),
                              "%s is no phrase; put a space between its words", wf_quoted(phrase));
        WF_TRY(add_spelt(j, phrase, has_spaces ? ' ' : '_', true, err));
    }
}

static wf_status read_phrases(joiner *j, wf_error *err)
{
    wf_input *in;
    WF_TRY(wf_input_open(j->opts->phrases_in_path, &in, err));
    const wf_status st = read_lines(j, in, err);
    wf_input_free(in);
    return st;
}

/* ---- Finding them ---------------------------------------------------------------------------- */

static void mark_connectors(joiner *j)
{
    wf_span list = wf_span_of(j->opts->connectors);
    if (wf_span_is(list, "english")) list = wf_span_of(ENGLISH);
    while (list.size) {
        wf_span item = wf_cut(&list, ',');
        for (wf_span word; (word = wf_next_field(&item)).size;)
            if (wf_keys_find(&j->corpus->words, word) != WF_NO_KEY)
                j->is_connector[wf_keys_find(&j->corpus->words, word)] = true;
    }
}

static uint32_t least_count(const joiner *j)
{
    return j->opts->phrase_count ? j->opts->phrase_count : USUAL_COUNT;
}

static double score_of(const joiner *j, const wf_counted_pair *p, double n_distinct)
{
    const uint64_t *counts = j->corpus->counts;
    const double a = (double)counts[p->pair.words[0]],
                 b = (double)counts[p->pair.words[p->pair.n_words - 1]], both = (double)p->count;
    const double n_tokens = (double)wf_n_tokens(j->corpus);
    return j->opts->phrase_score == WF_PHRASES_NPMI
               ? log(both * n_tokens / (a * b)) / -log(both / n_tokens)
               : (both - least_count(j)) / (a * b) * n_distinct;
}

static int by_score(const void *left, const void *right)
{
    const wf_counted_pair *a = left, *b = right;
    if (a->score != b->score) return a->score > b->score ? -1 : 1;
    return a->pair.hash < b->pair.hash ? -1 : 1;
}

static wf_status add_best(joiner *j, wf_buffer *list, uint64_t n_distinct, wf_error *err)
{
    const wf_corpus_options *opts = j->opts;
    const double threshold = !isnan(opts->phrase_threshold)          ? opts->phrase_threshold
                             : opts->phrase_score == WF_PHRASES_NPMI ? USUAL_NPMI
                                                                     : USUAL_THRESHOLD;
    for (uint32_t word = 0; word < j->n_plain; word++)
        n_distinct += !j->is_connector[word];
    wf_counted_pair *pairs = WF_ITEMS(wf_counted_pair, *list);
    size_t n = 0;
    for (size_t i = 0; i < WF_N_ITEMS(wf_counted_pair, *list); i++) {
        pairs[i].score = score_of(j, &pairs[i], (double)n_distinct);
        if (pairs[i].score > threshold) pairs[n++] = pairs[i];
    }
    if (n) qsort(pairs, n, sizeof *pairs, by_score);
    for (size_t i = 0; i < n; i++)
        WF_TRY(add_phrase(j, &pairs[i].pair, pairs[i].score, err));
    return WF_OK;
}

static wf_status find_phrases(joiner *j, const wf_host *host, wf_error *err)
{
    wf_buffer common = {0};
    uint64_t n_distinct;
    mark_connectors(j);
    wf_status st =
        wf_count_pairs(host, j->corpus, j->is_connector, least_count(j), &common, &n_distinct, err);
    if (st == WF_OK) st = add_best(j, &common, n_distinct, err);
    wf_buffer_free(&common);
    return st;
}

/* ---- Joining them ---------------------------------------------------------------------------- */

/* Greedily, from the left. The block starts with the tokens of the pair that was left open. Returns
 * how many it has now. */
static size_t join_block(const joiner *j, wf_word_pair *pair, uint32_t *block, size_t n)
{
    size_t n_kept = pair->n_words;
    for (size_t i = n_kept; i < n; i++) {
        if (!wf_pair_step(pair, j->is_connector, block[n_kept++] = block[i])) continue;
        const uint32_t phrase = j->may_start[pair->words[0]]
                                    ? wf_keys_find(&j->hashes, bytes_of(&pair->hash))
                                    : WF_NO_KEY;
        if (phrase == WF_NO_KEY) {
            wf_pair_restart(pair);
            continue;
        }
        n_kept -= pair->n_words - 1;
        block[n_kept - 1] &= WF_TOKEN_STARTS_LINE;
        block[n_kept - 1] |= WF_ITEMS(uint32_t, j->joined)[phrase];
        pair->n_words = 0;
    }
    return n_kept;
}

static wf_status join_tokens(const joiner *j, wf_error *err)
{
    wf_corpus *corpus = j->corpus;
    free(corpus->counts);
    if (!(corpus->counts = calloc(corpus->words.count, sizeof *corpus->counts)))
        return wf_fail_memory(err);
    uint32_t block[WF_MAX_PAIR_WORDS + BLOCK_TOKENS];
    const size_t size = sizeof *block, n_tokens = wf_n_tokens(corpus);
    size_t n_written = 0;
    wf_word_pair pair = {0};
    for (size_t first = 0; first < n_tokens; first += BLOCK_TOKENS) {
        const size_t n_new = WF_MIN(n_tokens - first, BLOCK_TOKENS);
        WF_TRY(
            wf_store_read(&corpus->tokens, first * size, block + pair.n_words, n_new * size, err));
        const size_t n = join_block(j, &pair, block, pair.n_words + n_new);
        const size_t n_done = first + n_new == n_tokens ? n : n - pair.n_words;
        for (size_t i = 0; i < n_done; i++)
            corpus->counts[block[i] & WF_TOKEN_WORD]++;
        WF_TRY(wf_store_write(&corpus->tokens, n_written * size, block, n_done * size, err));
        n_written += n_done;
        memmove(block, block + n_done, (n - n_done) * size);
    }
    wf_store_truncate(&corpus->tokens, n_written * size);
    return WF_OK;
}

static wf_status run(joiner *j, const wf_host *host, const wf_keys *earlier, wf_error *err)
{
    const wf_corpus_options *opts = j->opts;
    if (opts->phrases) WF_TRY(find_phrases(j, host, err));
    if (opts->phrases_in_path) WF_TRY(read_phrases(j, err));
    for (uint32_t word = 0; word < earlier->count; word++)
        WF_TRY(add_spelt(j, wf_keys_get(earlier, word), '_', false, err));
    wf_say(host, j->hashes.count ? WF_NOTE : WF_WARNING, "phrases: %u", j->hashes.count);
    if (opts->phrases_out_path)
        WF_TRY(wf_output_whole(opts->phrases_out_path, WF_SPAN(j->listing), err));
    return j->joined.data ? join_tokens(j, err) : WF_OK;
}

wf_status wf_join_phrases(const wf_host *host, const wf_corpus_options *opts,
                          const wf_keys *earlier, wf_corpus *corpus, wf_error *err)
{
    if (!opts->phrases && !opts->phrases_in_path) return WF_OK;
    const uint32_t n = corpus->words.count;
    joiner j = {opts, corpus, n, calloc(n, sizeof(bool)), calloc(n, sizeof(bool))};
    wf_range_push("phrases");
    const wf_status st =
        j.is_connector && j.may_start ? run(&j, host, earlier, err) : wf_fail_memory(err);
    wf_range_pop();
    free(j.is_connector);
    free(j.may_start);
    wf_keys_free(&j.hashes);
    WF_FREE_BUFFERS(&j.joined, &j.text, &j.listing);
    return st;
}
