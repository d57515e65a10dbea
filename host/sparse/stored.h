/* A sparse matrix on the host, whose entries spill to disk when memory is short. */
#pragma once

#include "backend/sparse.h"
#include "io/store.h"

/* Zeroed, it has no rows. Each row is sorted by column. */
typedef struct wf_stored {
    wf_buffer starts; /* uint64_t */
    wf_store columns, values;
    uint32_t n_rows;
} wf_stored;

static inline const uint64_t *wf_stored_starts(const wf_stored *matrix)
{
    return WF_ITEMS(const uint64_t, matrix->starts);
}

static inline uint64_t wf_stored_n_entries(const wf_stored *matrix)
{
    return matrix->values.size / sizeof(float);
}

/* The rows' starts begin at 0. */
wf_status wf_stored_append(wf_stored *matrix, const wf_host *host, wf_sparse rows, wf_error *err);

/* Within the host's memory, in as many passes as that takes. Free *out even on failure. */
wf_status wf_stored_transpose(const wf_stored *matrix, uint32_t n_columns, const wf_host *host,
                              wf_stored *out, wf_error *err);
void wf_stored_free(wf_stored *matrix);

/* The whole matrix in place; its values are NULL if it has spilled. */
wf_sparse wf_stored_view(const wf_stored *matrix);

/* Room for some rows: a block of wf_chunk_bytes, on a host or a device. */
static inline size_t wf_chunk_bytes(size_t capacity)
{
    return (capacity + 1) * sizeof(uint64_t) + capacity * (sizeof(uint32_t) + sizeof(float));
}

wf_sparse wf_chunk_at(const void *block, size_t capacity, uint32_t n_rows);

/* The least capacity that holds any one row. */
size_t wf_stored_longest(const wf_stored *matrix);

/* Copies as many rows as fit, from the first given, into a block. */
wf_status wf_stored_read(const wf_stored *matrix, uint32_t first, void *block, size_t capacity,
                         wf_sparse *rows, wf_error *err);
