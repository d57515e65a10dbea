/* A stored matrix and its transpose, as a device multiplies by them. The device transposes if it
 * has the room, and otherwise the host. If it cannot even hold the two, they stream through two
 * buffers, each with a stream of its own. */
#pragma once

#include "sparse/stored.h"
#include "train/arena.h"
#include "train/ring.h"

typedef struct wf_operator {
    const wf_stored *matrix;
    uint32_t n_columns;
    wf_device *device;
    size_t n_more;        /* The bytes that the caller will take. */
    wf_stored transposed; /* If the host made it, */
    wf_sparse_room room;  /* or the device. */

    wf_sparse resident[2]; /* The matrix, then its transpose. */
    size_t capacity;       /* Of a buffer, in entries; 0 if nothing streams. */
    void *blocks[WF_N_SLOTS], *d_blocks[WF_N_SLOTS];
    wf_ring ring;
} wf_operator;

/* Completes an operator whose first two fields are set, from what the arena has left after n_more
 * bytes. Close it even on failure. */
wf_status wf_operator_open(wf_operator *op, const wf_host *host, wf_arena *arena, size_t n_more,
                           wf_error *err);
void wf_operator_close(wf_operator *op);

/* Takes its turn in stream 0. If the matrix streams, the host waits both before and after. */
wf_status wf_operator_multiply(const wf_operator *op, bool is_transposed, wf_matrix b,
                               wf_matrix product, wf_error *err);
