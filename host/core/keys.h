/* A set of byte strings, numbered from 0 in the order added. Zeroed, it is empty.
 * Any number of threads may look keys up while none adds one. */
#pragma once

#include "core/buffer.h"
#include "core/size.h"

#include <string.h>

#define WF_NO_KEY UINT32_MAX

/* A slot holds its key's size and first bytes, so most words are found with one cache miss. */
#define WF_KEY_HEAD_BYTES 11

typedef struct wf_key_slot {
    uint64_t head; /* Eight of them, padded with zeros. IRIs start alike, so a longer key's hash. */
    uint32_t tag;  /* The rest, under the size, up to 255. 0 in a free slot; no key is empty. */
    uint32_t id;
} wf_key_slot;

typedef struct wf_keys {
    wf_buffer text; /* The keys, each followed by NUL. */
    wf_buffer ends; /* size_t: where each key's NUL ends. */
    wf_key_slot *slots;
    size_t n_slots; /* A power of two, at least twice count. */
    uint32_t count;
} wf_keys;

/* What a look-up needs to know of a key. Computing it early lets a caller prefetch the slot. */
typedef struct wf_probe {
    wf_span key;
    uint64_t head;
    uint64_t hash;
    uint32_t tag;
} wf_probe;

/* Adds a key that is not empty, unless it is there already; either way *id is its number. */
wf_status wf_keys_add(wf_keys *keys, wf_span key, uint32_t *id, wf_error *err);
wf_status wf_keys_add_probed(wf_keys *keys, const wf_probe *probe, uint32_t *id, wf_error *err);
uint32_t wf_keys_find(const wf_keys *keys, wf_span key);
wf_status wf_keys_copy(wf_keys *to, const wf_keys *from, wf_error *err);
void wf_keys_free(wf_keys *keys);

/* Many threads add keys in two steps. First the set is extended to its new count and size of text.
 * Then each of the new keys, which must all differ, is placed at its offset in the text. */
wf_status wf_keys_extend(wf_keys *keys, uint32_t count, size_t n_bytes, int n_threads,
                         wf_error *err);
void wf_keys_place(wf_keys *keys, const wf_probe *probe, uint32_t id, size_t offset);

static inline wf_span wf_keys_get(const wf_keys *keys, uint32_t id)
{
    const size_t *ends = WF_ITEMS(const size_t, keys->ends);
    size_t start = id ? ends[id - 1] : 0;
    return (wf_span){keys->text.data + start, ends[id] - start - 1};
}

static inline uint64_t wf_keys_mix(uint64_t bits)
{
    __extension__ unsigned __int128 product = (unsigned __int128)bits * 0x9E3779B97F4A7C15u;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* start is 12 readable bytes that begin as the key does. */
static inline wf_probe wf_probe_from(wf_span key, const char *start)
{
    /* Any 12 of these bytes, from the right place, keep that many of a key and clear the rest. */
    static const unsigned char masks[2 * WF_KEY_HEAD_BYTES + 1] = {255, 255, 255, 255, 255, 255,
                                                                   255, 255, 255, 255, 255};
    const unsigned char *mask = masks + WF_KEY_HEAD_BYTES - WF_MIN(key.size, WF_KEY_HEAD_BYTES);
    uint64_t head, head_mask;
    uint32_t tag, tag_mask;
    memcpy(&head, start, 8);
    memcpy(&head_mask, mask, 8);
    memcpy(&tag, start + 8, 4);
    memcpy(&tag_mask, mask + 8, 4);
    head &= head_mask;
    tag = (tag & tag_mask) | (uint32_t)WF_MIN(key.size, 255) << 24;

    uint64_t hash = wf_keys_mix(head + tag * 0xD6E8FEB86659FD93u);
    for (size_t at = WF_KEY_HEAD_BYTES; at < key.size; at += 8) {
        uint64_t more; /* The last piece overlaps the one before it. */
        memcpy(&more, key.data + WF_MIN(at, key.size - 8), 8);
        hash = wf_keys_mix(hash ^ more);
    }
    return (wf_probe){key, key.size > WF_KEY_HEAD_BYTES ? hash : head, hash, tag};
}

/* For a look-up that comes soon. */
static inline void wf_keys_prefetch(const wf_keys *keys, uint64_t hash)
{
    if (keys->n_slots) __builtin_prefetch(&keys->slots[hash & (keys->n_slots - 1)]);
}

/* The key's slot, or the free one where it belongs. The set must not be empty. */
static inline wf_key_slot *wf_keys_slot(const wf_keys *keys, const wf_probe *probe)
{
    const wf_span key = probe->key;
    for (uint64_t at = probe->hash;; at++) {
        wf_key_slot *slot = &keys->slots[at & (keys->n_slots - 1)];
        if (slot->head == probe->head && slot->tag == probe->tag) {
            if (key.size <= WF_KEY_HEAD_BYTES) return slot;
            const wf_span own = wf_keys_get(keys, slot->id);
            if (own.size == key.size && memcmp(own.data, key.data, key.size) == 0) return slot;
        }
        if (slot->tag == 0) return slot;
    }
}
