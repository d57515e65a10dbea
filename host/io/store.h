/* An array of bytes that stays in RAM up to half of the host's memory limit, and moves to a
 * nameless temporary file when it grows past that. */
#pragma once

#include "core/buffer.h"
#include "core/host.h"

typedef struct wf_store {
    wf_buffer ram; /* Once it has spilled, only room for what is yet to be committed. */
    bool is_spilled;
    int fd;
    size_t size;
    size_t touched_bytes; /* Of ram. */
} wf_store;

wf_status wf_store_append(wf_store *store, const wf_host *host, const void *bytes, size_t n_bytes,
                          wf_error *err);

/* For many threads to append to: *room is where to put the next n_bytes, and then commit adds them.
 * Its pages are there already, so that threads do not queue behind one another's faults. */
wf_status wf_store_make_room(wf_store *store, const wf_host *host, size_t n_bytes, void **room,
                             wf_error *err);
wf_status wf_store_commit(wf_store *store, size_t n_bytes, wf_error *err);

/* Moves it to the file now. */
wf_status wf_store_spill(wf_store *store, const wf_host *host, wf_error *err);

/* Both stay within the present size. Reads may run at once. */
wf_status wf_store_read(const wf_store *store, size_t offset, void *bytes, size_t n_bytes,
                        wf_error *err);
wf_status wf_store_write(wf_store *store, size_t offset, const void *bytes, size_t n_bytes,
                         wf_error *err);

void wf_store_trim(wf_store *store); /* Gives back the room that was not used. */
void wf_store_truncate(wf_store *store, size_t size);
void wf_store_free(wf_store *store);

/* All the bytes, or NULL if they have spilled. */
static inline const void *wf_store_view(const wf_store *store)
{
    return store->is_spilled ? NULL : store->ram.data;
}
