/* An array that both the host and the device work on: one copy if the device can see host memory,
 * and otherwise two. */
#pragma once

#include "train/arena.h"

typedef struct wf_twin {
    void *host;
    void *device;
} wf_twin;

/* A model is copied only once, which does not repay pinning it. */
static inline wf_twin wf_take_twin(wf_arena *arena, wf_use use, size_t count, size_t size)
{
    void *memory = wf_arena_take(arena, use, count, size);
    if (arena->device->sees_host_memory) return (wf_twin){memory, memory};
    const wf_memory kind = use == WF_FOR_MODEL ? WF_PAGEABLE_MEMORY : WF_PINNED_MEMORY;
    return (wf_twin){wf_arena_take_host(arena, kind, count, size), memory};
}

static inline void wf_twin_upload(wf_device *device, wf_stream stream, wf_twin twin, size_t n_bytes)
{
    if (twin.host != twin.device && n_bytes > 0)
        device->runtime->upload(device, stream, twin.device, twin.host, n_bytes);
}

static inline void wf_twin_download(wf_device *device, wf_stream stream, wf_twin twin,
                                    size_t n_bytes)
{
    if (twin.host != twin.device && n_bytes > 0)
        device->runtime->download(device, stream, twin.host, twin.device, n_bytes);
}
