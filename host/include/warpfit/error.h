/* How a call fails. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum wf_status {
    WF_OK = 0,
    WF_ERR_ARGUMENT = 1,  /* An option or argument is wrong. */
    WF_ERR_IO = 2,        /* A file could not be read or written. */
    WF_ERR_FORMAT = 3,    /* The input is malformed, past a limit, or has nothing to learn from. */
    WF_ERR_MEMORY = 4,    /* Host or device memory is too small. */
    WF_ERR_DEVICE = 5,    /* The device is absent, or failed. */
    WF_ERR_DIVERGED = 6,  /* Training left the finite numbers. */
    WF_ERR_CANCELLED = 7, /* A callback asked to stop. */
} wf_status;

typedef struct wf_error {
    wf_status status;
    char message[1020]; /* One line: file, line and cause. */
} wf_error;
