#include "io/store.h"

#include "core/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SPILL_FILE "the spill file in the temporary folder"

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

wf_status wf_store_append(wf_store *store, const wf_host *host, const void *bytes, size_t n_bytes,
                          wf_error *err)
{
    if (!store->is_spilled && store->size + n_bytes > host->memory_bytes / 2) {
        wf_say(host, WF_NOTE, "the input is past half of the memory limit of %s: spilling to %s",
               wf_phrase_bytes(host->memory_bytes).text, host->temp_dir);
        WF_TRY(wf_store_spill(store, host, err));
    }
    WF_TRY(store->is_spilled ? wf_store_write(store, store->size, bytes, n_bytes, err)
                             : wf_buffer_append(&store->ram, bytes, n_bytes, err));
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
