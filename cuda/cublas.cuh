/* cuBLAS, opened on first use: linking it would cost every start 120 ms and 200 MB, and the program
 * would not start at all where it is absent. */
#pragma once

#include "device.cuh"

namespace wf
{

/* Queues products = a b^T, for row-major a (n_a x dim) and b (n_b x dim). */
void cublas_dot_rows(wf_device *device, wf_stream stream, const float *a, uint32_t n_a,
                     const float *b, uint32_t n_b, uint32_t dim, float *products);

/* Queues gram += a^T a, for a row-major a (n_rows x dim). */
void cublas_add_gram(wf_device *device, wf_stream stream, const double *a, uint32_t n_rows,
                     uint32_t dim, double *gram);

void cublas_close(cublas *blas);

} // namespace wf
