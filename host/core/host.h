/* The host side of a context: what readers and writers may use, and how they reach the user. */
#pragma once

#include "core/portable.h"
#include "warpfit.h"

#include <inttypes.h>

WF_BEGIN_C

typedef struct wf_host {
    int n_threads;
    size_t memory_bytes;
    const char *temp_dir;
    wf_progress_fn *on_progress;
    wf_message_fn *on_message;
    void *user;
    wf_dialect dialect;
    wf_dialect *last_dialect; /* May be NULL. */
} wf_host;

void wf_say(const wf_host *host, wf_level level, const char *format, ...) WF_PRINTF(3, 4);
#define wf_warn_at(host, file, line, format, ...)                                                  \
    wf_say(host, WF_WARNING, "%s:%" PRIu64 ": " format, file, (uint64_t)(line), ##__VA_ARGS__)

/* Tells the user how far a stage that began at wf_now() = began has come.
 * Fails with WF_ERR_CANCELLED if they want to stop. */
wf_status wf_tell_progress(const wf_host *host, wf_progress progress, double began, wf_error *err);

/* Seconds on a monotonic clock. */
double wf_now(void);

/* The RAM that this process may fill: the machine's, or its container's. */
size_t wf_ram_bytes(void);

/* The threads that it can keep busy, as one of so many processes on the machine. */
int wf_usable_cores(uint32_t n_sharing);

WF_END_C
