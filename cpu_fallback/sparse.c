/* Mirrors cuda/sparse.cu. A thread owns some rows, and sums a tile of each in registers. */
#include "sparse.h"

#include "core/size.h"
#include "cpu.h"
#include "transpose.h"

#include <string.h>

enum { MAX_TILE_VECS = 14, AHEAD = 16, ROWS_PER_TASK = 32 };

/* Some entries of a row, and the tile of the dense matrix that they multiply. */
typedef struct run {
    const uint32_t *columns;
    const float *values;
    size_t n;
    size_t n_readable; /* Columns, the next rows' included. */
    const float *tile;
    size_t stride;
    wf_vec *sums;
} run;

WF_INLINE void add_run(run r, size_t n_vecs, bool has_values)
{
    wf_vec sums[MAX_TILE_VECS] = {0};
    for (size_t at = 0; at < r.n; at++) {
        if (at + AHEAD < r.n_readable)
            wf_prefetch_to_read(r.tile + r.columns[at + AHEAD] * r.stride, n_vecs * WF_LANES);
        const wf_vec *row = (const wf_vec *)(r.tile + r.columns[at] * r.stride);
        WF_UNROLL
        for (size_t i = 0; i < n_vecs; i++)
            sums[i] += (has_values ? r.values[at] : 1) * row[i];
    }
    WF_UNROLL
    for (size_t i = 0; i < n_vecs; i++)
        r.sums[i] += sums[i];
}

/* Each width gets a loop of its own, so that its sums stay in registers. */
static void add_run_of_width(run r, size_t n_vecs)
{
#define WIDTH(n)                                                                                   \
    if (n_vecs == (n)) r.values ? add_run(r, n, true) : add_run(r, n, false)
    WIDTH(1);
    WIDTH(2);
    WIDTH(4);
    WIDTH(6);
    WIDTH(7);
    WIDTH(8);
    WIDTH(9);
    WIDTH(12);
    WIDTH(MAX_TILE_VECS);
}

/* The widest of those loops that fits. */
static size_t tile_width(size_t n_vecs)
{
    static const uint8_t widths[MAX_TILE_VECS + 1] = {0, 1, 2, 2, 4,  4,  6, 7,
                                                      8, 9, 9, 9, 12, 12, 14};
    return widths[WF_MIN(n_vecs, MAX_TILE_VECS)];
}

void wf_cpu_multiply_tile(const wf_sparse *a, uint32_t row, wf_matrix b, size_t left, size_t right,
                          float *product)
{
    memset(product, 0, (right - left) * sizeof *product);
    const uint64_t end = a->starts[row + 1];
    for (uint64_t first = a->starts[row]; first < end; first += WF_SPARSE_RUN) {
        for (size_t done = left, n_vecs; done < right; done += n_vecs * WF_LANES) {
            n_vecs = tile_width((right - done) / WF_LANES);
            add_run_of_width((run){.columns = a->columns + first,
                                   .values = a->values ? a->values + first : NULL,
                                   .n = WF_MIN(end - first, WF_SPARSE_RUN),
                                   .n_readable = a->starts[a->n_rows] - first,
                                   .tile = b.values + done,
                                   .stride = b.stride,
                                   .sums = (wf_vec *)(product + done - left)},
                             n_vecs);
        }
    }
}

static void multiply(wf_device *device, wf_stream stream, wf_sparse a, wf_matrix b,
                     wf_matrix product)
{
#pragma omp parallel for schedule(dynamic, ROWS_PER_TASK) num_threads(device->n_threads)
    for (uint32_t row = 0; row < a.n_rows; row++)
        wf_cpu_multiply_row(&a, row, b, wf_row(product, row));
}

const wf_sparse_kernels WF_ISA(wf_cpu_sparse) = {multiply, wf_cpu_transpose_bytes, wf_cpu_transpose,
                                                 wf_cpu_take_changes, wf_cpu_merge_changes};
