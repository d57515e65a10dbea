#include "io/store.h"

#include "core/error.h"
#include "core/pages.h"
#include "core/size.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SPILL_FILE "the spill file in the temporary folder"
#define PAGE_BYTES (4 * WF_KIB)
#define PAGES_AHEAD 8 /* Huge ones, for each thread. */

wf_status wf_store_spill(wf_store *store, const wf_host *host, wf_error *err)
{
    char *name;
    if (asprintf(&name, "%s/warpfit-XXXXXX", host->temp_dir) < 0) return wf_fail_memory(err);
    store->fd = mkostemp(name, O_CLOEXEC);
    store->is_spilled = store->fd >= 0;
    if (store->is_spilled) unlink(name);
    free(name);
    if (!store->is_spilled) return wf_fail_errno(err, host->temp_dir, "make a temporary file");

    wf_status st = wf_store_write(store, 0, store->ram.data, store->size, err);
    wf_buffer_free(&store->ram);
    return st;
}

static wf_status spill_if_full(wf_store *store, const wf_host *host, size_t n_more, wf_error *err)
{
    if (store->is_spilled || store->size + n_more <= host->memory_bytes / 2) return WF_OK;
    wf_say(host, WF_NOTE, "the input is past half of the memory limit of %s: spilling to %s",
           wf_phrase_bytes(host->memory_bytes).text, host->temp_dir);
    return wf_store_spill(store, host, err);
}

/* Copies bytes to new pages, or with NULL only touches those. Clearing a huge page takes longer
 * than filling it, so a thread takes a whole one at a time. */
static void fill_pages(const wf_host *host, char *to, const char *bytes, size_t n_bytes)
{
    const size_t lead = (uintptr_t)to % WF_HUGE_PAGE_BYTES;
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(host->n_threads) if (n_bytes > WF_HUGE_PAGE_BYTES)
    for (size_t page = 0; page < lead + n_bytes; page += WF_HUGE_PAGE_BYTES) {
        const size_t first = WF_MAX(page, lead) - lead;
        const size_t end = WF_MIN(page + WF_HUGE_PAGE_BYTES - lead, n_bytes);
        if (bytes) memcpy(to + first, bytes + first, end - first);
        for (size_t at = first; !bytes && at < end; at += PAGE_BYTES)
            to[at] = 0;
    }
}

static wf_status append_to_ram(wf_buffer *ram, const wf_host *host, const char *bytes,
                               size_t n_bytes, wf_error *err)
{
    if (n_bytes <= WF_HUGE_PAGE_BYTES) return wf_buffer_append(ram, bytes, n_bytes, err);
    WF_TRY(wf_buffer_reserve(ram, n_bytes, err));
    fill_pages(host, ram->data + ram->size, bytes, n_bytes);
    ram->size += n_bytes;
    return WF_OK;
}

wf_status wf_store_append(wf_store *store, const wf_host *host, const void *bytes, size_t n_bytes,
                          wf_error *err)
{
    WF_TRY(spill_if_full(store, host, n_bytes, err));
    WF_TRY(store->is_spilled ? wf_store_write(store, store->size, bytes, n_bytes, err)
                             : append_to_ram(&store->ram, host, bytes, n_bytes, err));
    store->size += n_bytes;
    return WF_OK;
}

wf_status wf_store_make_room(wf_store *store, const wf_host *host, size_t n_bytes, void **room,
                             wf_error *err)
{
    wf_buffer *ram = &store->ram;
    WF_TRY(spill_if_full(store, host, n_bytes, err));
    WF_TRY(wf_buffer_reserve(ram, n_bytes, err));
    *room = ram->data + ram->size;

    const size_t needed = ram->size + n_bytes;
    if (store->is_spilled || needed <= store->touched_bytes) return WF_OK;
    const size_t first = WF_MAX(store->touched_bytes, ram->size);
    const size_t ahead = needed + PAGES_AHEAD * WF_HUGE_PAGE_BYTES * (size_t)host->n_threads;
    store->touched_bytes = WF_MIN(WF_MIN(ahead, ram->capacity), host->memory_bytes / 2);
    fill_pages(host, ram->data + first, NULL, store->touched_bytes - first);
    return WF_OK;
}

wf_status wf_store_commit(wf_store *store, size_t n_bytes, wf_error *err)
{
    if (store->is_spilled)
        WF_TRY(wf_store_write(store, store->size, store->ram.data, n_bytes, err));
    else
        store->ram.size += n_bytes;
    store->size += n_bytes;
    return WF_OK;
}

wf_status wf_store_read(const wf_store *store, size_t offset, void *bytes, size_t n_bytes,
                        wf_error *err)
{
    if (!store->is_spilled) {
        memcpy(bytes, store->ram.data + offset, n_bytes);
        return WF_OK;
    }
    for (size_t done = 0; done < n_bytes;) {
        ssize_t n = pread(store->fd, (char *)bytes + done, n_bytes - done, (off_t)(offset + done));
        if (n == 0) errno = EIO;
        if (n <= 0) return wf_fail_errno(err, SPILL_FILE, "read");
        done += (size_t)n;
    }
    return WF_OK;
}

wf_status wf_store_write(wf_store *store, size_t offset, const void *bytes, size_t n_bytes,
                         wf_error *err)
{
    if (!store->is_spilled) {
        memcpy(store->ram.data + offset, bytes, n_bytes);
        return WF_OK;
    }
    for (size_t done = 0; done < n_bytes;) {
        ssize_t n =
            pwrite(store->fd, (const char *)bytes + done, n_bytes - done, (off_t)(offset + done));
        if (n < 0) return wf_fail_errno(err, SPILL_FILE, "write");
        done += (size_t)n;
    }
    return WF_OK;
}

void wf_store_trim(wf_store *store)
{
    wf_buffer *ram = &store->ram;
    char *data = realloc(ram->data, ram->size + 1);
    if (!data) return;
    *ram = (wf_buffer){data, ram->size, ram->size};
    store->touched_bytes = ram->size;
}

void wf_store_truncate(wf_store *store, size_t size)
{
    store->size = size;
    if (!store->is_spilled) store->ram.size = size;
}

void wf_store_free(wf_store *store)
{
    if (store->is_spilled) close(store->fd);
    wf_buffer_free(&store->ram);
    *store = (wf_store){0};
}
