/* Writing vectors that come a few at a time. A file starts with its number of rows, so they wait on
 * disk until the last has come. Memory does not grow with them. */
#pragma once

#include "io/store.h"
#include "vectors/file.h"

typedef struct wf_vector_spool {
    const char *path;
    wf_store rows, keys; /* As the file has them, and a key to a line. */
    wf_keyed_rows shape; /* It has only the count and the dimension. */
    wf_buffer block;
} wf_vector_spool;

/* Free *spool even on failure. */
wf_status wf_spool_open(wf_vector_spool *spool, const wf_host *host, const char *path,
                        wf_error *err);
wf_status wf_spool_add(wf_vector_spool *spool, const wf_host *host, const wf_keyed_rows *rows,
                       wf_error *err);

/* Fails, naming the input, if a key came twice. */
wf_status wf_spool_check_keys(const wf_vector_spool *spool, const char *input, wf_error *err);

wf_status wf_spool_save(wf_vector_spool *spool, wf_error *err);
void wf_spool_free(wf_vector_spool *spool);
