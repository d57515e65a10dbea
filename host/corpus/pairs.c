/* Hashes are cut into parts. A thread scans all the tokens for each part that it takes, and counts
 * only that part's pairs, so there is nothing to merge. More parts need less memory at once. */
#include "corpus/pairs.h"

#include "core/error.h"
#include "core/pages.h"
#include "core/random.h"

#include <stdlib.h>

#define BLOCK_TOKENS 4096
#define AHEAD 24 /* Pairs whose slots are fetched before they are needed. */
#define FIRST_SLOTS 4096
#define MAX_THREADS 16
#define BYTES_PER_TOKEN 24 /* Of tables as they grow, if every second pair is new. */

typedef struct slot {
    uint64_t hash;
    uint64_t count; /* 0 in a free slot. */
} slot;

typedef struct counter {
    const bool *is_connector;
    uint32_t min_count, part, n_parts;
    slot *slots;
    size_t n_slots, n_used;
    wf_buffer common;
} counter;

static slot *find_slot(const counter *c, uint64_t hash)
{
    size_t at = hash & (c->n_slots - 1);
    while (c->slots[at].count && c->slots[at].hash != hash)
        at = (at + 1) & (c->n_slots - 1);
    return &c->slots[at];
}

static wf_status grow(counter *c, wf_error *err)
{
    const counter old = *c;
    c->n_slots = WF_MAX(2 * old.n_slots, FIRST_SLOTS);
    c->slots = wf_pages_alloc(c->n_slots * sizeof *c->slots);
    if (c->slots) memset(c->slots, 0, c->n_slots * sizeof *c->slots);
    for (size_t i = 0; c->slots && i < old.n_slots; i++)
        if (old.slots[i].count) *find_slot(c, old.slots[i].hash) = old.slots[i];
    free(old.slots);
    return c->slots ? WF_OK : wf_fail_memory(err);
}

static bool is_own(const counter *c, uint64_t hash)
{
    return wf_below((uint32_t)(hash >> 32), c->n_parts) == c->part;
}

/* A pair in a block of tokens. */
typedef struct sighting {
    uint64_t hash;
    uint32_t first, last;
} sighting;

/* The pair that is open, as in wf_pair_step. */
typedef struct opening {
    uint64_t hash;
    uint32_t n_words;
} opening;

/* Lists this part's pairs that end from a token on. Connectors and owners are hard to guess, so it
 * takes no branch on either. */
static size_t list_pairs(const counter *c, const uint32_t *tokens, uint32_t first, uint32_t end,
                         opening *open, sighting *list)
{
    uint64_t hash = open->hash;
    uint32_t n_words = open->n_words;
    size_t n = 0;
    for (uint32_t i = first; i < end; i++) {
        const uint32_t word = tokens[i] & WF_TOKEN_WORD;
        const bool is_end = !c->is_connector[word];
        const bool is_open = (word == tokens[i]) & (n_words - 1 < WF_MAX_PAIR_WORDS - 1);
        const uint64_t longer = wf_pair_hash(hash, word), alone = wf_pair_hash(WF_EMPTY_PAIR, word);
        list[n] = (sighting){longer, i - n_words, i};
        n += is_end & is_open & is_own(c, longer);
        hash = longer ^ ((longer ^ alone) & -(uint64_t)is_end);
        n_words = is_end + ((n_words + 1) & -(uint32_t)(is_open & !is_end));
    }
    *open = (opening){hash, n_words};
    return n;
}

static wf_status count_pairs(counter *c, const uint32_t *tokens, const sighting *list, size_t n,
                             wf_error *err)
{
    while (3 * c->n_slots < 4 * (c->n_used + n + 1))
        WF_TRY(grow(c, err));
    for (size_t i = 0; i < WF_MIN(n, AHEAD); i++)
        __builtin_prefetch(&c->slots[list[i].hash & (c->n_slots - 1)]);
    for (size_t i = 0; i < n; i++) {
        __builtin_prefetch(&c->slots[list[WF_MIN(i + AHEAD, n - 1)].hash & (c->n_slots - 1)]);
        slot *s = find_slot(c, list[i].hash);
        c->n_used += s->count == 0;
        *s = (slot){list[i].hash, s->count + 1};
        if (s->count != c->min_count) continue;
        wf_counted_pair common = {0};
        for (uint32_t at = list[i].first; at <= list[i].last; at++)
            wf_pair_add(&common.pair, tokens[at] & WF_TOKEN_WORD);
        WF_TRY(wf_buffer_append(&c->common, &common, sizeof common, err));
    }
    return WF_OK;
}

static wf_status count_part(counter *c, const wf_corpus *corpus, wf_error *err)
{
    uint32_t block[WF_MAX_PAIR_WORDS + BLOCK_TOKENS]; /* It starts with the open pair's words. */
    sighting list[BLOCK_TOKENS];
    opening open = {0};
    for (size_t first = 0, n_tokens = wf_n_tokens(corpus); first < n_tokens;
         first += BLOCK_TOKENS) {
        const uint32_t n_old = open.n_words,
                       n = n_old + (uint32_t)WF_MIN(n_tokens - first, BLOCK_TOKENS);
        WF_TRY(wf_store_read(&corpus->tokens, (first - n_old) * sizeof *block, block,
                             n * sizeof *block, err));
        WF_TRY(count_pairs(c, block, list, list_pairs(c, block, n_old, n, &open, list), err));
    }
    wf_counted_pair *common = WF_ITEMS(wf_counted_pair, c->common);
    for (size_t i = 0; i < WF_N_ITEMS(wf_counted_pair, c->common); i++)
        common[i].count = find_slot(c, common[i].pair.hash)->count;
    return WF_OK;
}

wf_status wf_count_pairs(const wf_host *host, const wf_corpus *corpus, const bool *is_connector,
                         uint32_t min_count, wf_buffer *common, uint64_t *n_distinct, wf_error *err)
{
    const int n_threads = WF_MIN(host->n_threads, MAX_THREADS);
    const size_t n_turns = wf_div_up(BYTES_PER_TOKEN * wf_n_tokens(corpus) + 1,
                                     WF_MAX(host->memory_bytes / 2, 64 * WF_MIB));
    const uint32_t n_parts = (uint32_t)n_turns * (uint32_t)n_threads;
    wf_status st = WF_OK;
    *n_distinct = 0;
#pragma omp parallel for schedule(dynamic) num_threads(n_threads)
    for (uint32_t part = 0; part < n_parts; part++) {
        counter c = {is_connector, min_count, part, n_parts};
        wf_error own;
        own.status = count_part(&c, corpus, &own);
#pragma omp critical(wf_count_pairs)
        {
            *n_distinct += c.n_used;
            if (st == WF_OK) st = wf_pass_on(&own, err);
            if (st == WF_OK) st = wf_buffer_append(common, c.common.data, c.common.size, err);
        }
        free(c.slots);
        wf_buffer_free(&c.common);
    }
    return st;
}
