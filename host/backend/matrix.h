/* Matrices that live on a device, and the kernels that serve any of them. */
#pragma once

#include "backend/device.h"
#include "core/random.h"

WF_BEGIN_C

/* Row-major. The padding of each row is zero, and every kernel keeps it so; that lets them work
 * in whole vectors. */
typedef struct wf_matrix {
    float *values;
    uint32_t n_rows;
    uint32_t dim;
    uint32_t stride; /* Floats from one row to the next. */
} wf_matrix;

static inline WF_HD float *wf_row(wf_matrix matrix, uint32_t row)
{
    return matrix.values + (size_t)row * matrix.stride;
}

static inline wf_matrix wf_rows_of(wf_matrix matrix, uint32_t first, uint32_t n_rows)
{
    matrix.values = wf_row(matrix, first);
    matrix.n_rows = n_rows;
    return matrix;
}

typedef struct wf_matrix_kernels {
    /* Sets each element to wf_initial_value, and the padding to zero. */
    void (*init)(wf_device *device, wf_stream stream, wf_matrix matrix, uint64_t seed, float scale);
} wf_matrix_kernels;

static inline void wf_clear_matrix(wf_device *device, wf_stream stream, wf_matrix matrix)
{
    device->runtime->fill(device, stream, matrix.values, 0,
                          (size_t)matrix.n_rows * matrix.stride * sizeof *matrix.values);
}

/* Uniform in (-scale, scale), from the Wang hash of the element's index without padding. */
static inline WF_HD float wf_initial_value(wf_matrix matrix, uint32_t row, uint32_t column,
                                           uint64_t seed, float scale)
{
    if (column >= matrix.dim) return 0;
    const uint32_t key = wf_wang_hash((uint32_t)seed ^ (uint32_t)(seed >> 32) * 0x9E3779B9u);
    const uint32_t hash = wf_wang_hash(row * matrix.dim + column + key);
    return scale * ((float)((int32_t)(2 * (hash >> 8) + 1) - (1 << 24)) * 0x1p-24f);
}

WF_END_C
