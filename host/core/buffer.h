/* A growing array of bytes. Zeroed, it is empty. */
#pragma once

#include "warpfit.h"

#include <string.h>

typedef struct wf_buffer {
    char *data;
    size_t size;
    size_t capacity;
} wf_buffer;

/* Makes room for n_more bytes past size. data may move. */
wf_status wf_buffer_reserve(wf_buffer *buffer, size_t n_more, wf_error *err);
wf_status wf_buffer_append(wf_buffer *buffer, const void *bytes, size_t n_bytes, wf_error *err);

/* Removes the first n_bytes. */
void wf_buffer_shift(wf_buffer *buffer, size_t n_bytes);
void wf_buffer_free(wf_buffer *buffer);

/* A buffer seen as an array of some type. */
#define WF_ITEMS(type, buffer) ((type *)(void *)(buffer).data)
#define WF_N_ITEMS(type, buffer) ((buffer).size / sizeof(type))

/* Bytes that someone else owns. */
typedef struct wf_span {
    const char *data;
    size_t size;
} wf_span;

/* NULL is an empty text. */
static inline wf_span wf_span_of(const char *text)
{
    const wf_span span = {text ? text : "", text ? strlen(text) : 0};
    return span;
}
