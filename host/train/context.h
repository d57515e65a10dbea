/* The inside of a wf_context, and the choice of a device for a job. */
#pragma once

#include "backend/device.h"
#include "core/host.h"

struct wf_context {
    wf_host host;
    wf_pipeline pipeline;
    size_t device_memory_bytes; /* SIZE_MAX if there is no limit. */

    bool is_auto;
    wf_device *cpu;
    wf_device *gpu;             /* With "auto", opened by the first job that wants it. */
    const wf_device *announced; /* The last one that the user was told of. */
};

/* Picks the device for a job of about this many floating-point operations, and tells the user
 * which and why. *budget_bytes is how much the job may allocate on it. */
wf_device *wf_context_device(wf_context *ctx, double n_flops, size_t *budget_bytes);
