#include "core/key_queue.h"

#include "core/bounds.h"
#include "core/error.h"

#include <stdlib.h>

#define PROBE_BYTES (WF_KEY_HEAD_BYTES + 1) /* A probe reads this many, however short its key. */
#define MIN_SHARED_KEYS 512                 /* Fewer do not repay waking the threads. */
#define AHEAD 8

typedef struct new_key {
    wf_probe probe; /* Its text may yet move, so key.data is NULL until the keys are numbered. */
    size_t offset;  /* In new_text. */
    size_t place;   /* In ids. */
    size_t queue;
    struct new_key **first; /* The cell that holds the first key equal to it. */
} new_key;

static wf_key_slot *home_of(const wf_keys *keys, const wf_probe *probe)
{
    return &keys->slots[probe->hash & (keys->n_slots - 1)];
}

/* A long key is found by way of its slot, its end and its text, each a miss of the cache. */
static void prefetch_long_keys(const wf_keys *keys, const wf_probe *probes, size_t n)
{
    uint32_t likely[WF_KEYS_AT_ONCE];
    size_t n_long = 0;
    for (size_t i = 0; i < n; i++) {
        if (probes[i].key.size <= WF_KEY_HEAD_BYTES) continue;
        likely[n_long] = home_of(keys, &probes[i])->id;
        __builtin_prefetch(WF_ITEMS(const size_t, keys->ends) + likely[n_long++]);
    }
    for (size_t i = 0; i < n_long; i++) {
        const wf_span own = wf_keys_get(keys, likely[i]);
        __builtin_prefetch(own.data);
        __builtin_prefetch(own.data + own.size);
    }
}

static wf_status keep_new(wf_key_queue *queue, wf_probe probe, size_t place, wf_error *err)
{
    const size_t offset = queue->new_text.size;
    WF_TRY(wf_buffer_append(&queue->new_text, probe.key.data, probe.key.size, err));
    probe.key.data = NULL;
    return wf_buffer_append(&queue->new_keys, &(new_key){probe, offset, place}, sizeof(new_key),
                            err);
}

static wf_status look_up_waiting(wf_key_queue *queue, const wf_keys *keys, wf_error *err)
{
    const size_t n = queue->n_waiting, first = WF_N_ITEMS(uint32_t, queue->ids);
    if (n == 0) return WF_OK;
    wf_probe probes[WF_KEYS_AT_ONCE];
    const char *text = queue->waiting.data;
    for (size_t i = 0; i < n; text += queue->sizes[i++])
        probes[i] = wf_probe_from((wf_span){text, queue->sizes[i]}, text);
    for (size_t i = 0; i < n; i++)
        wf_keys_prefetch(keys, probes[i].hash);
    queue->waiting.size = queue->n_waiting = 0;
    if (keys->count) prefetch_long_keys(keys, probes, n);

    WF_TRY(wf_buffer_reserve(&queue->ids, n * sizeof(uint32_t), err));
    queue->ids.size += n * sizeof(uint32_t);
    for (size_t i = 0; i < n; i++) {
        const bool is_empty = probes[i].key.size == 0;
        const wf_key_slot *slot = keys->count && !is_empty ? wf_keys_slot(keys, &probes[i]) : NULL;
        const bool is_known = slot && slot->tag;
        WF_ITEMS(uint32_t, queue->ids)[first + i] = is_known ? slot->id : WF_NO_KEY;
        if (!is_known && !is_empty) WF_TRY(keep_new(queue, probes[i], first + i, err));
    }
    return WF_OK;
}

wf_status wf_key_queue_push(wf_key_queue *queue, const wf_keys *keys, wf_span key, wf_error *err)
{
    wf_buffer *text = &queue->waiting;
    if (text->size + key.size + PROBE_BYTES > text->capacity)
        WF_TRY(wf_buffer_reserve(text, key.size + PROBE_BYTES, err));
    if (key.size) memcpy(text->data + text->size, key.data, key.size);
    text->size += key.size;
    queue->sizes[queue->n_waiting++] = key.size;
    return queue->n_waiting == WF_KEYS_AT_ONCE ? look_up_waiting(queue, keys, err) : WF_OK;
}

void wf_key_queue_clear(wf_key_queue *queue)
{
    queue->ids.size = queue->waiting.size = queue->new_keys.size = queue->new_text.size = 0;
    queue->n_waiting = 0;
}

void wf_key_queue_free(wf_key_queue *queue)
{
    WF_FREE_BUFFERS(&queue->ids, &queue->waiting, &queue->new_keys, &queue->new_text);
}

/* ---- Numbering ------------------------------------------------------------------------------- */

static new_key *first_new(const wf_key_queue *queue)
{
    return WF_ITEMS(new_key, queue->new_keys);
}

static size_t count_new(const wf_key_queue *queue)
{
    return WF_N_ITEMS(new_key, queue->new_keys);
}

static uint32_t *id_of(const wf_key_queue *queue, const new_key *key)
{
    return WF_ITEMS(uint32_t, queue->ids) + key->place;
}

static wf_status add_in_turn(wf_keys *keys, const wf_key_queue *queue, wf_error *err)
{
    const new_key *all = first_new(queue);
    for (size_t i = 0, n = count_new(queue); i < n; i++) {
        if (i + AHEAD < n) wf_keys_prefetch(keys, all[i + AHEAD].probe.hash);
        wf_probe probe = all[i].probe;
        probe.key.data = queue->new_text.data + all[i].offset;
        WF_TRY(wf_keys_add_probed(keys, &probe, id_of(queue, &all[i]), err));
    }
    return WF_OK;
}

static bool is_same(const wf_probe *a, const wf_probe *b)
{
    return a->hash == b->hash && a->key.size == b->key.size &&
           memcmp(a->key.data, b->key.data, a->key.size) == 0;
}

static bool is_earlier(const new_key *a, const new_key *b)
{
    return a->queue != b->queue ? a->queue < b->queue : a->place < b->place;
}

/* Equal keys meet in one cell of a hash table, which the earliest ends up holding. */
static void contend(new_key *key, new_key **cells, size_t n_cells)
{
    for (uint64_t at = key->probe.hash;;) {
        new_key **cell = &cells[at & (n_cells - 1)];
        new_key *holder = __atomic_load_n(cell, __ATOMIC_ACQUIRE);
        if (holder && !is_same(&holder->probe, &key->probe)) {
            at++;
        } else if ((holder && is_earlier(holder, key)) ||
                   __atomic_compare_exchange_n(cell, &holder, key, false, __ATOMIC_RELEASE,
                                               __ATOMIC_RELAXED)) {
            key->first = cell;
            return;
        }
    }
}

/* Some keys, and the bytes of their text. */
typedef struct extent {
    size_t n_keys, n_bytes;
} extent;

static extent measure_firsts(const wf_key_queue *queue)
{
    extent sum = {0};
    for (size_t i = 0; i < count_new(queue); i++) {
        const new_key *key = first_new(queue) + i;
        if (*key->first == key)
            sum = (extent){sum.n_keys + 1, sum.n_bytes + key->probe.key.size + 1};
    }
    return sum;
}

/* before is what the set holds ahead of this queue's keys. */
static void place_firsts(wf_keys *keys, const wf_key_queue *queue, extent before)
{
    const new_key *all = first_new(queue);
    for (size_t i = 0, n = count_new(queue); i < n; i++) {
        if (i + AHEAD < n) __builtin_prefetch(home_of(keys, &all[i + AHEAD].probe), 1);
        if (*all[i].first != &all[i]) continue;
        const uint32_t id = *id_of(queue, &all[i]) = (uint32_t)before.n_keys++;
        wf_keys_place(keys, &all[i].probe, id, before.n_bytes);
        before.n_bytes += all[i].probe.key.size + 1;
    }
}

static wf_status add_together(wf_keys *keys, wf_key_queue *const *queues, size_t n_queues,
                              new_key **cells, size_t n_cells, extent *ends, int n_threads,
                              wf_error *err)
{
#pragma omp parallel num_threads(n_threads)
    {
#pragma omp for schedule(dynamic)
        for (size_t q = 0; q < n_queues; q++) {
            for (size_t i = 0; i < count_new(queues[q]); i++) {
                new_key *key = first_new(queues[q]) + i;
                key->probe.key.data = queues[q]->new_text.data + key->offset;
                key->queue = q;
                contend(key, cells, n_cells);
            }
        }
#pragma omp for schedule(dynamic) nowait
        for (size_t q = 0; q < n_queues; q++)
            ends[q + 1] = measure_firsts(queues[q]);
    }
    ends[0] = (extent){keys->count, keys->text.size};
    for (size_t q = 0; q < n_queues; q++) {
        ends[q + 1].n_keys += ends[q].n_keys;
        ends[q + 1].n_bytes += ends[q].n_bytes;
    }
    WF_TRY(wf_keys_extend(keys, (uint32_t)ends[n_queues].n_keys, ends[n_queues].n_bytes, n_threads,
                          err));
#pragma omp parallel num_threads(n_threads)
    {
#pragma omp for schedule(dynamic)
        for (size_t q = 0; q < n_queues; q++)
            place_firsts(keys, queues[q], ends[q]);
#pragma omp for schedule(dynamic) nowait
        for (size_t q = 0; q < n_queues; q++) {
            for (size_t i = 0; i < count_new(queues[q]); i++) {
                const new_key *key = first_new(queues[q]) + i, *first = *key->first;
                if (first != key) *id_of(queues[q], key) = *id_of(queues[first->queue], first);
            }
        }
    }
    return WF_OK;
}

wf_status wf_keys_number(wf_keys *keys, wf_key_queue *const *queues, size_t n_queues, int n_threads,
                         wf_error *err)
{
    size_t n_new = 0, n_cells = 1;
    for (size_t q = 0; q < n_queues; q++) {
        WF_TRY(look_up_waiting(queues[q], keys, err));
        n_new += count_new(queues[q]);
    }
    if (n_queues == 1 || n_new < MIN_SHARED_KEYS || keys->count + n_new > WF_MAX_KEYS) {
        for (size_t q = 0; q < n_queues; q++)
            WF_TRY(add_in_turn(keys, queues[q], err));
        return WF_OK;
    }

    while (n_cells < 2 * n_new)
        n_cells *= 2;
    new_key **cells = calloc(n_cells, sizeof(new_key *));
    extent *ends = calloc(n_queues + 1, sizeof *ends);
    const wf_status st =
        cells && ends ? add_together(keys, queues, n_queues, cells, n_cells, ends, n_threads, err)
                      : wf_fail_memory(err);
    free(cells);
    free(ends);
    return st;
}
