/* Hashes are cut into parts. A thread scans all the tokens for each part that it takes, and counts
 * only that part's pairs, so there is nothing to merge. More parts need less memory at once. */
#include "corpus/pairs.h"

#include "core/error.h"
#include "core/pages.h"
#include "core/random.h"

#include <stdlib.h>

#define BLOCK_TOKENS 16384
#define AHEAD 24 /* Tokens whose slots are fetched before they are needed. */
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

static wf_status count_block(counter *c, wf_word_pair *pair, const uint32_t *tokens, size_t n,
                             wf_error *err)
{
    while (3 * c->n_slots < 4 * (c->n_used + n))
        WF_TRY(grow(c, err));
    wf_word_pair ahead = {0};
    for (size_t i = 0; i < n; i++) {
        if (i + AHEAD < n && wf_pair_step(&ahead, c->is_connector, tokens[i + AHEAD])) {
            __builtin_prefetch(
                &c->slots[is_own(c, ahead.hash) ? ahead.hash & (c->n_slots - 1) : 0]);
            wf_pair_restart(&ahead);
        }
        if (!wf_pair_step(pair, c->is_connector, tokens[i])) continue;
        if (is_own(c, pair->hash)) {
            slot *s = find_slot(c, pair->hash);
            c->n_used += s->count == 0;
            *s = (slot){pair->hash, s->count + 1};
            if (s->count == c->min_count)
                WF_TRY(wf_buffer_append(&c->common, &(wf_counted_pair){*pair},
                                        sizeof(wf_counted_pair), err));
        }
        wf_pair_restart(pair);
    }
    return WF_OK;
}

static wf_status count_part(counter *c, const wf_corpus *corpus, wf_error *err)
{
    uint32_t block[BLOCK_TOKENS];
    wf_word_pair pair = {0};
    for (size_t first = 0, n_tokens = wf_n_tokens(corpus); first < n_tokens;
         first += BLOCK_TOKENS) {
        const size_t n = WF_MIN(n_tokens - first, BLOCK_TOKENS);
        WF_TRY(
            wf_store_read(&corpus->tokens, first * sizeof *block, block, n * sizeof *block, err));
        WF_TRY(count_block(c, &pair, block, n, err));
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
