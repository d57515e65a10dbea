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

/* Moves a buffer that is whole to huge pages, if it can, for reading in random order. */
void wf_buffer_settle(wf_buffer *buffer);

/* Removes the first n_bytes. */
void wf_buffer_shift(wf_buffer *buffer, size_t n_bytes);
void wf_buffer_free(wf_buffer *buffer);

void *wf_copy_of(const void *bytes, size_t n_bytes); /* To be freed. NULL if memory ran out. */

#define WF_FREE_BUFFERS(...)                                                                       \
    for (wf_buffer **each = (wf_buffer *[]){__VA_ARGS__, NULL}; *each; each++)                     \
    wf_buffer_free(*each)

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

/* All of a buffer, or a copy of a span. */
#define WF_SPAN(bytes) ((wf_span){(bytes).data, (bytes).size})

static inline wf_span wf_span_after(wf_span text, size_t n_bytes)
{
    const wf_span rest = {text.data + n_bytes, text.size - n_bytes};
    return rest;
}

static inline bool wf_starts_with(wf_span text, const char *start)
{
    return text.size >= strlen(start) && memcmp(text.data, start, strlen(start)) == 0;
}

static inline bool wf_span_is(wf_span text, const char *whole)
{
    return text.size == strlen(whole) && wf_starts_with(text, whole);
}
