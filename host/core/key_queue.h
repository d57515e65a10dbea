/* Numbering keys on many threads, just as adding them one after another would.
 *
 * Each thread puts keys in a queue of its own, which looks them up in a set that nobody changes.
 * Then the set takes the new keys of all the queues, in the queues' order. */
#pragma once

#include "core/keys.h"

#define WF_KEYS_AT_ONCE 64

/* Zeroed, it is empty. */
typedef struct wf_key_queue {
    wf_buffer ids; /* uint32_t, for each key; complete after wf_keys_number. */

    /* Keys wait for others, so that the misses of their look-ups overlap. */
    wf_buffer waiting;
    size_t sizes[WF_KEYS_AT_ONCE];
    uint32_t n_waiting;

    wf_buffer new_keys, new_text; /* Those that the set lacks, with their repeats. */
} wf_key_queue;

/* Copies the key. An empty one gets WF_NO_KEY. */
wf_status wf_key_queue_push(wf_key_queue *queue, const wf_keys *keys, wf_span key, wf_error *err);

/* Keeps its memory. */
void wf_key_queue_clear(wf_key_queue *queue);
void wf_key_queue_free(wf_key_queue *queue);

/* Adds the queues' new keys to the set, and completes their ids. Clear them before reuse. */
wf_status wf_keys_number(wf_keys *keys, wf_key_queue *const *queues, size_t n_queues, int n_threads,
                         wf_error *err);
