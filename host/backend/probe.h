/* Kernels that measure a device, and train nothing. */
#pragma once

#include "backend/matrix.h"

WF_BEGIN_C

typedef enum wf_cell_type { WF_CELL_INT, WF_CELL_FLOAT, WF_CELL_DOUBLE } wf_cell_type;

typedef enum wf_launching {
    WF_LAUNCH_IN_TURN,
    WF_LAUNCH_OVERLAPPED, /* Each starts while the last one runs, on a device that can do so. */
    WF_LAUNCH_AS_GRAPH,   /* All are handed to the device at once. */
} wf_launching;

/* Rounds of two launches that fill the device. A launch only adds 1 to the count, plainly. */
typedef struct wf_empty_rounds {
    wf_launching launching;
    uint32_t n_rounds;
    uint32_t *count;
    wf_event *began, *ended; /* Recorded around the launches, but not the building of a graph. */
} wf_empty_rounds;

static inline WF_HD uint32_t wf_scattered_row(wf_matrix matrix, uint32_t draw)
{
    return wf_below(wf_wang_hash(draw), matrix.n_rows);
}

typedef struct wf_probe_kernels {
    /* n_floats is a multiple of 4. */
    void (*copy)(wf_device *device, wf_stream stream, float *to, const float *from,
                 size_t n_floats);

    /* All its threads add 1 to one cell, n times between them. Plain additions race. */
    void (*add_ones)(wf_device *device, wf_stream stream, void *cell, wf_cell_type type,
                     bool is_atomic, uint32_t n);

    /* n multiplications and additions of floats in registers. The cell gets what they came to, so
     * that the compiler keeps them. */
    void (*multiply_add)(wf_device *device, wf_stream stream, float *cell, uint64_t n);

    /* Adds 1, atomically, to all of the wf_scattered_row of each draw below n_draws. The dimension
     * is a multiple of 4, and fewer than 2^31 values are added to. */
    void (*add_to_rows)(wf_device *device, wf_stream stream, wf_matrix matrix, uint32_t n_draws);

    void (*run_empty_rounds)(wf_device *device, wf_stream stream, const wf_empty_rounds *rounds);
} wf_probe_kernels;

WF_END_C
