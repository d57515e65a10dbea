/* The lengths of the runs say where every item goes, so one short pass over them settles the order.
 * A run is then a head, which goes into its word's open item, some whole items, and a tail, which
 * starts the next open one. */
#include "glove/pack.h"

#include "core/error.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#define ITEM WF_GLOVE_ITEM_RECORDS
#define MIN_PARALLEL_RECORDS 4096
#define TASKS_PER_THREAD 64
#define RUNS_AHEAD 16
#define FINISH_WORDS 16384 /* Whose open items are stored at a time. */

/* How things stand when a run begins. */
typedef struct place {
    uint32_t first_item; /* Among those that this call closes. */
    uint32_t n_open;
} place;

static uint32_t head_of(wf_record_run run, place at)
{
    return WF_MIN(run.count, (ITEM - at.n_open) % ITEM);
}

static inline void fill(wf_glove_item *item, uint32_t n_before, const wf_record *records,
                        uint32_t n)
{
    for (uint32_t i = 0; i < n; i++) {
        item->contexts[n_before + i] = records[i].context;
        item->log_counts[n_before + i] = (float)log(records[i].value);
    }
}

/* An open item has only its records. Its other places hold those of the item before it. */
static void close_item(const wf_glove_item *open, uint32_t word, uint32_t n, wf_glove_item *item)
{
    *item = (wf_glove_item){word, n};
    memcpy(item->contexts, open->contexts, n * sizeof *item->contexts);
    memcpy(item->log_counts, open->log_counts, n * sizeof *item->log_counts);
}

/* One thread sees to each word's open item, so that its runs reach it in order. Fibonacci hashing
 * deals the words out without a division. */
static uint32_t owner_of(uint32_t word, uint32_t n_threads)
{
    return (uint32_t)((uint64_t)(word * 0x9e3779b9u) * n_threads >> 32);
}

static void pack_ends(wf_glove_item *open_items, const wf_record_run *runs, const place *places,
                      size_t n_runs, wf_glove_item *items)
{
    const uint32_t n_threads = (uint32_t)omp_get_num_threads();
    const uint32_t thread = (uint32_t)omp_get_thread_num();
    for (size_t i = 0; i < n_runs; i++) {
        const size_t soon = WF_MIN(i + RUNS_AHEAD, n_runs - 1);
        if (owner_of(runs[soon].word, n_threads) == thread) {
            __builtin_prefetch(&open_items[runs[soon].word].contexts[places[soon].n_open]);
            __builtin_prefetch(&open_items[runs[soon].word].log_counts[places[soon].n_open]);
        }
        const wf_record_run run = runs[i];
        if (owner_of(run.word, n_threads) != thread) continue;
        const place at = places[i];
        wf_glove_item *open = &open_items[run.word];
        const uint32_t n_head = head_of(run, at), n_tail = (run.count - n_head) % ITEM;
        fill(open, at.n_open, run.records, n_head);
        if (at.n_open + n_head == ITEM) close_item(open, run.word, ITEM, &items[at.first_item]);
        fill(open, 0, run.records + run.count - n_tail, n_tail);
    }
}

static void pack_middle(wf_record_run run, place at, wf_glove_item *items)
{
    wf_glove_item *item = items + at.first_item + (at.n_open > 0);
    for (uint32_t first = head_of(run, at); run.count - first >= ITEM; first += ITEM) {
        item->word = run.word;
        item->n_records = ITEM;
        fill(item++, 0, run.records + first, ITEM);
    }
}

wf_status wf_pack_runs(void *user, const wf_record_run *runs, size_t n_runs, wf_error *err)
{
    wf_packer *p = user;
    WF_TRY(wf_buffer_reserve(&p->places, n_runs * sizeof(place), err));
    place *places = WF_ITEMS(place, p->places);
    size_t n_items = 0, n_records = 0;
    for (size_t i = 0; i < n_runs; i++) {
        uint8_t *n_open = &p->n_open[runs[i].word];
        const uint32_t total = *n_open + runs[i].count;
        places[i] = (place){(uint32_t)n_items, *n_open};
        *n_open = total % ITEM;
        n_items += total / ITEM;
        n_records += runs[i].count;
    }

    void *items;
    const size_t n_bytes = n_items * sizeof(wf_glove_item);
    WF_TRY(wf_store_make_room(&p->records->items, p->host, n_bytes, &items, err));
#pragma omp parallel num_threads(p->host->n_threads) if (n_records >= MIN_PARALLEL_RECORDS)
    {
        pack_ends(p->open, runs, places, n_runs, items);
#pragma omp for schedule(dynamic, 1 + n_runs / TASKS_PER_THREAD / (size_t)p->host->n_threads) nowait
        for (size_t i = 0; i < n_runs; i++)
            pack_middle(runs[i], places[i], items);
    }
    p->records->count += n_records;
    return wf_store_commit(&p->records->items, n_bytes, err);
}

wf_status wf_pack_records(void *user, wf_record *records, size_t n_records, wf_error *err)
{
    const wf_packer *p = user;
    for (const wf_record *record = records; record < records + n_records; record++) {
        wf_glove_item *open = &p->open[record->word];
        const uint32_t n_before = p->n_open[record->word];
        fill(open, n_before, record, 1);
        p->n_open[record->word] = (n_before + 1) % ITEM;
        if (n_before + 1 < ITEM) continue;
        open->word = record->word;
        open->n_records = ITEM;
        WF_TRY(wf_store_append(&p->records->items, p->host, open, sizeof *open, err));
    }
    p->records->count += n_records;
    return WF_OK;
}

wf_status wf_packer_open(wf_packer *packer, const wf_host *host, wf_keys *words, wf_error *err)
{
    *packer = (wf_packer){.host = host,
                          .records = calloc(1, sizeof *packer->records),
                          .open = calloc(words->count, sizeof *packer->open),
                          .n_open = calloc(words->count, sizeof *packer->n_open)};
    if (!packer->records || !packer->open || !packer->n_open) return wf_fail_memory(err);
    packer->records->words = *words;
    *words = (wf_keys){0};
    return WF_OK;
}

static wf_status store_open_items(wf_packer *p, uint32_t first, uint32_t end, wf_error *err)
{
    size_t n_bytes = 0;
    for (uint32_t word = first; word < end; word++)
        n_bytes += p->n_open[word] ? sizeof(wf_glove_item) : 0;
    void *room;
    WF_TRY(wf_store_make_room(&p->records->items, p->host, n_bytes, &room, err));
    wf_glove_item *item = room;
    for (uint32_t word = first; word < end; word++)
        if (p->n_open[word]) close_item(&p->open[word], word, p->n_open[word], item++);
    return wf_store_commit(&p->records->items, n_bytes, err);
}

wf_status wf_packer_finish(wf_packer *packer, wf_records **out, wf_error *err)
{
    const uint32_t n_words = packer->records->words.count;
    for (uint32_t first = 0; first < n_words; first += FINISH_WORDS)
        WF_TRY(store_open_items(packer, first, WF_MIN(first + FINISH_WORDS, n_words), err));
    wf_store_trim(&packer->records->items);
    *out = packer->records;
    packer->records = NULL;
    return WF_OK;
}

void wf_packer_free(wf_packer *packer)
{
    wf_records_free(packer->records);
    wf_buffer_free(&packer->places);
    free(packer->open);
    free(packer->n_open);
}
