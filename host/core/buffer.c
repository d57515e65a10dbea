#include "core/buffer.h"

#include "core/error.h"
#include "core/pages.h"
#include "core/size.h"

#include <stdlib.h>
#include <string.h>

wf_status wf_buffer_reserve(wf_buffer *buffer, size_t n_more, wf_error *err)
{
    size_t needed = wf_size_add(buffer->size, n_more);
    if (buffer->data && needed <= buffer->capacity) return WF_OK;
    size_t capacity = WF_MAX(needed, buffer->capacity + buffer->capacity / 2 + 64);
    char *data = realloc(buffer->data, capacity);
    if (!data) return wf_fail_memory(err);
    wf_pages_advise(data, capacity);
    buffer->data = data;
    buffer->capacity = capacity;
    return WF_OK;
}

void wf_buffer_settle(wf_buffer *buffer)
{
    const size_t capacity = wf_round_up(buffer->size, WF_HUGE_PAGE_BYTES);
    if (buffer->size < WF_HUGE_PAGE_BYTES / 2 || buffer->size > 32 * WF_HUGE_PAGE_BYTES)
        return; /* Most of a large one grew into them. */
    char *data = wf_pages_alloc(capacity);
    if (!data) return;
    memcpy(data, buffer->data, buffer->size);
    free(buffer->data);
    *buffer = (wf_buffer){data, buffer->size, capacity};
}

wf_status wf_buffer_append(wf_buffer *buffer, const void *bytes, size_t n_bytes, wf_error *err)
{
    WF_TRY(wf_buffer_reserve(buffer, n_bytes, err));
    if (n_bytes) memcpy(buffer->data + buffer->size, bytes, n_bytes);
    buffer->size += n_bytes;
    return WF_OK;
}

void wf_buffer_shift(wf_buffer *buffer, size_t n_bytes)
{
    if (n_bytes == 0) return;
    buffer->size -= n_bytes;
    memmove(buffer->data, buffer->data + n_bytes, buffer->size);
}

void wf_buffer_free(wf_buffer *buffer)
{
    free(buffer->data);
    *buffer = (wf_buffer){0};
}

void *wf_copy_of(const void *bytes, size_t n_bytes)
{
    void *copy = malloc(n_bytes + 1);
    return copy && n_bytes ? memcpy(copy, bytes, n_bytes) : copy;
}
