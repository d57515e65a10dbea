#include "core/keys.h"

#include "core/bounds.h"
#include "core/error.h"
#include "core/pages.h"

#include <stdlib.h>

#define MIN_SLOTS 64
#define AHEAD 8 /* Keys whose slots are being fetched while a table grows. */

static wf_probe probe_of(wf_span key)
{
    char start[WF_KEY_HEAD_BYTES + 1] = {0};
    if (key.size >= sizeof start) return wf_probe_from(key, key.data);
    memcpy(start, key.data, key.size);
    return wf_probe_from(key, start);
}

/* For a key that no slot holds. */
static void claim_slot(wf_keys *keys, const wf_probe *probe, uint32_t id, bool is_shared)
{
    for (uint64_t at = probe->hash;; at++) {
        wf_key_slot *slot = &keys->slots[at & (keys->n_slots - 1)];
        uint32_t tag = __atomic_load_n(&slot->tag, __ATOMIC_RELAXED);
        if (tag != 0) continue;
        if (!is_shared)
            slot->tag = probe->tag;
        else if (!__atomic_compare_exchange_n(&slot->tag, &tag, probe->tag, false, __ATOMIC_RELAXED,
                                              __ATOMIC_RELAXED))
            continue;
        slot->head = probe->head;
        slot->id = id;
        return;
    }
}

/* Gives the set room for count keys. They move in id order: the first words of a text are the
 * common ones, and get their home slots. */
static wf_status grow_slots(wf_keys *keys, size_t count, int n_threads, wf_error *err)
{
    size_t n_slots = WF_MAX(keys->n_slots, MIN_SLOTS);
    while (n_slots < 2 * count)
        n_slots *= 2;
    wf_key_slot *slots = wf_pages_alloc(n_slots * sizeof *slots);
    if (!slots) return wf_fail_memory(err);
    free(keys->slots);
    keys->slots = slots;
    keys->n_slots = n_slots;

#pragma omp parallel num_threads(n_threads)
    {
#pragma omp for
        for (size_t i = 0; i < n_slots; i += MIN_SLOTS)
            memset(slots + i, 0, MIN_SLOTS * sizeof *slots);
#pragma omp for schedule(dynamic, 4096) nowait
        for (uint32_t id = 0; id < keys->count; id++) {
            if (id + AHEAD < keys->count)
                wf_keys_prefetch(keys, probe_of(wf_keys_get(keys, id + AHEAD)).hash);
            const wf_probe probe = probe_of(wf_keys_get(keys, id));
            claim_slot(keys, &probe, id, n_threads > 1);
        }
    }
    return WF_OK;
}

wf_status wf_keys_add(wf_keys *keys, wf_span key, uint32_t *id, wf_error *err)
{
    const wf_probe probe = probe_of(key);
    return wf_keys_add_probed(keys, &probe, id, err);
}

wf_status wf_keys_add_probed(wf_keys *keys, const wf_probe *probe, uint32_t *id, wf_error *err)
{
    const wf_span key = probe->key;
    if (2 * (size_t)keys->count >= keys->n_slots)
        WF_TRY(grow_slots(keys, (size_t)keys->count + 1, 1, err));
    wf_key_slot *slot = wf_keys_slot(keys, probe);
    if (slot->tag == 0) {
        if (keys->count == WF_MAX_KEYS)
            return wf_fail(err, WF_ERR_FORMAT, "more distinct words than the limit of %u",
                           WF_MAX_KEYS);
        size_t end = keys->text.size + key.size + 1;
        WF_TRY(wf_buffer_reserve(&keys->text, key.size + 1, err));
        WF_TRY(wf_buffer_append(&keys->ends, &end, sizeof end, err));
        memcpy(keys->text.data + keys->text.size, key.data, key.size);
        keys->text.data[end - 1] = '\0';
        keys->text.size = end;
        *slot = (wf_key_slot){probe->head, probe->tag, keys->count++};
    }
    *id = slot->id;
    return WF_OK;
}

wf_status wf_keys_extend(wf_keys *keys, uint32_t count, size_t n_bytes, int n_threads,
                         wf_error *err)
{
    if (2 * (size_t)count > keys->n_slots) WF_TRY(grow_slots(keys, count, n_threads, err));
    WF_TRY(wf_buffer_reserve(&keys->text, n_bytes - keys->text.size, err));
    WF_TRY(wf_buffer_reserve(&keys->ends, (count - keys->count) * sizeof(size_t), err));
    keys->text.size = n_bytes;
    keys->ends.size = count * sizeof(size_t);
    keys->count = count;
    return WF_OK;
}

void wf_keys_place(wf_keys *keys, const wf_probe *probe, uint32_t id, size_t offset)
{
    memcpy(keys->text.data + offset, probe->key.data, probe->key.size);
    keys->text.data[offset + probe->key.size] = '\0';
    WF_ITEMS(size_t, keys->ends)[id] = offset + probe->key.size + 1;
    claim_slot(keys, probe, id, true);
}

uint32_t wf_keys_find(const wf_keys *keys, wf_span key)
{
    if (keys->count == 0 || key.size == 0) return WF_NO_KEY;
    wf_probe probe = probe_of(key);
    const wf_key_slot *slot = wf_keys_slot(keys, &probe);
    return slot->tag ? slot->id : WF_NO_KEY;
}

static wf_status duplicate(wf_keys *to, const wf_keys *from, wf_error *err)
{
    wf_keys_free(to);
    WF_TRY(wf_buffer_append(&to->text, from->text.data, from->text.size, err));
    WF_TRY(wf_buffer_append(&to->ends, from->ends.data, from->ends.size, err));
    to->slots = wf_pages_alloc(from->n_slots * sizeof *to->slots);
    if (!to->slots) return wf_fail_memory(err);
    memcpy(to->slots, from->slots, from->n_slots * sizeof *to->slots);
    to->n_slots = from->n_slots;
    to->count = from->count;
    return WF_OK;
}

wf_status wf_keys_copy(wf_keys *to, const wf_keys *from, wf_error *err)
{
    if (to->count == 0 && from->count > 0) return duplicate(to, from, err);
    for (uint32_t i = 0, id; i < from->count; i++)
        WF_TRY(wf_keys_add(to, wf_keys_get(from, i), &id, err));
    return WF_OK;
}

void wf_keys_free(wf_keys *keys)
{
    WF_FREE_BUFFERS(&keys->text, &keys->ends);
    free(keys->slots);
    *keys = (wf_keys){0};
}
