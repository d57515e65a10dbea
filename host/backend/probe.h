/* Kernels that measure a device, and train nothing. */
#pragma once

#include "backend/device.h"

WF_BEGIN_C

typedef enum wf_cell_type { WF_CELL_INT, WF_CELL_FLOAT, WF_CELL_DOUBLE } wf_cell_type;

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
} wf_probe_kernels;

WF_END_C
