/* Mirrors cuda/dense.cu. A thread owns a tile of rows at a time, and runs OpenBLAS on it alone.
 * Tiles are summed in their order, so the result does not depend on the threads. */
#include "backend/dense.h"

#include "core/size.h"
#include "cpu.h"

#include <cblas.h>
#include <omp.h>

enum { TILE_ROWS = 1024 };

/* A thread's tile in doubles, and that tile's Gram matrix. */
static size_t n_thread_scratch(wf_matrix a)
{
    return ((size_t)WF_MIN(a.n_rows, TILE_ROWS) + a.stride) * a.stride;
}

static size_t n_scratch(const wf_device *device, wf_matrix a)
{
    return device->n_threads * n_thread_scratch(a);
}

static void add_gram(wf_device *device, wf_stream stream, wf_matrix a, double *scratch,
                     double *gram)
{
    const size_t width = a.stride;
#pragma omp parallel for ordered schedule(static, 1) num_threads(device->n_threads)
    for (uint32_t first = 0; first < a.n_rows; first += TILE_ROWS) {
        double *part = scratch + (size_t)omp_get_thread_num() * n_thread_scratch(a);
        double *tile = part + width * width;
        const size_t n_rows = WF_MIN(a.n_rows - first, TILE_ROWS);
        for (size_t i = 0; i < n_rows * width; i++)
            tile[i] = wf_row(a, first)[i];
        omp_set_num_threads(1); /* For OpenBLAS, and only within this region. */
        cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, (int)width, (int)n_rows, 1, tile,
                    (int)width, 0, part, (int)width);
#pragma omp ordered
        for (size_t i = 0; i < width; i++)
            for (size_t j = i; j < width; j++)
                gram[i * width + j] += part[i * width + j];
    }
}

static void transform(wf_device *device, wf_stream stream, wf_matrix a, const float *t,
                      float *product)
{
    const int width = (int)a.stride;
#pragma omp parallel for schedule(dynamic) num_threads(device->n_threads)
    for (uint32_t first = 0; first < a.n_rows; first += TILE_ROWS) {
        omp_set_num_threads(1);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans,
                    (int)WF_MIN(a.n_rows - first, TILE_ROWS), width, width, 1, wf_row(a, first),
                    width, t, width, 0, product + (size_t)first * a.stride, width);
    }
}

static bool multiply_fragments(wf_device *device, wf_stream stream, const float *a, const float *b,
                               float *c)
{
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 16, 8, 8, 1, a, 8, b, 8, 1, c, 8);
    return true;
}

const wf_dense_kernels wf_cpu_dense = {n_scratch, add_gram, transform, multiply_fragments};
