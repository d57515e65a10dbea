/* Filling in a wf_error. */
#pragma once

#include "core/buffer.h"
#include "core/portable.h"

#include <inttypes.h>

WF_BEGIN_C

void wf_error_set(wf_error *err, wf_status status, const char *format, ...) WF_PRINTF(3, 4);

/* Each fills err, which may be NULL, and yields the status. */
#define wf_fail(err, status, ...) (wf_error_set(err, status, __VA_ARGS__), (wf_status)(status))
#define wf_fail_at(err, file, line, format, ...)                                                   \
    wf_fail(err, WF_ERR_FORMAT, "%s:%" PRIu64 ": " format, file, (uint64_t)(line), ##__VA_ARGS__)
#define wf_fail_memory(err) wf_fail(err, WF_ERR_MEMORY, "out of memory")
#define wf_fail_errno(err, path, action)                                                           \
    wf_fail(err, WF_ERR_IO, "%s: cannot %s: %m", (const char *)(path), (const char *)(action))

/* Hands on a failure that was kept, if there is one, and returns its status. */
static inline wf_status wf_pass_on(const wf_error *kept, wf_error *err)
{
    if (kept->status != WF_OK && err) *err = *kept;
    return kept->status;
}

/* Returns from a function that has nothing to clean up, if the call fails. */
#define WF_TRY(call)                                                                               \
    do {                                                                                           \
        wf_status tried = (call);                                                                  \
        if (tried != WF_OK) return tried;                                                          \
    } while (0)

/* Fails with WF_ERR_ARGUMENT, naming the option and its limits, unless low <= value <= high. */
wf_status wf_check_range(const char *name, double value, double low, double high, wf_error *err);

/* Short text for messages; lives to the end of the full expression. */
typedef struct wf_phrase {
    char text[64];
} wf_phrase;

wf_phrase wf_phrase_bytes(uint64_t n_bytes); /* Such as "1.5 GiB". */
wf_phrase wf_phrase_quote(wf_span text);     /* The start of some input, in quotes. */
#define wf_quoted(span) (wf_phrase_quote(span).text)

WF_END_C
