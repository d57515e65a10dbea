/* Dense products. The first two make the columns of a tall matrix orthonormal, and work on whole
 * rows, padding included. */
#pragma once

#include "backend/matrix.h"

WF_BEGIN_C

typedef struct wf_dense_kernels {
    size_t (*n_scratch)(const wf_device *device, wf_matrix a);

    /* Adds a^T a to gram, which is stride x stride. Only gram[i][j] with j >= i need be right. It
     * is summed in double precision, because it squares the condition number. */
    void (*add_gram)(wf_device *device, wf_stream stream, wf_matrix a, double *scratch,
                     double *gram);

    /* Sets the first a.n_rows rows of product to a t^T, for a t of stride x stride. */
    void (*transform)(wf_device *device, wf_stream stream, wf_matrix a, const float *t,
                      float *product);

    /* c += a b, for 16 x 8 values in a and c and 8 x 8 in b, row by row: one instruction of a
     * tensor core, to check. Returns false, and does nothing, on a GPU that has none. */
    bool (*multiply_fragments)(wf_device *device, wf_stream stream, const float *a, const float *b,
                               float *c);
} wf_dense_kernels;

WF_END_C
