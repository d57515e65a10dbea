#include "core/keys.h"

#include "core/bounds.h"
#include "core/error.h"
#include "core/pages.h"

#include <stdlib.h>

#define AHEAD 8 /* Keys whose slots are being fetched while a table grows. */

static wf_probe probe_of(wf_span key)
{
    char start[WF_KEY_HEAD_BYTES + 1] = {0};
    if (key.size >= sizeof start) return wf_probe_from(key, key.data);
    memcpy(start, key.data, key.size);
    return wf_probe_from(key, start);
}

static wf_status grow_slots(wf_keys *keys, wf_error *err)
{
    size_t n_slots = WF_MAX(2 * keys->n_slots, 64);
    wf_key_slot *slots = wf_pages_alloc(n_slots * sizeof *slots);
    if (!slots) return wf_fail_memory(err);
    memset(slots, 0, n_slots * sizeof *slots);
    free(keys->slots);
    keys->slots = slots;
    keys->n_slots = n_slots;

    /* In id order: the first words of a text are the common ones, and get their home slots. */
    for (uint32_t id = 0; id < keys->count; id++) {
        if (id + AHEAD < keys->count) wf_keys_prefetch(keys, wf_keys_get(keys, id + AHEAD));
        wf_probe probe = probe_of(wf_keys_get(keys, id));
        *wf_keys_slot(keys, &probe) = (wf_key_slot){probe.head, probe.tag, id};
    }
    return WF_OK;
}

wf_status wf_keys_add(wf_keys *keys, wf_span key, uint32_t *id, wf_error *err)
{
    if (2 * (size_t)keys->count >= keys->n_slots) WF_TRY(grow_slots(keys, err));
    wf_probe probe = probe_of(key);
    wf_key_slot *slot = wf_keys_slot(keys, &probe);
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
        *slot = (wf_key_slot){probe.head, probe.tag, keys->count++};
    }
    *id = slot->id;
    return WF_OK;
}

uint32_t wf_keys_find(const wf_keys *keys, wf_span key)
{
    if (keys->count == 0 || key.size == 0) return WF_NO_KEY;
    wf_probe probe = probe_of(key);
    const wf_key_slot *slot = wf_keys_slot(keys, &probe);
    return slot->tag ? slot->id : WF_NO_KEY;
}

void wf_keys_prefetch(const wf_keys *keys, wf_span key)
{
    if (keys->count) __builtin_prefetch(&keys->slots[probe_of(key).hash & (keys->n_slots - 1)]);
}

wf_status wf_keys_copy(wf_keys *to, const wf_keys *from, wf_error *err)
{
    for (uint32_t i = 0, id; i < from->count; i++)
        WF_TRY(wf_keys_add(to, wf_keys_get(from, i), &id, err));
    return WF_OK;
}

void wf_keys_free(wf_keys *keys)
{
    wf_buffer_free(&keys->text);
    wf_buffer_free(&keys->ends);
    free(keys->slots);
    *keys = (wf_keys){0};
}
